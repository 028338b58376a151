// Subscribes, publishes and replays, with types generated from the OpenAPI document.
// Usage: node tour.mjs POMBO_URL API_KEY RECEIVER_URL, where the receiver refuses its first request.
import assert from "node:assert/strict";
import { setTimeout } from "node:timers/promises";
import createClient from "openapi-fetch";
import type { components, paths } from "./pombo.mjs";

const [baseUrl, key, url] = process.argv.slice(2);
const pombo = createClient<paths>({ baseUrl, headers: { Authorization: `Bearer ${key}` } });
const tenant = "acme";

async function ok<T>(call: Promise<{ data?: T; error?: components["schemas"]["Problem"] }>): Promise<T> {
  const { data, error } = await call;
  assert.ok(data, error?.detail);
  return data;
}

async function awaitDelivery(event_id: string, status: components["schemas"]["DeliveryStatus"]) {
  for (const deadline = Date.now() + 60_000; Date.now() < deadline; await setTimeout(20)) {
    const page = await ok(pombo.GET("/v1/tenants/{tenant}/deliveries", { params: { path: { tenant }, query: { event_id, status } } }));
    if (page.data.length > 0) return page.data[0];
  }
  assert.fail(`the delivery never became ${status}`);
}

const params = { path: { tenant } };
const subscription = await ok(pombo.POST("/v1/tenants/{tenant}/subscriptions", { params, body: { url, event_types: ["invoice.*"] } }));
assert.ok("secret" in subscription && subscription.secret.startsWith("whsec_")); // a dry run has none

const event = await ok(pombo.POST("/v1/tenants/{tenant}/events", { params, body: { type: "invoice.paid", data: { amount: 4900 } } }));
assert.equal(event.deliveries, 1);
assert.equal((await awaitDelivery(event.id, "failed")).reason, "rejected");

const replay = await ok(
  pombo.POST("/v1/tenants/{tenant}/subscriptions/{id}/replay", {
    params: { path: { tenant, id: subscription.id } },
    body: { since: event.timestamp },
  }),
);
assert.ok("subscription_id" in replay);
assert.equal(replay.subscription_id, subscription.id);
assert.equal((await awaitDelivery(event.id, "succeeded")).attempt_count, 2);

// @ts-expect-error: the types know, as the service does, that a subscription needs a url.
const refused = await pombo.POST("/v1/tenants/{tenant}/subscriptions", { params, body: { ordered: true } });
assert.equal(refused.error?.status, 422);
