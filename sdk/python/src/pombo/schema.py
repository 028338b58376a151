# Generated from pombo's OpenAPI document by scripts/sdk generate. Do not edit.
"""The shapes of the API's requests and answers."""

from typing import Any, Literal, NotRequired, TypedDict

NewEvent = TypedDict("NewEvent", {
    "type": "str",
    "data": "Any",
    "id": NotRequired["str | int"],
    "timestamp": NotRequired["str"],
    "ordering_key": NotRequired["str"],
    "deliver_at": NotRequired["str"],
    "tags": NotRequired["list[str]"],
})

TenantEvent = TypedDict("TenantEvent", {
    "type": "str",
    "data": "Any",
    "id": NotRequired["str | int"],
    "timestamp": NotRequired["str"],
    "ordering_key": NotRequired["str"],
    "deliver_at": NotRequired["str"],
    "tags": NotRequired["list[str]"],
    "tenant": "str",
})

MixedBatch = TypedDict("MixedBatch", {
    "events": "list[TenantEvent]",
})

Batch = TypedDict("Batch", {
    "events": "list[NewEvent]",
})

Receipt = TypedDict("Receipt", {
    "id": "str",
    "type": "str",
    "timestamp": "str",
    "tenant": NotRequired["str"],
    "deliveries": "int",
})

Receipts = TypedDict("Receipts", {
    "data": "list[Receipt]",
})

Envelope = TypedDict("Envelope", {
    "id": "str",
    "tenant": "str",
    "type": "str",
    "timestamp": "str",
    "data": "Any",
    "test": NotRequired["bool"],
})

Envelopes = TypedDict("Envelopes", {
    "events": "list[Envelope]",
})

Notice = TypedDict("Notice", {
    "id": "str",
    "tenant": "str",
    "type": "Literal['pombo.breaker.opened', 'pombo.breaker.closed', 'pombo.subscription.disabled', 'pombo.delivery.failed', 'pombo.certificate.expiring', 'pombo.storage.low', 'pombo.outbox.parked', 'pombo.audit.subscription.created', 'pombo.audit.subscription.updated', 'pombo.audit.subscription.deleted']",
    "timestamp": "str",
    "data": "NoticeData",
    "test": NotRequired["bool"],
})

NoticeData = TypedDict("NoticeData", {
    "tenant": NotRequired["str"],
    "tenant_name": NotRequired["str"],
    "subscription_id": NotRequired["str"],
    "reason": NotRequired["str"],
    "count": NotRequired["int"],
    "last_status_code": NotRequired["int"],
    "expires_at": NotRequired["str"],
    "used_bytes": NotRequired["int"],
    "limit_bytes": NotRequired["int"],
})

Event = TypedDict("Event", {
    "id": "str",
    "tenant": "str",
    "type": "str",
    "timestamp": "str",
    "data": "Any",
    "test": NotRequired["bool"],
    "accepted_at": "str",
    "ordering_key": NotRequired["str"],
    "deliver_at": NotRequired["str"],
    "erased": NotRequired["bool"],
    "tags": NotRequired["list[str]"],
    "subscriptions": NotRequired["list[Fate]"],
})

Fate = TypedDict("Fate", {
    "subscription_id": "str",
    "delivery": "Delivery | None",
    "reason": NotRequired["Literal['disabled', 'not_wanted', 'created_later']"],
})

Delivery = TypedDict("Delivery", {
    "id": "str",
    "tenant": "str",
    "event_id": "str",
    "event_type": "str",
    "subscription_id": "str",
    "status": "Literal['pending', 'succeeded', 'failed', 'canceled']",
    "reason": "Literal['sending', 'queued', 'scheduled', 'retry_scheduled', 'held', 'breaker_open', 'paused', 'rate_limited', 'ordering', 'batching', 'rejected', 'gone', 'address_refused', 'retries_exhausted', 'filter_failed', 'transform_failed', 'not_wanted', 'subscription_disabled', 'subscription_deleted', 'event_erased', 'canceled', None]",
    "explanation": NotRequired["str"],
    "error": NotRequired["str"],
    "attempt_count": "int",
    "next_attempt_at": "str | None",
    "accepted_at": "str",
    "last_status_code": NotRequired["int"],
    "attempts": NotRequired["list[Attempt]"],
    "body": NotRequired["str"],
})

