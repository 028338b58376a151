# Generated from pombo's OpenAPI document by scripts/sdk generate. Do not edit.
"""The shapes of the API's requests and answers."""

from typing import Any, Literal, NotRequired, TypedDict

NewEvent = TypedDict("NewEvent", {
    "type": "str",
    "data": "Any",
    "id": NotRequired["str"],
    "timestamp": NotRequired["str"],
    "ordering_key": NotRequired["str"],
    "deliver_at": NotRequired["str"],
})

Batch = TypedDict("Batch", {
    "events": "list[NewEvent]",
})

Receipt = TypedDict("Receipt", {
    "id": "str",
    "type": "str",
    "timestamp": "str",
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
})

Event = TypedDict("Event", {
    "id": "str",
    "tenant": "str",
    "type": "str",
    "timestamp": "str",
    "data": "Any",
    "accepted_at": "str",
    "ordering_key": NotRequired["str"],
    "deliver_at": NotRequired["str"],
    "erased": NotRequired["bool"],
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
    "body": NotRequired["Literal['envelope', 'raw', None]"],
    "event_types": NotRequired["list[str] | None"],
    "filter": NotRequired["str | None"],
    "headers": NotRequired["dict[str, str] | None"],
    "ordered": NotRequired["bool | None"],
    "max_in_flight": NotRequired["int | None"],
    "rate_limit": NotRequired["float | None"],
    "timeout": NotRequired["str | None"],
    "retry_schedule": NotRequired["list[str] | None"],
    "retry_statuses": NotRequired["list[int] | None"],
})

NewSubscription = TypedDict("NewSubscription", {
    "url": "str",
    "paused": NotRequired["bool | None"],
    "description": NotRequired["str | None"],
    "metadata": NotRequired["dict[str, str] | None"],
    "body": NotRequired["Literal['envelope', 'raw', None]"],
    "event_types": NotRequired["list[str] | None"],
    "filter": NotRequired["str | None"],
    "headers": NotRequired["dict[str, str] | None"],
    "ordered": NotRequired["bool | None"],
    "max_in_flight": NotRequired["int | None"],
    "rate_limit": NotRequired["float | None"],
    "timeout": NotRequired["str | None"],
    "retry_schedule": NotRequired["list[str] | None"],
    "retry_statuses": NotRequired["list[int] | None"],
    "id": NotRequired["str"],
    "secret": NotRequired["str"],
})

Subscription = TypedDict("Subscription", {
    "id": "str",
    "tenant": "str",
    "url": "str",
    "description": "str",
    "metadata": "dict[str, str]",
    "body": "Literal['envelope', 'raw']",
    "event_types": "list[str]",
    "filter": "str",
    "ordered": "bool",
    "max_in_flight": "int",
    "rate_limit": NotRequired["float"],
    "timeout": "str",
    "retry_schedule": "list[str]",
    "retry_statuses": "list[int]",
    "header_names": "list[str]",
    "status": "Literal['active', 'paused', 'disabled']",
    "paused": "bool",
    "disabled_reason": NotRequired["str"],
    "health": "Health",
    "created_at": "str",
    "updated_at": "str",
})

Health = TypedDict("Health", {
    "breaker": "Literal['closed', 'open', 'half_open']",
    "held_until": "str | None",
    "pending": "int",
    "in_flight": "int",
    "failing_since": "str | None",
    "filter_errors": "int",
    "last_filter_error": NotRequired["str"],
})

CreatedSubscription = TypedDict("CreatedSubscription", {
    "id": "str",
    "tenant": "str",
    "url": "str",
    "description": "str",
    "metadata": "dict[str, str]",
    "body": "Literal['envelope', 'raw']",
    "event_types": "list[str]",
    "filter": "str",
    "ordered": "bool",
    "max_in_flight": "int",
    "rate_limit": NotRequired["float"],
    "timeout": "str",
    "retry_schedule": "list[str]",
    "retry_statuses": "list[int]",
    "header_names": "list[str]",
    "status": "Literal['active', 'paused', 'disabled']",
    "paused": "bool",
    "disabled_reason": NotRequired["str"],
    "health": "Health",
    "created_at": "str",
    "updated_at": "str",
    "secret": "str",
    "standard_secret": "str",
})

