openapi: 3.1.0
info:
  title: pombo
  version: "1"
  summary: Send your customers their webhooks.
  description: |
    You publish an event for a tenant, which is one of your customers. pombo makes a delivery for each of
    the tenant's subscriptions that wants it, and signs, sends and retries it.

    Bodies are JSON whatever their Content-Type. Times are RFC 3339, and durations are strings such as "30s".
    An unknown field or query parameter is refused. Lists are newest first: pass next_cursor back as
    cursor until it is null. Errors are RFC 9457 problem documents.
  license: { name: Apache-2.0, identifier: Apache-2.0 }
servers:
  - url: /
security:
  - bearer: []
tags:
  - { name: Events, description: Publish events and read them back. }
  - { name: Subscriptions, description: "A tenant's URLs, with their secrets and the events that they want." }
  - { name: Signing profiles, description: "The ways to sign a request: those built in, and your own." }
  - { name: Deliveries, description: "What was sent, what came of it, and sending it again." }
  - { name: Tenants, description: "Your customers, their usage and the audit trail. A tenant needs no creating." }
  - { name: Access, description: "API keys for you, and tokens for your tenants." }
  - { name: Event types, description: "An optional catalogue, which can check each event's data." }
  - { name: Service, description: Health and metrics. }

paths:
  /v1/tenants/{tenant}/events:
    parameters:
      - $ref: "#/components/parameters/tenant"
    post:
      operationId: publishEvent
      tags: [Events]
      summary: Publish an event
      description: |
        Answers only once the event is durable. After a 503 or a timeout it may or may not be stored:
        repeat it with the same id. Needs an admin or publisher key.
      parameters:
        - name: Idempotency-Key
          in: header
          description: The event's id. If the body has one too, they must be the same.
          schema: { $ref: "#/components/schemas/Id" }
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/NewEvent" }
            example: { id: invoice-1042-paid, type: invoice.paid, data: { invoice: 1042, amount: 4900 } }
      responses:
        "202":
          description: The event is stored.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Receipt" }
              example: { id: invoice-1042-paid, type: invoice.paid, timestamp: "2027-01-02T10:00:00.123456Z", deliveries: 1 }
        "200":
          description: A repeat, with the same type and data. This is the first answer, and nothing more is sent.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Receipt" }
        "409": { $ref: "#/components/responses/Conflict" }
        "413": { $ref: "#/components/responses/TooLarge" }
        "422": { $ref: "#/components/responses/Invalid" }
        "429": { $ref: "#/components/responses/TooMany" }
        default: { $ref: "#/components/responses/Problem" }
    get:
      operationId: listEvents
      tags: [Events]
      summary: List events
      parameters:
        - $ref: "#/components/parameters/type"
        - $ref: "#/components/parameters/tag"
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/until"
        - $ref: "#/components/parameters/cursor"
        - $ref: "#/components/parameters/limit"
      responses:
        "200":
          description: A page of events. It may be short if they are large.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/EventPage" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/tenants/{tenant}/events/batch:
    parameters:
      - $ref: "#/components/parameters/tenant"
    post:
      operationId: publishBatch
      tags: [Events]
      summary: Publish a batch of events
      description: |
        Stores all or none: one bad event refuses them all, and each bad one is named by its index. A batch may have
        1,000 events and 16 MiB, and make 10,000 deliveries. Needs an admin or publisher key.
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/Batch" }
            example:
              events:
                - { id: order-7-placed, type: order.placed, ordering_key: order-7, data: { order: 7 } }
                - { id: order-7-shipped, type: order.shipped, ordering_key: order-7, data: { order: 7 } }
      responses:
        "202":
          description: The events are stored. Their receipts are in the same order.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Receipts" }
        "200":
          description: Every event was a repeat.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Receipts" }
        "409": { $ref: "#/components/responses/Conflict" }
        "413": { $ref: "#/components/responses/TooLarge" }
        "422": { $ref: "#/components/responses/Invalid" }
        "429": { $ref: "#/components/responses/TooMany" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/events:
    post:
      operationId: publishAcrossTenants
      tags: [Events]
      summary: Publish a batch of events for many tenants
      description: Stores all or none, within the limits of one tenant's batch. Needs an admin or publisher key.
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/MixedBatch" }
            example:
              events:
                - { tenant: acme, id: plan-changed, type: plan.changed, tags: ["plan:7"], data: { plan: 7 } }
                - { tenant: globex, id: plan-changed, type: plan.changed, tags: ["plan:7"], data: { plan: 7 } }
      responses:
        "202":
          description: The events are stored. Their receipts are in the same order.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Receipts" }
        "200":
          description: Every event was a repeat.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Receipts" }
        "409": { $ref: "#/components/responses/Conflict" }
        "413": { $ref: "#/components/responses/TooLarge" }
        "422": { $ref: "#/components/responses/Invalid" }
        "429": { $ref: "#/components/responses/TooMany" }
        default: { $ref: "#/components/responses/Problem" }
    get:
      operationId: searchEvents
      tags: [Events]
      summary: Search all tenants' events
      description: Give id or tag, not both. An event has a status if any of its deliveries does. Needs an admin, support or viewer key.
      parameters:
        - $ref: "#/components/parameters/searchId"
        - $ref: "#/components/parameters/tag"
        - $ref: "#/components/parameters/status"
        - $ref: "#/components/parameters/cursor"
        - $ref: "#/components/parameters/limit"
      responses:
        "200":
          description: A page of events. It may be short or empty before the end.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/EventPage" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/tenants/{tenant}/events/{id}:
    parameters:
      - $ref: "#/components/parameters/tenant"
      - $ref: "#/components/parameters/id"
    get:
      operationId: getEvent
      tags: [Events]
      summary: Get an event
      responses:
        "200":
          description: The event, with its data as published, and what became of it for each subscription.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Event" }
              example:
                id: invoice-1042-paid
                tenant: acme
                type: invoice.paid
                timestamp: "2027-01-02T10:00:00.123456Z"
                accepted_at: "2027-01-02T10:00:00.123456Z"
                data: { invoice: 1042, amount: 4900 }
        "404": { $ref: "#/components/responses/NotFound" }
        default: { $ref: "#/components/responses/Problem" }
    delete:
      operationId: eraseEvent
      tags: [Events]
      summary: Erase an event
      description: Erases its data, and the responses that may quote it, and cancels its pending deliveries. Its id stays taken. Needs an admin key.
      responses:
        "204": { description: The event is erased. }
        "404": { $ref: "#/components/responses/NotFound" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/tenants/{tenant}/feed:
    parameters:
      - $ref: "#/components/parameters/tenant"
    get:
      operationId: readFeed
      tags: [Events]
      summary: Read the feed
      description: |
        The bodies that receivers get, oldest first, in the order accepted and with no gaps. A scheduled
        event appears when it is due. A page may be short or empty before the end.
      parameters:
        - name: cursor
          in: query
          description: The last page's next_cursor, or "now" for the end. With none, it starts at the oldest event kept.
          schema: { type: string }
        - name: limit
          in: query
          description: The most events in the page.
          schema: { type: integer, minimum: 1, maximum: 1000, default: 50 }
        - $ref: "#/components/parameters/type"
        - name: subscription_id
          in: query
          description: Only the events that this subscription wants.
          schema: { type: string }
        - name: wait
          in: query
          description: How long to wait for an event if there is none yet; 30s at most.
          schema: { $ref: "#/components/schemas/Duration" }
      responses:
        "200":
          description: The next events.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/FeedPage" }
        "410":
          description: Events after the cursor have expired, or the cursor is another store's or tenant's.
          content:
            application/problem+json:
              schema: { $ref: "#/components/schemas/Problem" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/tenants/{tenant}/subscriptions:
    parameters:
      - $ref: "#/components/parameters/tenant"
    post:
      operationId: createSubscription
      tags: [Subscriptions]
      summary: Create a subscription
      description: With an id of your own, the call is safe to repeat.
      parameters:
        - name: dry_run
          in: query
          description: Only checks. It gets the error that the call would get, or else a SubscriptionCheck.
          schema: { type: boolean, enum: [true] }
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/NewSubscription" }
            example: { id: billing, url: "https://acme.example/webhooks", event_types: [invoice.*] }
      responses:
        "201":
          description: The subscription, with its secret.
          headers:
            ETag: { $ref: "#/components/headers/ETag" }
          content:
            application/json:
              schema: { $ref: "#/components/schemas/CreatedSubscription" }
        "200":
          description: A repeat, with the same id and settings; or the result of a dry run.
          content:
            application/json:
              schema:
                oneOf:
                  - $ref: "#/components/schemas/CreatedSubscription"
                  - $ref: "#/components/schemas/SubscriptionCheck"
        "409": { $ref: "#/components/responses/Conflict" }
        "422": { $ref: "#/components/responses/Invalid" }
        default: { $ref: "#/components/responses/Problem" }
    get:
      operationId: listSubscriptions
      tags: [Subscriptions]
      summary: List subscriptions
      parameters:
        - $ref: "#/components/parameters/cursor"
        - $ref: "#/components/parameters/limit"
      responses:
        "200":
          description: A page of subscriptions.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/SubscriptionPage" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/tenants/{tenant}/subscriptions/{id}:
    parameters:
      - $ref: "#/components/parameters/tenant"
      - $ref: "#/components/parameters/id"
    get:
      operationId: getSubscription
      tags: [Subscriptions]
      summary: Get a subscription
      responses:
        "200": { $ref: "#/components/responses/Subscription" }
        "404": { $ref: "#/components/responses/NotFound" }
        default: { $ref: "#/components/responses/Problem" }
    patch:
      operationId: updateSubscription
      tags: [Subscriptions]
      summary: Change a subscription
      description: |
        A field that is left out stays as it is, and null returns it to its default. The change holds at once,
        for waiting deliveries too. Moving url to another origin needs headers, auth and tls given again, if it has them.
        Lists and objects are each replaced whole.
      parameters:
        - $ref: "#/components/parameters/ifMatch"
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/SubscriptionSettings" }
            example: { filter: data.amount >= 1000, rate_limit: 50 }
      responses:
        "200": { $ref: "#/components/responses/Subscription" }
        "404": { $ref: "#/components/responses/NotFound" }
        "412": { $ref: "#/components/responses/Changed" }
        "422": { $ref: "#/components/responses/Invalid" }
        default: { $ref: "#/components/responses/Problem" }
    delete:
      operationId: deleteSubscription
      tags: [Subscriptions]
      summary: Delete a subscription
      description: Its pending deliveries are canceled.
      responses:
        "204": { description: The subscription is deleted. }
        "404": { $ref: "#/components/responses/NotFound" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/tenants/{tenant}/subscriptions/{id}/secret:
    parameters:
      - $ref: "#/components/parameters/tenant"
      - $ref: "#/components/parameters/id"
    get:
      operationId: getSecret
      tags: [Subscriptions]
      summary: Reveal the signing secret
      description: It is recorded in the audit trail. Needs an admin key, or a token that is not read-only.
      responses:
        "200": { $ref: "#/components/responses/Secret" }
        "404": { $ref: "#/components/responses/NotFound" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/tenants/{tenant}/subscriptions/{id}/secret/rotate:
    parameters:
      - $ref: "#/components/parameters/tenant"
      - $ref: "#/components/parameters/id"
    post:
      operationId: rotateSecret
      tags: [Subscriptions]
      summary: Rotate the signing secret
      description: During the grace, requests carry one signature for each live secret, three at most, the oldest first.
      requestBody:
        content:
          application/json:
            schema: { $ref: "#/components/schemas/Rotation" }
            example: { grace: 1h }
      responses:
        "200": { $ref: "#/components/responses/Secret" }
        "404": { $ref: "#/components/responses/NotFound" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/tenants/{tenant}/subscriptions/{id}/pause:
    parameters:
      - $ref: "#/components/parameters/tenant"
      - $ref: "#/components/parameters/id"
    post:
      operationId: pauseSubscription
      tags: [Subscriptions]
      summary: Pause a subscription
      description: Deliveries are still created, and wait. A pause never ends by itself, and fails or expires nothing.
      responses:
        "200": { $ref: "#/components/responses/Subscription" }
        "404": { $ref: "#/components/responses/NotFound" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/tenants/{tenant}/subscriptions/{id}/resume:
    parameters:
      - $ref: "#/components/parameters/tenant"
      - $ref: "#/components/parameters/id"
    post:
      operationId: resumeSubscription
      tags: [Subscriptions]
      summary: Resume a subscription
      description: Makes a paused or disabled subscription active, closes its breaker, lifts any hold, and sends its scheduled retries now.
      requestBody:
        content:
          application/json:
            schema: { $ref: "#/components/schemas/Resumption" }
            example: { replay_since: "2027-01-02T00:00:00Z" }
      responses:
        "200":
          description: The subscription.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/ResumedSubscription" }
        "404": { $ref: "#/components/responses/NotFound" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/tenants/{tenant}/subscriptions/{id}/test:
    parameters:
      - $ref: "#/components/parameters/tenant"
      - $ref: "#/components/parameters/id"
    post:
      operationId: testSubscription
      tags: [Subscriptions]
      summary: Send a test event
      description: Sends a signed sample event now, once. It is not stored and not retried. A success ends a run of failures.
      requestBody:
        content:
          application/json:
            schema: { $ref: "#/components/schemas/TestEvent" }
            example: { type: invoice.paid }
      responses:
        "200":
          description: The attempt and its request, whether or not the endpoint took it.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Attempt" }
              example: { number: 1, url: "https://acme.example/webhooks", started_at: "2027-01-02T10:00:00.125Z", duration_ms: 41, status_code: 200, error: null, location: null, response_body: ok }
        "404": { $ref: "#/components/responses/NotFound" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/tenants/{tenant}/subscriptions/{id}/preview:
    parameters:
      - $ref: "#/components/parameters/tenant"
      - $ref: "#/components/parameters/id"
    post:
      operationId: previewSubscription
      tags: [Subscriptions]
      summary: Preview what a subscription would get
      description: Shapes and signs an event, and sends nothing. A filter or a transform that fails on the event gets a 422.
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/Trial" }
            example: { type: invoice.paid, data: { amount: 4900 }, transform: '{"cents": data.amount}' }
      responses:
        "200":
          description: The request.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Preview" }
        "404": { $ref: "#/components/responses/NotFound" }
        "422": { $ref: "#/components/responses/Invalid" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/tenants/{tenant}/subscriptions/{id}/replay:
    parameters:
      - $ref: "#/components/parameters/tenant"
      - $ref: "#/components/parameters/id"
    post:
      operationId: replayRange
      tags: [Deliveries]
      summary: Replay a range of events
      description: |
        Starts a job that queues every kept event in the range that the subscription wants and has not
        received: those that failed, and those that it missed while disabled or not yet created. Pending
        and canceled deliveries are left alone.
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/ReplayRange" }
            example: { since: "2027-01-02T00:00:00Z" }
      responses:
        "202": { $ref: "#/components/responses/Replay" }
        "200":
          description: The result of a dry run.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/ReplayCount" }
        "404": { $ref: "#/components/responses/NotFound" }
        "409": { $ref: "#/components/responses/Conflict" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/replays:
    post:
      operationId: replayAllTenants
      tags: [Deliveries]
      summary: Replay a range of events for all tenants
      description: Starts a replay for each subscription that has something to get. Repeating it queues nothing twice. Needs an admin or support key.
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/ReplayRange" }
            example: { since: "2027-01-02T00:00:00Z", only: failed }
      responses:
        "202":
          description: The replays that were started.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/StartedReplays" }
        "200":
          description: The result of a dry run.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/ReplayCount" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/tenants/{tenant}/replays:
    parameters:
      - $ref: "#/components/parameters/tenant"
    get:
      operationId: listReplays
      tags: [Deliveries]
      summary: List replays
      parameters:
        - $ref: "#/components/parameters/cursor"
        - $ref: "#/components/parameters/limit"
      responses:
        "200":
          description: A page of replays.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/ReplayPage" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/tenants/{tenant}/replays/{id}:
    parameters:
      - $ref: "#/components/parameters/tenant"
      - $ref: "#/components/parameters/id"
    get:
      operationId: getReplay
      tags: [Deliveries]
      summary: Get a replay's progress
      responses:
        "200": { $ref: "#/components/responses/Replay" }
        "404": { $ref: "#/components/responses/NotFound" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/deliveries:
    get:
      operationId: searchDeliveries
      tags: [Deliveries]
      summary: Search all tenants' deliveries
      description: Give id or tag, not both. The id may be an event's or a delivery's. Needs an admin, support or viewer key.
      parameters:
        - $ref: "#/components/parameters/searchId"
        - $ref: "#/components/parameters/tag"
        - $ref: "#/components/parameters/status"
        - $ref: "#/components/parameters/cursor"
        - $ref: "#/components/parameters/limit"
      responses:
        "200":
          description: A page of deliveries, without their attempts. It may be short or empty before the end.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/DeliveryPage" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/tenants/{tenant}/deliveries:
    parameters:
      - $ref: "#/components/parameters/tenant"
    get:
      operationId: listDeliveries
      tags: [Deliveries]
      summary: List deliveries
      parameters:
        - $ref: "#/components/parameters/status"
        - name: subscription_id
          in: query
          description: Only this subscription's.
          schema: { type: string }
        - name: event_id
          in: query
          description: Only this event's.
          schema: { type: string }
        - name: event_type
          in: query
          description: Only those of events of exactly this type.
          schema: { $ref: "#/components/schemas/TypeName" }
        - name: ordering_key
          in: query
          description: Only those of events with this ordering key.
          schema: { type: string }
        - $ref: "#/components/parameters/tag"
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/until"
        - $ref: "#/components/parameters/cursor"
        - $ref: "#/components/parameters/limit"
      responses:
        "200":
          description: A page of deliveries, without their attempts.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/DeliveryPage" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/tenants/{tenant}/deliveries/{id}:
    parameters:
      - $ref: "#/components/parameters/tenant"
      - $ref: "#/components/parameters/id"
    get:
      operationId: getDelivery
      tags: [Deliveries]
      summary: Get a delivery
      responses:
        "200": { $ref: "#/components/responses/Delivery" }
        "404": { $ref: "#/components/responses/NotFound" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/tenants/{tenant}/deliveries/{id}/replay:
    parameters:
      - $ref: "#/components/parameters/tenant"
      - $ref: "#/components/parameters/id"
    post:
      operationId: replayDelivery
      tags: [Deliveries]
      summary: Replay a delivery
      description: Sends it now, a pending one too, and starts its schedule again. Attempt numbers go on rising.
      responses:
        "202": { $ref: "#/components/responses/Delivery" }
        "404": { $ref: "#/components/responses/NotFound" }
        "409": { $ref: "#/components/responses/Conflict" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/tenants/{tenant}/deliveries/{id}/cancel:
    parameters:
      - $ref: "#/components/parameters/tenant"
      - $ref: "#/components/parameters/id"
    post:
      operationId: cancelDelivery
      tags: [Deliveries]
      summary: Cancel a delivery
      description: One that has succeeded or failed cannot be canceled.
      responses:
        "200": { $ref: "#/components/responses/Delivery" }
        "404": { $ref: "#/components/responses/NotFound" }
        "409": { $ref: "#/components/responses/Conflict" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/tenants:
    get:
      operationId: listTenants
      tags: [Tenants]
      summary: List tenants
      description: Needs an admin, support or viewer key.
      parameters:
        - name: search
          in: query
          description: Only tenants whose id or name contains this, in any case.
          schema: { type: string }
        - $ref: "#/components/parameters/cursor"
        - $ref: "#/components/parameters/limit"
      responses:
        "200":
          description: A page of the tenants in use.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/TenantPage" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/tenants/{tenant}:
    parameters:
      - $ref: "#/components/parameters/tenant"
    get:
      operationId: getTenant
      tags: [Tenants]
      summary: Get a tenant's counts and health
      description: Needs an admin, support or viewer key.
      responses:
        "200": { $ref: "#/components/responses/Tenant" }
        default: { $ref: "#/components/responses/Problem" }
    put:
      operationId: updateTenant
      tags: [Tenants]
      summary: Set a tenant's name, addresses and metadata
      description: |
        A field that is left out stays as it is. Needs an admin key or the tenant's token. A token may change only emails,
        and an address that it adds gets no mail until its owner has confirmed it.
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/TenantChange" }
            example: { name: Acme Ltd, emails: [ops@acme.example] }
      responses:
        "200": { $ref: "#/components/responses/Tenant" }
        "422": { $ref: "#/components/responses/Invalid" }
        default: { $ref: "#/components/responses/Problem" }
    delete:
      operationId: eraseTenant
      tags: [Tenants]
      summary: Erase a tenant
      description: Ends its tokens and deliveries at once, and erases all its data as a job that survives a restart. Needs an admin key.
      responses:
        "202": { $ref: "#/components/responses/Tenant" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/tenants/{tenant}/usage:
    parameters:
      - $ref: "#/components/parameters/tenant"
    get:
      operationId: listTenantUsage
      tags: [Tenants]
      summary: List a tenant's usage
      description: By UTC day, oldest first, kept for 400 days. A day with no usage is left out.
      parameters:
        - $ref: "#/components/parameters/firstDay"
        - $ref: "#/components/parameters/lastDay"
        - $ref: "#/components/parameters/cursor"
        - $ref: "#/components/parameters/longLimit"
      responses:
        "200":
          description: A page of days.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/UsagePage" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/usage:
    get:
      operationId: listUsage
      tags: [Tenants]
      summary: List all tenants' usage
      description: By UTC day, oldest first, kept for 400 days. A day with no usage is left out. Needs an admin, support or viewer key.
      parameters:
        - $ref: "#/components/parameters/firstDay"
        - $ref: "#/components/parameters/lastDay"
        - $ref: "#/components/parameters/cursor"
        - $ref: "#/components/parameters/longLimit"
      responses:
        "200":
          description: A page of days.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/UsagePage" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/tenants/{tenant}/audit:
    parameters:
      - $ref: "#/components/parameters/tenant"
    get:
      operationId: listTenantAudit
      tags: [Tenants]
      summary: List a tenant's audit trail
      description: Every change and every reveal of a secret, kept for 400 days.
      parameters:
        - $ref: "#/components/parameters/cursor"
        - $ref: "#/components/parameters/limit"
      responses:
        "200":
          description: A page of entries.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/AuditPage" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/audit:
    get:
      operationId: listAudit
      tags: [Tenants]
      summary: List the whole audit trail
      description: Every change and every reveal of a secret, kept for 400 days. Needs an admin, support or viewer key.
      parameters:
        - $ref: "#/components/parameters/cursor"
        - $ref: "#/components/parameters/limit"
      responses:
        "200":
          description: A page of entries.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/AuditPage" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/tenants/{tenant}/tokens:
    parameters:
      - $ref: "#/components/parameters/tenant"
    post:
      operationId: createToken
      tags: [Access]
      summary: Create a tenant token and a portal link
      description: |
        A token manages its own tenant's subscriptions, reads its events, feed and deliveries, replays,
        and reads the event types. Needs an admin or portal key.
      requestBody:
        content:
          application/json:
            schema: { $ref: "#/components/schemas/NewToken" }
            example: { expires_in: 24h, actor: user-42, read_only: true, return_url: "https://app.example/settings" }
      responses:
        "201":
          description: The token. It is shown only now.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/CreatedToken" }
        default: { $ref: "#/components/responses/Problem" }
    get:
      operationId: listTokens
      tags: [Access]
      summary: List a tenant's tokens
      description: Needs an admin key.
      parameters:
        - $ref: "#/components/parameters/cursor"
        - $ref: "#/components/parameters/limit"
      responses:
        "200":
          description: A page of live tokens.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/TokenPage" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/tenants/{tenant}/tokens/{id}:
    parameters:
      - $ref: "#/components/parameters/tenant"
      - $ref: "#/components/parameters/id"
    delete:
      operationId: revokeToken
      tags: [Access]
      summary: Revoke a token
      description: Needs an admin key.
      responses:
        "204": { description: The token has ended. }
        "404": { $ref: "#/components/responses/NotFound" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/keys:
    post:
      operationId: createKey
      tags: [Access]
      summary: Create an API key
      description: Needs an admin key.
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/NewKey" }
            example: { name: billing service, role: publisher }
      responses:
        "201":
          description: The key. It is shown only now.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/CreatedKey" }
        default: { $ref: "#/components/responses/Problem" }
    get:
      operationId: listKeys
      tags: [Access]
      summary: List API keys
      description: Needs an admin key.
      parameters:
        - $ref: "#/components/parameters/cursor"
        - $ref: "#/components/parameters/limit"
      responses:
        "200":
          description: A page of the keys that were made through the API.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/KeyPage" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/keys/{id}:
    parameters:
      - $ref: "#/components/parameters/id"
    delete:
      operationId: revokeKey
      tags: [Access]
      summary: Revoke an API key
      description: Needs an admin key.
      responses:
        "204": { description: The key has ended. }
        "404": { $ref: "#/components/responses/NotFound" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/signing-profiles:
    get:
      operationId: listSigningProfiles
      tags: [Signing profiles]
      summary: List signing profiles
      responses:
        "200":
          description: Every profile, the built-in ones first.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/SigningProfilePage" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/signing-profiles/{name}:
    parameters:
      - $ref: "#/components/parameters/profile"
    put:
      operationId: putSigningProfile
      tags: [Signing profiles]
      summary: Add or replace a signing profile
      description: Subscriptions that have it sign the new way from then on. A built-in one cannot be changed. Needs an admin key.
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/SigningRecipe" }
            example:
              algorithm: hmac-sha256
              content: "{timestamp}.{body}"
              encoding: hex
              separator: ",v1="
              headers: { X-Acme-Signature: "t={timestamp},v1={signature}", X-Acme-Event: "{type}" }
      responses:
        "201":
          description: The profile is added.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/SigningProfile" }
        "200":
          description: The profile is replaced.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/SigningProfile" }
        "409": { $ref: "#/components/responses/Conflict" }
        "422": { $ref: "#/components/responses/Invalid" }
        default: { $ref: "#/components/responses/Problem" }
    get:
      operationId: getSigningProfile
      tags: [Signing profiles]
      summary: Get a signing profile
      responses:
        "200":
          description: The profile.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/SigningProfile" }
        "404": { $ref: "#/components/responses/NotFound" }
        default: { $ref: "#/components/responses/Problem" }
    delete:
      operationId: deleteSigningProfile
      tags: [Signing profiles]
      summary: Delete a signing profile
      description: One that is in use or built in cannot be deleted. Needs an admin key.
      responses:
        "204": { description: The profile is deleted. }
        "404": { $ref: "#/components/responses/NotFound" }
        "409": { $ref: "#/components/responses/Conflict" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/event-types:
    get:
      operationId: listEventTypes
      tags: [Event types]
      summary: List event types
      parameters:
        - $ref: "#/components/parameters/cursor"
        - $ref: "#/components/parameters/limit"
      responses:
        "200":
          description: A page of the catalogue.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/EventTypePage" }
        default: { $ref: "#/components/responses/Problem" }

  /v1/event-types/{name}:
    parameters:
      - name: name
        in: path
        required: true
        description: The event type.
        schema: { $ref: "#/components/schemas/TypeName" }
        example: invoice.paid
    put:
      operationId: putEventType
      tags: [Event types]
      summary: Add or replace an event type
      description: From then on, an event whose data does not fit the schema is refused with 422. Needs an admin key.
      parameters:
        - $ref: "#/components/parameters/ifMatch"
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/EventTypeEntry" }
            example:
              description: An invoice was paid in full.
              schema: { type: object, required: [invoice, amount], properties: { amount: { type: integer } } }
              example: { invoice: 1042, amount: 4900 }
      responses:
        "200": { $ref: "#/components/responses/EventType" }
        "412": { $ref: "#/components/responses/Changed" }
        "422": { $ref: "#/components/responses/Invalid" }
        default: { $ref: "#/components/responses/Problem" }
    get:
      operationId: getEventType
      tags: [Event types]
      summary: Get an event type
      responses:
        "200": { $ref: "#/components/responses/EventType" }
        "404": { $ref: "#/components/responses/NotFound" }
        default: { $ref: "#/components/responses/Problem" }
    delete:
      operationId: deleteEventType
      tags: [Event types]
      summary: Delete an event type
      description: Events of the type can still be published, and are no longer checked. Needs an admin key.
      responses:
        "204": { description: The entry is deleted. }
        "404": { $ref: "#/components/responses/NotFound" }
        default: { $ref: "#/components/responses/Problem" }

  /healthz:
    get:
      operationId: checkHealth
      tags: [Service]
      summary: Check that the process is alive
      security: []
      responses:
        "200": { $ref: "#/components/responses/Ok" }
        default: { $ref: "#/components/responses/Problem" }

  /readyz:
    get:
      operationId: checkReadiness
      tags: [Service]
      summary: Check that the service can take events
      description: Needs only the database. While Redis is away, events are accepted and deliveries wait.
      security: []
      responses:
        "200": { $ref: "#/components/responses/Ok" }
        default: { $ref: "#/components/responses/Problem" }

  /metrics:
    get:
      operationId: getMetrics
      tags: [Service]
      summary: Get Prometheus metrics
      description: Needs an admin, support or viewer key.
      responses:
        "200":
          description: This node's metrics.
          content:
            text/plain:
              schema: { type: string }
        default: { $ref: "#/components/responses/Problem" }

  /openapi.yaml:
    get:
      operationId: getOpenAPI
      tags: [Service]
      summary: Get this document
      security: []
      responses:
        "200":
          description: The OpenAPI document.
          content:
            application/yaml:
              schema: { type: string }
        default: { $ref: "#/components/responses/Problem" }

webhooks:
  event:
    post:
      operationId: receiveEvent
      summary: What a subscription's URL gets
      description: |
        Every attempt sends the same body, signed afresh. Verify either signature against the raw bytes, and
        deduplicate on tenant and id. This is what the default settings send: body and transform
        change the body, and signing changes the headers that hold signatures and timestamps.
      security: []
      parameters:
        - name: X-Signature
          in: header
          required: true
          description: The hex HMAC-SHA256 of "<t>.<body>", keyed with the whole secret; one v1 for each live secret. The operator may rename this header.
          schema: { type: string, pattern: "^t=[0-9]+(,v1=[0-9a-f]{64}){1,3}$" }
          example: t=1798884000,v1=5257a869e7ecebeda32affa62cdca3fa51cad7e77a0e56ff536d0ce8e108d8bd
        - name: X-Timestamp
          in: header
          required: true
          description: When this attempt was signed, in Unix seconds.
          schema: { type: string, pattern: "^[0-9]+$" }
          example: "1798884000"
        - name: X-Attempt
          in: header
          required: true
          description: The attempt's number, from 1.
          schema: { type: string, pattern: "^[1-9][0-9]*$" }
          example: "1"
        - name: Webhook-Id
          in: header
          required: true
          description: The event's id. That of a batch is derived from all of its events' ids.
          schema: { $ref: "#/components/schemas/Id" }
          example: invoice-1042-paid
        - name: Webhook-Timestamp
          in: header
          required: true
          description: The same as X-Timestamp.
          schema: { type: string, pattern: "^[0-9]+$" }
          example: "1798884000"
        - name: Webhook-Signature
          in: header
          required: true
          description: A Standard Webhooks signature of "<id>.<t>.<body>"; one for each live secret.
          schema: { type: string, pattern: "^v1,[A-Za-z0-9+/]{43}=( v1,[A-Za-z0-9+/]{43}=){0,2}$" }
          example: v1,Ule4aefs6+2jKv+mLNyj+lHK1+d6Dlb/U20M6OEI2L0=
        - name: Webhook-Batch
          in: header
          description: How many events the body holds, if the subscription takes batches.
          schema: { type: string, pattern: "^[1-9][0-9]*$" }
          example: "100"
      requestBody:
        required: true
        content:
          application/json:
            schema:
              oneOf:
                - $ref: "#/components/schemas/Envelope"
                - $ref: "#/components/schemas/Envelopes"
            example:
              id: invoice-1042-paid
              tenant: acme
              type: invoice.paid
              timestamp: "2027-01-02T10:00:00.123456Z"
              data: { invoice: 1042, amount: 4900 }
      responses:
        2XX: { description: The delivery has succeeded. }
        3XX: { description: "Never followed. The delivery is retried, unless the status is in the subscription's success_statuses." }
        "408": { description: The delivery is retried. }
        "410": { description: "The delivery has failed, and the subscription is disabled." }
        "413": { description: "A batch is sent again in halves. A single delivery has failed." }
        "429": { description: "The delivery is retried. Retry-After holds the whole subscription, for an hour at most." }
        4XX: { description: "The delivery has failed, unless the status is in the subscription's retry_statuses." }
        5XX: { description: "The delivery is retried. Retry-After holds the whole subscription, for an hour at most." }

components:
  securitySchemes:
    bearer:
      type: http
      scheme: bearer
      description: An API key, whose role says what it may do, or a tenant's token.

  parameters:
    tenant:
      name: tenant
      in: path
      required: true
      description: Your id for the customer. It is case-sensitive.
      schema: { $ref: "#/components/schemas/TenantId" }
      example: acme
    id:
      name: id
      in: path
      required: true
      description: The id of the thing that the path names.
      schema: { type: string }
    cursor:
      name: cursor
      in: query
      description: The last page's next_cursor.
      schema: { type: string }
    limit:
      name: limit
      in: query
      description: The most items in the page.
      schema: { type: integer, minimum: 1, maximum: 250, default: 50 }
    type:
      name: type
      in: query
      description: Only events of exactly this type.
      schema: { $ref: "#/components/schemas/TypeName" }
    since:
      name: since
      in: query
      description: Only events accepted at or after this time.
      schema: { type: string, format: date-time }
    until:
      name: until
      in: query
      description: Only events accepted before this time.
      schema: { type: string, format: date-time }
    tag:
      name: tag
      in: query
      description: Only events with this tag, or their deliveries.
      schema: { $ref: "#/components/schemas/Tag" }
    status:
      name: status
      in: query
      description: Only deliveries with this status.
      schema: { $ref: "#/components/schemas/DeliveryStatus" }
    searchId:
      name: id
      in: query
      description: Only what has this id, in any tenant.
      schema: { type: string }
    firstDay:
      name: since
      in: query
      description: From this day on. A date such as 2027-01-01 stands for its start in UTC; a time will do too.
      schema: { type: string }
    lastDay:
      name: until
      in: query
      description: The days that start before this date or time.
      schema: { type: string }
    longLimit:
      name: limit
      in: query
      description: The most items in the page.
      schema: { type: integer, minimum: 1, maximum: 1000, default: 1000 }
    profile:
      name: name
      in: path
      required: true
      description: The profile's name.
      schema: { $ref: "#/components/schemas/Id" }
    ifMatch:
      name: If-Match
      in: header
      description: The ETag of a read. The call gets a 412 if there has been a change since.
      schema: { type: string }

  headers:
    ETag: { description: "The version, for If-Match.", schema: { type: string } }

  responses:
    Subscription:
      description: The subscription, without its secret or its credentials.
      headers:
        ETag: { $ref: "#/components/headers/ETag" }
      content:
        application/json:
          schema: { $ref: "#/components/schemas/Subscription" }
          example:
            id: billing
            tenant: acme
            url: https://acme.example/webhooks
            description: ""
            metadata: {}
            body: envelope
            event_types: [invoice.*]
            filter: ""
            ordered: false
            max_in_flight: 32
            timeout: 15s
            retry_schedule: [10s, 30s, 2m, 10m, 1h]
            retry_statuses: []
            success_statuses: []
            transform: ""
            signing: [pombo]
            catch_up: true
            header_names: []
            auth: null
            tls: null
            previous_secret_expires_at: null
            status: active
            paused: false
            health: { state: healthy, last_failure: null, breaker: closed, held_until: null, pending: 0, in_flight: 0, failing_since: null, filter_errors: 0 }
            created_at: "2027-01-02T09:00:00Z"
            updated_at: "2027-01-02T09:00:00Z"
    Secret:
      description: The current secret.
      content:
        application/json:
          schema: { $ref: "#/components/schemas/Secret" }
          example:
            secret: whsec_ZXhhbXBsZS1vbmx5LW5vdC1hLXJlYWwtc2VjcmV0ISE=
            standard_secret: whsec_ZXhhbXBsZS1vbmx5LW5vdC1hLXJlYWwtc2VjcmV0ISE=
    Delivery:
      description: The delivery, with its attempts.
      content:
        application/json:
          schema: { $ref: "#/components/schemas/Delivery" }
          example:
            id: dlv_hpnkz3c1s0_1
            tenant: acme
            event_id: invoice-1042-paid
            event_type: invoice.paid
            subscription_id: billing
            status: pending
            reason: retry_scheduled
            explanation: The last attempt failed, and another is scheduled. Replay it to send it now.
            attempt_count: 1
            next_attempt_at: "2027-01-02T10:00:10.9Z"
            accepted_at: "2027-01-02T10:00:00.123456Z"
            last_status_code: 502
            attempts:
              - { number: 1, url: "https://acme.example/webhooks", started_at: "2027-01-02T10:00:00.125Z", duration_ms: 41, status_code: 502, error: null, location: null, response_body: Bad Gateway }
    Replay:
      description: The replay.
      content:
        application/json:
          schema: { $ref: "#/components/schemas/Replay" }
          example: { id: rpl_01MDY3V8Q2K7T5W9ZB4XN6HCRE, tenant: acme, subscription_id: billing, status: running, since: "2027-01-02T00:00:00Z", scanned: 4000, queued: 312, succeeded: 300, failed: 2, pending: 10 }
    Tenant:
      description: The tenant.
      content:
        application/json:
          schema: { $ref: "#/components/schemas/Tenant" }
    EventType:
      description: The event type.
      headers:
        ETag: { $ref: "#/components/headers/ETag" }
      content:
        application/json:
          schema: { $ref: "#/components/schemas/EventType" }
    Ok:
      description: All is well.
      content:
        application/json:
          schema: { $ref: "#/components/schemas/Ok" }
          example: { status: ok }
    NotFound:
      description: There is no such thing, or it has expired.
      content:
        application/problem+json:
          schema: { $ref: "#/components/schemas/Problem" }
    Conflict:
      description: The request does not fit what is stored, such as an id that was taken by something different.
      content:
        application/problem+json:
          schema: { $ref: "#/components/schemas/Problem" }
    Changed:
      description: It has changed since the read that If-Match names. Read it again, and repeat the change.
      content:
        application/problem+json:
          schema: { $ref: "#/components/schemas/Problem" }
    TooLarge:
      description: The request is past a size limit.
      content:
        application/problem+json:
          schema: { $ref: "#/components/schemas/Problem" }
    Invalid:
      description: A bad value or an unknown field.
      content:
        application/problem+json:
          schema: { $ref: "#/components/schemas/Problem" }
          example: { type: "about:blank", title: Unprocessable Entity, status: 422, detail: "max_in_flight: must be 1 to 256" }
    TooMany:
      description: The tenant's undelivered events have reached its quota.
      headers:
        Retry-After: { description: Seconds to wait., schema: { type: integer } }
      content:
        application/problem+json:
          schema: { $ref: "#/components/schemas/Problem" }
    Problem:
      description: |
        Any other error: 400 not JSON, 401 no valid key, 403 not allowed, 413 too large, 422 a bad value,
        429 past a rate limit, or 503 when the database is down or full.
      headers:
        Retry-After: { description: "Seconds to wait, on 429 and 503.", schema: { type: integer } }
      content:
        application/problem+json:
          schema: { $ref: "#/components/schemas/Problem" }

  schemas:
    Id: { type: string, pattern: "^[A-Za-z0-9_:@-]{1,128}$", description: "Unique in its tenant, and case-sensitive." }
    TenantId: { type: string, pattern: "^[A-Za-z0-9_.:@|+=~-]{1,128}$", description: Your id for a customer. }
    Tag: { type: string, minLength: 1, maxLength: 128, description: "Something to find an event by, of 128 bytes at most.", examples: ["order:1042"] }
    TypeName: { type: string, pattern: "^[A-Za-z0-9_.:/-]{1,200}$", examples: [invoice.paid] }
    Duration: { type: string, description: A number and a unit., examples: [500ms, 30s, 1h30m, 7d] }
    NextCursor: { type: [string, "null"], description: Pass it as cursor for the next page. It is null on the last. }

    NewEvent:
      type: object
      required: [type, data]
      properties:
        type: { $ref: "#/components/schemas/TypeName" }
        data: { description: "Any JSON value, of 1 MiB and 128 levels at most. Receivers get these very bytes." }
        id:
          description: Makes the call safe to repeat. Generated when left out. An integer is taken as its digits.
          oneOf:
            - $ref: "#/components/schemas/Id"
            - type: integer
        timestamp: { type: string, format: date-time, description: "When it happened. By default, when it is accepted." }
        ordering_key: { type: string, description: "An ordered subscription gets the events of one key one at a time, in order. 256 bytes at most." }
        deliver_at: { type: string, format: date-time, description: "Holds the event back until then, 30 days ahead at most." }
        tags: { type: array, maxItems: 10, items: { $ref: "#/components/schemas/Tag" }, description: "Searches, filters and transforms see them. They are not in the body." }
    TenantEvent:
      allOf:
        - $ref: "#/components/schemas/NewEvent"
        - type: object
          required: [tenant]
          properties:
            tenant: { $ref: "#/components/schemas/TenantId" }
    MixedBatch:
      type: object
      required: [events]
      additionalProperties: false
      properties:
        events: { type: array, minItems: 1, maxItems: 1000, items: { $ref: "#/components/schemas/TenantEvent" } }
    Batch:
      type: object
      required: [events]
      additionalProperties: false
      properties:
        events: { type: array, minItems: 1, maxItems: 1000, items: { $ref: "#/components/schemas/NewEvent" } }
    Receipt:
      type: object
      required: [id, type, timestamp, deliveries]
      properties:
        id: { $ref: "#/components/schemas/Id" }
        type: { $ref: "#/components/schemas/TypeName" }
        timestamp: { type: string, format: date-time }
        tenant: { type: string, description: Present in a batch for many tenants. }
        deliveries: { type: integer, description: How many subscriptions want the event. }
    Receipts:
      type: object
      required: [data]
      properties:
        data: { type: array, items: { $ref: "#/components/schemas/Receipt" } }
    Envelope:
      type: object
      required: [id, tenant, type, timestamp, data]
      properties:
        id: { $ref: "#/components/schemas/Id" }
        tenant: { type: string }
        type: { $ref: "#/components/schemas/TypeName" }
        timestamp: { type: string, format: date-time, description: When the event happened. }
        data: { description: "As published, byte for byte." }
        test: { type: boolean, description: Present in a test event. }
    Envelopes:
      type: object
      description: The body of a batch. It has 1 MiB at most, unless it holds one event.
      required: [events]
      properties:
        events: { type: array, items: { $ref: "#/components/schemas/Envelope" } }
    Notice:
      description: One of pombo's own events, which the subscriptions of the tenant _pombo get.
      allOf:
        - $ref: "#/components/schemas/Envelope"
        - type: object
          properties:
            type:
              type: string
              enum:
                - pombo.breaker.opened
                - pombo.breaker.closed
                - pombo.subscription.disabled
                - pombo.delivery.failed
                - pombo.certificate.expiring
                - pombo.storage.low
                - pombo.outbox.parked
                - pombo.audit.subscription.created
                - pombo.audit.subscription.updated
                - pombo.audit.subscription.deleted
            data: { $ref: "#/components/schemas/NoticeData" }
    NoticeData:
      type: object
      description: A notice has those of these fields that concern it.
      properties:
        tenant: { type: string }
        tenant_name: { type: string }
        subscription_id: { type: string }
        reason: { type: string }
        count: { type: integer, description: Deliveries that have failed since the last such notice. }
        last_status_code: { type: integer }
        expires_at: { type: string, format: date-time, description: Of the client certificate. }
        used_bytes: { type: integer }
        limit_bytes: { type: integer }
    Event:
      allOf:
        - $ref: "#/components/schemas/Envelope"
        - type: object
          required: [accepted_at]
          properties:
            accepted_at: { type: string, format: date-time }
            ordering_key: { type: string }
            deliver_at: { type: string, format: date-time }
            erased: { type: boolean, description: "Present once the event is erased, when its data is null." }
            tags: { type: array, items: { type: string } }
            subscriptions: { type: array, items: { $ref: "#/components/schemas/Fate" }, description: Absent in lists. }
    Fate:
      type: object
      description: What became of an event for one subscription.
      required: [subscription_id, delivery]
      properties:
        subscription_id: { $ref: "#/components/schemas/Id" }
        delivery: { oneOf: [{ $ref: "#/components/schemas/Delivery" }, { type: "null" }] }
        reason: { type: string, enum: [disabled, not_wanted, created_later], description: Why there is no delivery. }
    FeedPage:
      type: object
      required: [data, next_cursor]
      properties:
        data: { type: array, items: { $ref: "#/components/schemas/Envelope" } }
        next_cursor: { type: string, description: "Where to go on from. There always is one, even after an empty page." }

    SubscriptionSettings:
      type: object
      properties:
        url: { type: string, maxLength: 2048, description: "Where to POST. A user name and password in it move to auth." }
        paused: { type: [boolean, "null"] }
        description: { type: [string, "null"], description: 1 KiB at most. }
        metadata: { type: [object, "null"], additionalProperties: { type: string }, description: "Your own notes, 4 KiB at most." }
        body: { oneOf: [{ $ref: "#/components/schemas/Body" }, { type: "null" }], description: "The default is envelope." }
        event_types: { type: [array, "null"], maxItems: 500, items: { type: string }, description: "Names, in which * stands for any text, as in invoice.*. None means all." }
        filter: { type: [string, "null"], description: "A CEL expression over type, tags and data.", examples: [data.amount >= 1000] }
        headers: { type: [object, "null"], maxProperties: 20, additionalProperties: { type: string }, description: "Sent with each request. The values are encrypted, and never shown." }
        ordered: { type: [boolean, "null"], description: "Send events that share an ordering_key one at a time, in the order accepted." }
        max_in_flight: { type: [integer, "null"], minimum: 1, maximum: 256, description: The most requests at once. The default is 32. }
        rate_limit: { type: [number, "null"], minimum: 0, maximum: 1000000, description: The most attempts a second. The default is no limit. }
        timeout: { type: [string, "null"], description: "For one attempt; 60s at most. The default is the operator's, normally 15s." }
        retry_schedule: { type: [array, "null"], maxItems: 20, items: { $ref: "#/components/schemas/Duration" }, description: "The wait before each retry, each 1s to 24h. An empty list means no retries." }
        retry_statuses: { type: [array, "null"], items: { type: integer, minimum: 400, maximum: 499 }, description: "4xx statuses to retry instead of failing at once, other than 410." }
        success_statuses: { type: [array, "null"], items: { type: integer, minimum: 300, maximum: 399 }, description: 3xx statuses that mean delivered. They are still never followed. }
        transform: { type: [string, "null"], description: "A CEL expression whose value is the body, or the text of a chat message.", examples: ['{"cents": data.amount}'] }
        batch: { oneOf: [{ $ref: "#/components/schemas/Batching" }, { type: "null" }], description: "Sends several events in one request. It cannot go with a chat body." }
        signing: { type: [array, "null"], minItems: 1, maxItems: 5, items: { type: string }, description: "The names of signing profiles. The default is the operator's, normally pombo." }
        auth: { oneOf: [{ $ref: "#/components/schemas/Auth" }, { type: "null" }] }
        tls: { oneOf: [{ $ref: "#/components/schemas/TLS" }, { type: "null" }] }
        catch_up: { type: [boolean, "null"], description: "When the endpoint recovers, send once more what ran out of retries while it was down. The default is true unless it is ordered." }
    Body: { type: string, enum: [envelope, raw, cloudevents, slack, teams, discord], description: "raw is the data alone, and the last three are chat messages." }
    Batching:
      type: object
      required: [max_events]
      additionalProperties: false
      properties:
        max_events: { type: integer, minimum: 1, maximum: 1000 }
        max_wait: { $ref: "#/components/schemas/Duration", description: "How long an event may wait for others: 0s by default, 60s at most." }
    Auth:
      type: object
      description: How pombo logs in to the endpoint. Credentials are encrypted, and never shown.
      required: [type]
      additionalProperties: false
      properties:
        type: { type: string, enum: [basic, oauth2] }
        username: { type: string, description: For basic. }
        password: { type: string, description: For basic. }
        token_url: { type: string, description: "Required for oauth2, which uses the client credentials grant." }
        client_id: { type: string, description: Required for oauth2. }
        client_secret: { type: string, description: Required for oauth2. }
        scopes: { type: array, items: { type: string } }
        audience: { type: string }
    AuthSummary:
      type: object
      required: [type]
      properties:
        type: { type: string, enum: [basic, oauth2] }
        token_url: { type: string }
        scopes: { type: array, items: { type: string } }
        audience: { type: string }
    TLS:
      type: object
      description: Its texts are PEM. They are encrypted, and never shown.
      additionalProperties: false
      properties:
        cert: { type: string, description: "A client certificate, and any intermediates." }
        key: { type: string, description: Its private key. }
        ca: { type: string, description: Roots that are trusted for this subscription alone. }
        legacy: { type: boolean, description: Allows TLS 1.2 suites without forward secrecy. }
    TLSSummary:
      type: object
      required: [cert_expires_at, has_ca, legacy]
      properties:
        cert_expires_at: { type: [string, "null"], format: date-time, description: It is null without a client certificate. }
        has_ca: { type: boolean }
        legacy: { type: boolean }
    SubscriptionCheck:
      type: object
      required: [new, spare]
      properties:
        new: { type: boolean, description: It is false if the subscription exists with these settings. }
        spare: { type: integer, description: How many more subscriptions the tenant may have. }
    NewSubscription:
      allOf:
        - $ref: "#/components/schemas/SubscriptionSettings"
        - type: object
          required: [url]
          properties:
            url: { type: string, description: Where to POST. }
            id: { $ref: "#/components/schemas/Id", description: Makes the call safe to repeat. Generated when left out. }
            secret: { type: string, description: 16 to 256 bytes. Generated when left out. }
            weak_secret: { type: boolean, description: Lets an admin key bring a secret that is shorter than 16 bytes. }
    Subscription:
      type: object
      required: [id, tenant, url, description, metadata, body, event_types, filter, ordered, max_in_flight, timeout, retry_schedule, retry_statuses, success_statuses, transform, signing, catch_up, header_names, auth, tls, previous_secret_expires_at, status, paused, health, created_at, updated_at]
      properties:
        id: { $ref: "#/components/schemas/Id" }
        tenant: { type: string }
        url: { type: string }
        description: { type: string }
        metadata: { type: object, additionalProperties: { type: string } }
        body: { $ref: "#/components/schemas/Body" }
        event_types: { type: array, items: { type: string } }
        filter: { type: string }
        ordered: { type: boolean }
        max_in_flight: { type: integer }
        rate_limit: { type: number, description: Absent when there is no limit. }
        timeout: { $ref: "#/components/schemas/Duration" }
        retry_schedule: { type: array, items: { $ref: "#/components/schemas/Duration" } }
        retry_statuses: { type: array, items: { type: integer } }
        header_names: { type: array, items: { type: string } }
        success_statuses: { type: array, items: { type: integer } }
        transform: { type: string }
        batch: { $ref: "#/components/schemas/Batching", description: Absent unless it takes batches. }
        signing: { type: array, items: { type: string } }
        catch_up: { type: boolean }
        auth: { oneOf: [{ $ref: "#/components/schemas/AuthSummary" }, { type: "null" }] }
        tls: { oneOf: [{ $ref: "#/components/schemas/TLSSummary" }, { type: "null" }] }
        previous_secret_expires_at: { type: [string, "null"], format: date-time, description: It is null except during a rotation. }
        status: { type: string, enum: [active, paused, disabled] }
        paused: { type: boolean }
        disabled_reason: { type: string }
        health: { $ref: "#/components/schemas/Health" }
        created_at: { type: string, format: date-time }
        updated_at: { type: string, format: date-time }
    Health:
      type: object
      required: [state, last_failure, breaker, held_until, pending, in_flight, failing_since, filter_errors]
      properties:
        state: { type: string, enum: [new, healthy, failing, held, paused, disabled], description: "new means no attempt yet, and failing that the latest attempt failed." }
        last_failure: { oneOf: [{ $ref: "#/components/schemas/Failure" }, { type: "null" }] }
        breaker: { type: string, enum: [closed, open, half_open] }
        held_until: { type: [string, "null"], format: date-time, description: Nothing is sent before this time. }
        pending: { type: integer, description: Deliveries that have yet to finish. }
        in_flight: { type: integer }
        failing_since: { type: [string, "null"], format: date-time }
        filter_errors: { type: integer, description: "Events that the filter could not evaluate, and that were not sent." }
        last_filter_error: { type: string }
    Failure:
      type: object
      description: The latest attempt that did not succeed.
      required: [delivery_id, at, status_code, error]
      properties:
        delivery_id: { type: string }
        at: { type: string, format: date-time }
        status_code: { type: [integer, "null"] }
        error: { type: [string, "null"] }
    CreatedSubscription:
      allOf:
        - $ref: "#/components/schemas/Subscription"
        - $ref: "#/components/schemas/Secret"
    ResumedSubscription:
      allOf:
        - $ref: "#/components/schemas/Subscription"
        - type: object
          properties:
            replay_id: { type: string, description: Present if replay_since was given. }
    Secret:
      type: object
      required: [secret, standard_secret]
      properties:
        secret: { type: string, description: The key of X-Signature. }
        standard_secret: { type: string, description: The same in the form that Standard Webhooks and Svix libraries take. }
        public_key: { type: string, description: "With the ed25519 profile: the key that verifies, as whpk_ and base64." }
    Rotation:
      type: object
      additionalProperties: false
      properties:
        secret: { type: string, description: 16 to 256 bytes. Generated when left out. }
        weak_secret: { type: boolean, description: Lets an admin key bring a secret that is shorter than 16 bytes. }
        grace: { $ref: "#/components/schemas/Duration", description: "How long the old secret signs too: 24h by default, 30d at most. 0s ends all older secrets." }
    Resumption:
      type: object
      additionalProperties: false
      properties:
        replay_since: { type: string, format: date-time, description: "Also replays from this time, ahead of new events." }
    TestEvent:
      type: object
      additionalProperties: false
      properties:
        type: { $ref: "#/components/schemas/TypeName", description: "The sample's type. Its data is the catalogue's example, if there is one." }
    Trial:
      type: object
      description: Give event_id, or else type and data. A filter, transform or body stands in for the subscription's own.
      additionalProperties: false
      properties:
        event_id: { $ref: "#/components/schemas/Id" }
        type: { $ref: "#/components/schemas/TypeName" }
        data: { description: Any JSON value. }
        tags: { type: array, maxItems: 10, items: { $ref: "#/components/schemas/Tag" } }
        filter: { type: [string, "null"] }
        transform: { type: [string, "null"] }
        body: { oneOf: [{ $ref: "#/components/schemas/Body" }, { type: "null" }] }
    SentRequest:
      type: object
      required: [headers, body]
      properties:
        headers: { type: object, additionalProperties: { type: string }, description: The values of credentials are hidden. }
        body: { type: string }
    Preview:
      allOf:
        - $ref: "#/components/schemas/SentRequest"
        - type: object
          required: [matches]
          properties:
            matches: { type: boolean, description: Whether the event passes event_types and the filter. }

    SigningRecipe:
      type: object
      description: Templates may hold {id}, {tenant}, {type}, {timestamp} and {timestamp_ms}. The key is the whole secret.
      required: [algorithm, content, encoding, headers]
      additionalProperties: false
      properties:
        algorithm: { type: string, enum: [hmac-sha256, hmac-sha512, hmac-sha1] }
        content: { type: string, description: "A template of what is signed. It must hold {body}." }
        encoding: { type: string, enum: [hex, base64] }
        separator: { type: string, description: "Joins the signatures of a rotation. Without it, the oldest live secret alone signs." }
        headers: { type: object, additionalProperties: { type: string }, description: "A template for each header. One must hold {signature}." }
    SigningProfile:
      type: object
      description: It has the fields of its recipe, unless it is a built-in one that no recipe can describe.
      required: [name, built_in, open_to_replay, header_names]
      properties:
        name: { type: string }
        built_in: { type: boolean }
        open_to_replay: { type: boolean, description: "It signs no timestamp, so whoever captures a request can send it again." }
        header_names: { type: array, items: { type: string } }
        algorithm: { type: string }
        content: { type: string }
        encoding: { type: string }
        separator: { type: string }
        headers: { type: object, additionalProperties: { type: string } }

    DeliveryStatus: { type: string, enum: [pending, succeeded, failed, canceled] }
    Delivery:
      type: object
      required: [id, tenant, event_id, event_type, subscription_id, status, reason, attempt_count, next_attempt_at, accepted_at]
      properties:
        id: { type: string }
        tenant: { type: string }
        event_id: { $ref: "#/components/schemas/Id" }
        event_type: { $ref: "#/components/schemas/TypeName" }
        subscription_id: { $ref: "#/components/schemas/Id" }
        status: { $ref: "#/components/schemas/DeliveryStatus" }
        reason:
          type: [string, "null"]
          description: Why it waits, failed or was canceled. It is null once it has succeeded.
          enum: [sending, queued, scheduled, retry_scheduled, held, breaker_open, paused, rate_limited, ordering, batching, rejected, gone, address_refused, retries_exhausted, filter_failed, transform_failed, not_wanted, subscription_disabled, subscription_deleted, event_erased, canceled, null]
        explanation: { type: string, description: "The reason in plain words, with what to do." }
        error: { type: string, description: Why its filter or its transform failed. }
        attempt_count: { type: integer }
        next_attempt_at: { type: [string, "null"], format: date-time, description: No attempt is made before this time. }
        accepted_at: { type: string, format: date-time }
        last_status_code: { type: integer }
        attempts: { type: array, items: { $ref: "#/components/schemas/Attempt" }, description: Oldest first. Absent in lists. }
        body: { type: string, description: "What its last attempt sent, or of a batch its own part. Absent in lists, and once the event is erased." }
    Attempt:
      type: object
      required: [number, url, started_at, duration_ms, status_code, error, location, response_body]
      properties:
        number: { type: integer }
        url: { type: [string, "null"], description: Where it went. It is null if the version that made it kept no URL. }
        batch_size: { type: integer, description: "How many events shared the request, if the subscription takes batches." }
        started_at: { type: string, format: date-time }
        duration_ms: { type: integer }
        status_code: { type: [integer, "null"], description: It is null if no reply came. }
        error: { type: [string, "null"], description: Why no reply came. }
        location: { type: [string, "null"], description: Where a redirect pointed. }
        response_body: { type: [string, "null"], description: "The first 4 KiB, for tests and for attempts that did not succeed." }
        request: { $ref: "#/components/schemas/SentRequest", description: Present for a test. }
    ReplayRange:
      type: object
      required: [since]
      additionalProperties: false
      properties:
        since: { type: string, format: date-time, description: "Events that were accepted, fell due or failed at or after this time. It may not be in the future." }
        until: { type: string, format: date-time, description: "The end of the range, which is not part of it. By default, now." }
        include_succeeded: { type: boolean, description: Also send again what has succeeded. }
        only: { type: string, enum: [failed], description: Leaves out the events that have no delivery. It cannot go with include_succeeded. }
        dry_run: { type: boolean, description: Only counts what would be queued. }
    Replay:
      type: object
      required: [id, tenant, subscription_id, status, since, scanned, queued, succeeded, failed, pending]
      properties:
        id: { type: string }
        tenant: { type: string }
        subscription_id: { $ref: "#/components/schemas/Id" }
        status: { type: string, enum: [running, completed, stopped], description: "completed means that all is queued, and stopped that the subscription was disabled or deleted." }
        scanned: { type: integer, description: Events looked at. }
        queued: { type: integer, description: Deliveries queued. }
        since: { type: [string, "null"], format: date-time, description: It is null if the version that started it kept no range. }
        until: { type: string, format: date-time }
        only: { type: string, enum: [failed] }
        succeeded: { type: integer, description: Of the deliveries queued. }
        failed: { type: integer, description: Of the deliveries queued. One that was canceled counts too. }
        pending: { type: integer, description: Of the deliveries queued. }
    ReplayCount:
      type: object
      required: [queued]
      properties:
        queued: { type: integer, description: Deliveries that the replay would queue. }
        skipped: { type: array, items: { $ref: "#/components/schemas/SkippedSubscription" }, description: Present for all tenants. }
    StartedReplays:
      type: object
      required: [data, skipped]
      properties:
        data: { type: array, items: { $ref: "#/components/schemas/Replay" } }
        skipped: { type: array, items: { $ref: "#/components/schemas/SkippedSubscription" } }
    SkippedSubscription:
      type: object
      description: A subscription that could not take a replay, such as a disabled one.
      required: [tenant, subscription_id, detail]
      properties:
        tenant: { type: string }
        subscription_id: { type: string }
        detail: { type: string, description: "Why, and what to do." }

    Tenant:
      type: object
      required: [id, name, emails, unconfirmed_emails, metadata, created_at, subscriptions, paused, disabled, failing, open_breakers, healthy, pending, backlog_bytes, events_accepted, erasing]
      properties:
        id: { type: string }
        name: { type: string }
        emails: { type: array, items: { type: string } }
        unconfirmed_emails: { type: array, items: { type: string }, description: "Added by a token, and not yet confirmed by their owners." }
        metadata: { type: object, additionalProperties: { type: string }, description: It is empty for a token. }
        created_at: { type: [string, "null"], format: date-time, description: It is null while the tenant is unused. }
        subscriptions: { type: integer }
        paused: { type: integer }
        disabled: { type: integer }
        failing: { type: integer, description: Subscriptions that are failing or held. }
        open_breakers: { type: integer }
        healthy: { type: boolean, description: "No subscription is failing, held or disabled." }
        pending: { type: integer, description: Deliveries that have yet to finish. }
        backlog_bytes: { type: integer, description: What counts against the tenant's quota. }
        events_accepted: { type: integer }
        erasing: { type: boolean }
    TenantChange:
      type: object
      additionalProperties: false
      properties:
        name: { type: [string, "null"], description: One line of 200 bytes at most. }
        emails: { type: [array, "null"], maxItems: 10, items: { type: string }, description: Where mail about failing endpoints goes. }
        metadata: { type: [object, "null"], additionalProperties: { type: string }, description: "Your own notes, 4 KiB at most. No token sees them." }
    Usage:
      type: object
      required: [date, tenant, events, attempts, succeeded, failed]
      properties:
        date: { type: string, format: date }
        tenant: { type: string }
        events: { type: integer }
        attempts: { type: integer }
        succeeded: { type: integer, description: Deliveries. }
        failed: { type: integer, description: Deliveries. }
    AuditEntry:
      type: object
      required: [id, at, actor, action, tenant, subject, changes]
      properties:
        id: { type: string }
        at: { type: string, format: date-time }
        actor: { $ref: "#/components/schemas/Actor" }
        action: { type: string, examples: [subscription.updated, secret.revealed] }
        tenant: { type: [string, "null"] }
        subject: { type: string, description: The id or name of what was changed. }
        changes: { type: object, additionalProperties: { $ref: "#/components/schemas/FieldChange" }, description: By field. It is emptied when the tenant is erased. }
    Actor:
      type: object
      required: [role]
      properties:
        role: { type: string, description: "A key's role; tenant for a token; recipient for whoever confirms an address; or system." }
        id: { type: string, description: Of the key or token. Absent for the first admin key. }
        name: { type: string, description: "A key's name, or a token's actor." }
    FieldChange:
      type: object
      description: Both values are left out for a secret.
      properties:
        from: { description: The value before. }
        to: { description: The value after. }

    NewToken:
      type: object
      additionalProperties: false
      properties:
        expires_in: { $ref: "#/components/schemas/Duration", description: 1h by default; 1s to 365d. }
        actor: { type: string, description: "Who the person is, for the audit trail. One line of 200 bytes at most." }
        read_only: { type: boolean, description: "It changes nothing, and reveals no secret." }
        return_url: { type: string, description: "Where the portal leads back to, and where it gets a new link." }
    Token:
      type: object
      required: [id, tenant, created_at, expires_at]
      properties:
        id: { type: string }
        tenant: { type: string }
        created_at: { type: string, format: date-time }
        expires_at: { type: string, format: date-time }
        actor: { type: string }
        read_only: { type: boolean }
        return_url: { type: string }
    CreatedToken:
      allOf:
        - $ref: "#/components/schemas/Token"
        - type: object
          required: [token, portal_url]
          properties:
            token: { type: string }
            portal_url: { type: string, description: "Opens the tenant's portal, signed in." }
    Role:
      type: string
      enum: [admin, publisher, viewer, support, portal]
      description: |
        A publisher only publishes. A viewer reads, but not secrets, keys or tokens. support is a viewer that may
        replay, cancel, test, pause and resume. portal only makes tenant tokens.
    NewKey:
      type: object
      required: [name, role]
      additionalProperties: false
      properties:
        name: { type: string, description: What the key is for. }
        role: { $ref: "#/components/schemas/Role" }
    Key:
      type: object
      required: [id, name, role, created_at]
      properties:
        id: { type: string }
        name: { type: string }
        role: { $ref: "#/components/schemas/Role" }
        created_at: { type: string, format: date-time }
    CreatedKey:
      allOf:
        - $ref: "#/components/schemas/Key"
        - type: object
          required: [key]
          properties:
            key: { type: string }

    EventTypeEntry:
      type: object
      properties:
        description: { type: string }
        schema: { description: A JSON Schema that the data of every event of this type must fit. }
        example: { description: "Sample data, which test events carry." }
    EventType:
      allOf:
        - $ref: "#/components/schemas/EventTypeEntry"
        - type: object
          required: [name, created_at, updated_at]
          properties:
            name: { $ref: "#/components/schemas/TypeName" }
            created_at: { type: string, format: date-time }
            updated_at: { type: string, format: date-time }

    EventPage:
      type: object
      required: [data, next_cursor]
      properties:
        data: { type: array, items: { $ref: "#/components/schemas/Event" } }
        next_cursor: { $ref: "#/components/schemas/NextCursor" }
    SubscriptionPage:
      type: object
      required: [data, next_cursor]
      properties:
        data: { type: array, items: { $ref: "#/components/schemas/Subscription" } }
        next_cursor: { $ref: "#/components/schemas/NextCursor" }
    DeliveryPage:
      type: object
      required: [data, next_cursor]
      properties:
        data: { type: array, items: { $ref: "#/components/schemas/Delivery" } }
        next_cursor: { $ref: "#/components/schemas/NextCursor" }
    TenantPage:
      type: object
      required: [data, next_cursor]
      properties:
        data: { type: array, items: { $ref: "#/components/schemas/Tenant" } }
        next_cursor: { $ref: "#/components/schemas/NextCursor" }
    TokenPage:
      type: object
      required: [data, next_cursor]
      properties:
        data: { type: array, items: { $ref: "#/components/schemas/Token" } }
        next_cursor: { $ref: "#/components/schemas/NextCursor" }
    KeyPage:
      type: object
      required: [data, next_cursor]
      properties:
        data: { type: array, items: { $ref: "#/components/schemas/Key" } }
        next_cursor: { $ref: "#/components/schemas/NextCursor" }
    ReplayPage:
      type: object
      required: [data, next_cursor]
      properties:
        data: { type: array, items: { $ref: "#/components/schemas/Replay" } }
        next_cursor: { $ref: "#/components/schemas/NextCursor" }
    UsagePage:
      type: object
      required: [data, next_cursor]
      properties:
        data: { type: array, items: { $ref: "#/components/schemas/Usage" } }
        next_cursor: { $ref: "#/components/schemas/NextCursor" }
    AuditPage:
      type: object
      required: [data, next_cursor]
      properties:
        data: { type: array, items: { $ref: "#/components/schemas/AuditEntry" } }
        next_cursor: { $ref: "#/components/schemas/NextCursor" }
    SigningProfilePage:
      type: object
      required: [data, next_cursor]
      properties:
        data: { type: array, items: { $ref: "#/components/schemas/SigningProfile" } }
        next_cursor: { $ref: "#/components/schemas/NextCursor" }
    EventTypePage:
      type: object
      required: [data, next_cursor]
      properties:
        data: { type: array, items: { $ref: "#/components/schemas/EventType" } }
        next_cursor: { $ref: "#/components/schemas/NextCursor" }

    Ok:
      type: object
      required: [status]
      properties:
        status: { type: string, enum: [ok] }
    Problem:
      type: object
      required: [type, title, status, detail]
      properties:
        type: { type: string }
        title: { type: string, description: The status in words. }
        status: { type: integer }
        detail: { type: string, description: Names the field and the remedy. }
        errors: { type: array, items: { type: string }, description: "For a batch with several bad events: the detail of each." }