Attempt = TypedDict("Attempt", {
    "number": "int",
    "url": "str | None",
    "batch_size": NotRequired["int"],
    "started_at": "str",
    "duration_ms": "int",
    "status_code": "int | None",
    "error": "str | None",
    "location": "str | None",
    "response_body": "str | None",
    "request": NotRequired["SentRequest"],
})

SentRequest = TypedDict("SentRequest", {
    "headers": "dict[str, str]",
    "body": "str",
})

FeedPage = TypedDict("FeedPage", {
    "data": "list[Envelope]",
    "next_cursor": "str",
})

SubscriptionSettings = TypedDict("SubscriptionSettings", {
    "url": NotRequired["str"],
    "paused": NotRequired["bool | None"],
    "description": NotRequired["str | None"],
    "metadata": NotRequired["dict[str, str] | None"],
    "body": NotRequired["Literal['envelope', 'raw', 'cloudevents', 'slack', 'teams', 'discord'] | None"],
    "event_types": NotRequired["list[str] | None"],
    "filter": NotRequired["str | None"],
    "headers": NotRequired["dict[str, str] | None"],
    "ordered": NotRequired["bool | None"],
    "max_in_flight": NotRequired["int | None"],
    "rate_limit": NotRequired["float | None"],
    "timeout": NotRequired["str | None"],
    "retry_schedule": NotRequired["list[str] | None"],
    "retry_statuses": NotRequired["list[int] | None"],
    "success_statuses": NotRequired["list[int] | None"],
    "transform": NotRequired["str | None"],
    "batch": NotRequired["Batching | None"],
    "signing": NotRequired["list[str] | None"],
    "auth": NotRequired["Auth | None"],
    "tls": NotRequired["TLS | None"],
    "catch_up": NotRequired["bool | None"],
})

Batching = TypedDict("Batching", {
    "max_events": "int",
    "max_wait": NotRequired["str"],
})

Auth = TypedDict("Auth", {
    "type": "Literal['basic', 'oauth2']",
    "username": NotRequired["str"],
    "password": NotRequired["str"],
    "token_url": NotRequired["str"],
    "client_id": NotRequired["str"],
    "client_secret": NotRequired["str"],
    "scopes": NotRequired["list[str]"],
    "audience": NotRequired["str"],
})

TLS = TypedDict("TLS", {
    "cert": NotRequired["str"],
    "key": NotRequired["str"],
    "ca": NotRequired["str"],
    "legacy": NotRequired["bool"],
})

AuthSummary = TypedDict("AuthSummary", {
    "type": "Literal['basic', 'oauth2']",
    "token_url": NotRequired["str"],
    "scopes": NotRequired["list[str]"],
    "audience": NotRequired["str"],
})

TLSSummary = TypedDict("TLSSummary", {
    "cert_expires_at": "str | None",
    "has_ca": "bool",
    "legacy": "bool",
})

SubscriptionCheck = TypedDict("SubscriptionCheck", {
    "new": "bool",
    "spare": "int",
})

NewSubscription = TypedDict("NewSubscription", {
    "url": "str",
    "paused": NotRequired["bool | None"],
    "description": NotRequired["str | None"],
    "metadata": NotRequired["dict[str, str] | None"],
    "body": NotRequired["Literal['envelope', 'raw', 'cloudevents', 'slack', 'teams', 'discord'] | None"],
    "event_types": NotRequired["list[str] | None"],
    "filter": NotRequired["str | None"],
    "headers": NotRequired["dict[str, str] | None"],
    "ordered": NotRequired["bool | None"],
    "max_in_flight": NotRequired["int | None"],
    "rate_limit": NotRequired["float | None"],
    "timeout": NotRequired["str | None"],
    "retry_schedule": NotRequired["list[str] | None"],
    "retry_statuses": NotRequired["list[int] | None"],
    "success_statuses": NotRequired["list[int] | None"],
    "transform": NotRequired["str | None"],
    "batch": NotRequired["Batching | None"],
    "signing": NotRequired["list[str] | None"],
    "auth": NotRequired["Auth | None"],
    "tls": NotRequired["TLS | None"],
    "catch_up": NotRequired["bool | None"],
    "id": NotRequired["str"],
    "secret": NotRequired["str"],
    "weak_secret": NotRequired["bool"],
})