ResumedSubscription = TypedDict("ResumedSubscription", {
    "id": "str",
    "tenant": "str",
    "url": "str",
    "description": "str",
    "metadata": "dict[str, str]",
    "body": "Literal['envelope', 'raw']",
    "event_types": "list[str]",
    "filter": "str",
    "ordered": "bool",
    "max_in_flight": "int",
    "rate_limit": NotRequired["float"],
    "timeout": "str",
    "retry_schedule": "list[str]",
    "retry_statuses": "list[int]",
    "header_names": "list[str]",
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
})

Rotation = TypedDict("Rotation", {
    "secret": NotRequired["str"],
    "grace": NotRequired["str"],
})

Resumption = TypedDict("Resumption", {
    "replay_since": NotRequired["str"],
})

TestEvent = TypedDict("TestEvent", {
    "type": NotRequired["str"],
})

Delivery = TypedDict("Delivery", {
    "id": "str",
    "event_id": "str",
    "event_type": "str",
    "subscription_id": "str",
    "status": "Literal['pending', 'succeeded', 'failed', 'canceled']",
    "reason": "Literal['sending', 'queued', 'scheduled', 'retry_scheduled', 'held', 'breaker_open', 'paused', 'rate_limited', 'ordering', 'rejected', 'gone', 'address_refused', 'retries_exhausted', 'subscription_disabled', 'subscription_deleted', 'event_erased', 'canceled', None]",
    "explanation": NotRequired["str"],
    "attempt_count": "int",
    "next_attempt_at": "str | None",
    "accepted_at": "str",
    "last_status_code": NotRequired["int"],
    "attempts": NotRequired["list[Attempt]"],
})

Attempt = TypedDict("Attempt", {
    "number": "int",
    "started_at": "str",
    "duration_ms": "int",
    "status_code": "int | None",
    "error": "str | None",
    "location": "str | None",
    "response_body": "str | None",
})

ReplayRange = TypedDict("ReplayRange", {
    "since": "str",
    "until": NotRequired["str"],
    "include_succeeded": NotRequired["bool"],
})

Replay = TypedDict("Replay", {
    "id": "str",
    "subscription_id": "str",
    "status": "Literal['running', 'completed', 'stopped']",
    "scanned": "int",
    "queued": "int",
})

Tenant = TypedDict("Tenant", {
    "id": "str",
    "created_at": "str | None",
    "subscriptions": "int",
    "paused": "int",
    "disabled": "int",
    "open_breakers": "int",
    "healthy": "bool",
    "pending": "int",
    "backlog_bytes": "int",
    "events_accepted": "int",
    "erasing": "bool",
})

NewToken = TypedDict("NewToken", {
    "expires_in": NotRequired["str"],
})

Token = TypedDict("Token", {
    "id": "str",
    "tenant": "str",
    "created_at": "str",
    "expires_at": "str",
})

CreatedToken = TypedDict("CreatedToken", {
    "id": "str",
    "tenant": "str",
    "created_at": "str",
    "expires_at": "str",
    "token": "str",
    "portal_url": "str",
})

NewKey = TypedDict("NewKey", {
    "name": "str",
    "role": "Literal['admin', 'publisher', 'viewer']",
})

Key = TypedDict("Key", {
    "id": "str",
    "name": "str",
    "role": "Literal['admin', 'publisher', 'viewer']",
    "created_at": "str",
})

CreatedKey = TypedDict("CreatedKey", {
    "id": "str",
    "name": "str",
    "role": "Literal['admin', 'publisher', 'viewer']",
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
})