Subscription = TypedDict("Subscription", {
    "id": "str",
    "tenant": "str",
    "url": "str",
    "description": "str",
    "metadata": "dict[str, str]",
    "body": "Literal['envelope', 'raw', 'cloudevents', 'slack', 'teams', 'discord']",
    "event_types": "list[str]",
    "filter": "str",
    "ordered": "bool",
    "max_in_flight": "int",
    "rate_limit": NotRequired["float"],
    "timeout": "str",
    "retry_schedule": "list[str]",
    "retry_statuses": "list[int]",
    "header_names": "list[str]",
    "success_statuses": "list[int]",
    "transform": "str",
    "batch": NotRequired["Batching"],
    "signing": "list[str]",
    "catch_up": "bool",
    "auth": "AuthSummary | None",
    "tls": "TLSSummary | None",
    "previous_secret_expires_at": "str | None",
    "status": "Literal['active', 'paused', 'disabled']",
    "paused": "bool",
    "disabled_reason": NotRequired["str"],
    "health": "Health",
    "created_at": "str",
    "updated_at": "str",
})

Health = TypedDict("Health", {
    "state": "Literal['new', 'healthy', 'failing', 'held', 'paused', 'disabled']",
    "last_failure": "Failure | None",
    "breaker": "Literal['closed', 'open', 'half_open']",
    "held_until": "str | None",
    "pending": "int",
    "in_flight": "int",
    "failing_since": "str | None",
    "filter_errors": "int",
    "last_filter_error": NotRequired["str"],
})

Failure = TypedDict("Failure", {
    "delivery_id": "str",
    "at": "str",
    "status_code": "int | None",
    "error": "str | None",
})

CreatedSubscription = TypedDict("CreatedSubscription", {
    "id": "str",
    "tenant": "str",
    "url": "str",
    "description": "str",
    "metadata": "dict[str, str]",
    "body": "Literal['envelope', 'raw', 'cloudevents', 'slack', 'teams', 'discord']",
    "event_types": "list[str]",
    "filter": "str",
    "ordered": "bool",
    "max_in_flight": "int",
    "rate_limit": NotRequired["float"],
    "timeout": "str",
    "retry_schedule": "list[str]",
    "retry_statuses": "list[int]",
    "header_names": "list[str]",
    "success_statuses": "list[int]",
    "transform": "str",
    "batch": NotRequired["Batching"],
    "signing": "list[str]",
    "catch_up": "bool",
    "auth": "AuthSummary | None",
    "tls": "TLSSummary | None",
    "previous_secret_expires_at": "str | None",
    "status": "Literal['active', 'paused', 'disabled']",
    "paused": "bool",
    "disabled_reason": NotRequired["str"],
    "health": "Health",
    "created_at": "str",
    "updated_at": "str",
    "secret": "str",
    "standard_secret": "str",
    "public_key": NotRequired["str"],
})

ResumedSubscription = TypedDict("ResumedSubscription", {
    "id": "str",
    "tenant": "str",
    "url": "str",
    "description": "str",
    "metadata": "dict[str, str]",
    "body": "Literal['envelope', 'raw', 'cloudevents', 'slack', 'teams', 'discord']",
    "event_types": "list[str]",
    "filter": "str",
    "ordered": "bool",
    "max_in_flight": "int",
    "rate_limit": NotRequired["float"],
    "timeout": "str",
    "retry_schedule": "list[str]",
    "retry_statuses": "list[int]",
    "header_names": "list[str]",
    "success_statuses": "list[int]",
    "transform": "str",
    "batch": NotRequired["Batching"],
    "signing": "list[str]",
    "catch_up": "bool",
    "auth": "AuthSummary | None",
    "tls": "TLSSummary | None",
    "previous_secret_expires_at": "str | None",
    "status": "Literal['active', 'paused', 'disabled']",
    "paused": "bool",
    "disabled_reason": NotRequired["str"],
    "health": "Health",
    "created_at": "str",
    "updated_at": "str",
    "replay_id": NotRequired["str"],
})

Secret = TypedDict("Secret", {
    "secret": "str",
    "standard_secret": "str",
    "public_key": NotRequired["str"],
})

Rotation = TypedDict("Rotation", {
    "secret": NotRequired["str"],
    "weak_secret": NotRequired["bool"],
    "grace": NotRequired["str"],
})

Resumption = TypedDict("Resumption", {
    "replay_since": NotRequired["str"],
})

TestEvent = TypedDict("TestEvent", {
    "type": NotRequired["str"],
})

Trial = TypedDict("Trial", {
    "event_id": NotRequired["str"],
    "type": NotRequired["str"],
    "data": NotRequired["Any"],
    "tags": NotRequired["list[str]"],
    "filter": NotRequired["str | None"],
    "transform": NotRequired["str | None"],
    "body": NotRequired["Literal['envelope', 'raw', 'cloudevents', 'slack', 'teams', 'discord'] | None"],
})

Preview = TypedDict("Preview", {
    "headers": "dict[str, str]",
    "body": "str",
    "matches": "bool",
})

SigningRecipe = TypedDict("SigningRecipe", {
    "algorithm": "Literal['hmac-sha256', 'hmac-sha512', 'hmac-sha1']",
    "content": "str",
    "encoding": "Literal['hex', 'base64']",
    "separator": NotRequired["str"],
    "headers": "dict[str, str]",
})

SigningProfile = TypedDict("SigningProfile", {
    "name": "str",
    "built_in": "bool",
    "open_to_replay": "bool",
    "header_names": "list[str]",
    "algorithm": NotRequired["str"],
    "content": NotRequired["str"],
    "encoding": NotRequired["str"],
    "separator": NotRequired["str"],
    "headers": NotRequired["dict[str, str]"],
})

ReplayRange = TypedDict("ReplayRange", {
    "since": "str",
    "until": NotRequired["str"],
    "include_succeeded": NotRequired["bool"],
    "only": NotRequired["Literal['failed']"],
    "dry_run": NotRequired["bool"],
})

Replay = TypedDict("Replay", {
    "id": "str",
    "tenant": "str",
    "subscription_id": "str",
    "status": "Literal['running', 'completed', 'stopped']",
    "scanned": "int",
    "queued": "int",
    "since": "str | None",
    "until": NotRequired["str"],
    "only": NotRequired["Literal['failed']"],
    "succeeded": "int",
    "failed": "int",
    "pending": "int",
})

ReplayCount = TypedDict("ReplayCount", {
    "queued": "int",
    "skipped": NotRequired["list[SkippedSubscription]"],
})

SkippedSubscription = TypedDict("SkippedSubscription", {
    "tenant": "str",
    "subscription_id": "str",
    "detail": "str",
})

StartedReplays = TypedDict("StartedReplays", {
    "data": "list[Replay]",
    "skipped": "list[SkippedSubscription]",
})

Tenant = TypedDict("Tenant", {
    "id": "str",
    "name": "str",
    "emails": "list[str]",
    "unconfirmed_emails": "list[str]",
    "metadata": "dict[str, str]",
    "created_at": "str | None",
    "subscriptions": "int",
    "paused": "int",
    "disabled": "int",
    "failing": "int",
    "open_breakers": "int",
    "healthy": "bool",
    "pending": "int",
    "backlog_bytes": "int",
    "events_accepted": "int",
    "erasing": "bool",
})

TenantChange = TypedDict("TenantChange", {
    "name": NotRequired["str | None"],
    "emails": NotRequired["list[str] | None"],
    "metadata": NotRequired["dict[str, str] | None"],
})

Usage = TypedDict("Usage", {
    "date": "str",
    "tenant": "str",
    "events": "int",
    "attempts": "int",
    "succeeded": "int",
    "failed": "int",
})

AuditEntry = TypedDict("AuditEntry", {
    "id": "str",
    "at": "str",
    "actor": "Actor",
    "action": "str",
    "tenant": "str | None",
    "subject": "str",
    "changes": "dict[str, FieldChange]",
})

Actor = TypedDict("Actor", {
    "role": "str",
    "id": NotRequired["str"],
    "name": NotRequired["str"],
})

FieldChange = TypedDict("FieldChange", {
    "from": NotRequired["Any"],
    "to": NotRequired["Any"],
})

NewToken = TypedDict("NewToken", {
    "expires_in": NotRequired["str"],
    "actor": NotRequired["str"],
    "read_only": NotRequired["bool"],
    "return_url": NotRequired["str"],
})

Token = TypedDict("Token", {
    "id": "str",
    "tenant": "str",
    "created_at": "str",
    "expires_at": "str",
    "actor": NotRequired["str"],
    "read_only": NotRequired["bool"],
    "return_url": NotRequired["str"],
})

CreatedToken = TypedDict("CreatedToken", {
    "id": "str",
    "tenant": "str",
    "created_at": "str",
    "expires_at": "str",
    "actor": NotRequired["str"],
    "read_only": NotRequired["bool"],
    "return_url": NotRequired["str"],
    "token": "str",
    "portal_url": "str",
})

NewKey = TypedDict("NewKey", {
    "name": "str",
    "role": "Literal['admin', 'publisher', 'viewer', 'support', 'portal']",
})

Key = TypedDict("Key", {
    "id": "str",
    "name": "str",
    "role": "Literal['admin', 'publisher', 'viewer', 'support', 'portal']",
    "created_at": "str",
})

CreatedKey = TypedDict("CreatedKey", {
    "id": "str",
    "name": "str",
    "role": "Literal['admin', 'publisher', 'viewer', 'support', 'portal']",
    "created_at": "str",
    "key": "str",
})

EventTypeEntry = TypedDict("EventTypeEntry", {
    "description": NotRequired["str"],
    "schema": NotRequired["Any"],
    "example": NotRequired["Any"],
})

EventType = TypedDict("EventType", {
    "description": NotRequired["str"],
    "schema": NotRequired["Any"],
    "example": NotRequired["Any"],
    "name": "str",
    "created_at": "str",
    "updated_at": "str",
})

EventPage = TypedDict("EventPage", {
    "data": "list[Event]",
    "next_cursor": "str | None",
})

SubscriptionPage = TypedDict("SubscriptionPage", {
    "data": "list[Subscription]",
    "next_cursor": "str | None",
})

DeliveryPage = TypedDict("DeliveryPage", {
    "data": "list[Delivery]",
    "next_cursor": "str | None",
})

TenantPage = TypedDict("TenantPage", {
    "data": "list[Tenant]",
    "next_cursor": "str | None",
})

TokenPage = TypedDict("TokenPage", {
    "data": "list[Token]",
    "next_cursor": "str | None",
})

KeyPage = TypedDict("KeyPage", {
    "data": "list[Key]",
    "next_cursor": "str | None",
})

ReplayPage = TypedDict("ReplayPage", {
    "data": "list[Replay]",
    "next_cursor": "str | None",
})

UsagePage = TypedDict("UsagePage", {
    "data": "list[Usage]",
    "next_cursor": "str | None",
})

AuditPage = TypedDict("AuditPage", {
    "data": "list[AuditEntry]",
    "next_cursor": "str | None",
})

SigningProfilePage = TypedDict("SigningProfilePage", {
    "data": "list[SigningProfile]",
    "next_cursor": "str | None",
})

EventTypePage = TypedDict("EventTypePage", {
    "data": "list[EventType]",
    "next_cursor": "str | None",
})

Ok = TypedDict("Ok", {
    "status": "Literal['ok']",
})

Problem = TypedDict("Problem", {
    "type": "str",
    "title": "str",
    "status": "int",
    "detail": "str",
    "errors": NotRequired["list[str]"],
})
