# Generated from pombo's OpenAPI document by scripts/sdk generate. Do not edit.
from collections.abc import Callable
from typing import Any, Literal, cast

from . import schema


class Operations:
    """Every call of the API, named after its operation id."""

    def __init__(self, call: Callable[..., Any]) -> None:
        self._call = call

    def list_events(self, tenant: str, *, type: str | None = None, tag: str | None = None, since: str | None = None, until: str | None = None, cursor: str | None = None, limit: int | None = None) -> schema.EventPage:
        """List events."""
        return cast("schema.EventPage", self._call("GET", "/v1/tenants/{tenant}/events", {"tenant": tenant}, {"type": type, "tag": tag, "since": since, "until": until, "cursor": cursor, "limit": limit}, {}, None))

    def publish_event(self, tenant: str, body: schema.NewEvent, *, idempotency_key: str | None = None) -> schema.Receipt:
        """Publish an event."""
        return cast("schema.Receipt", self._call("POST", "/v1/tenants/{tenant}/events", {"tenant": tenant}, {}, {"Idempotency-Key": idempotency_key}, body))

    def publish_batch(self, tenant: str, body: schema.Batch) -> schema.Receipts:
        """Publish a batch of events."""
        return cast("schema.Receipts", self._call("POST", "/v1/tenants/{tenant}/events/batch", {"tenant": tenant}, {}, {}, body))

    def search_events(self, *, id: str | None = None, tag: str | None = None, status: Literal['pending', 'succeeded', 'failed', 'canceled'] | None = None, cursor: str | None = None, limit: int | None = None) -> schema.EventPage:
        """Search all tenants' events."""
        return cast("schema.EventPage", self._call("GET", "/v1/events", {}, {"id": id, "tag": tag, "status": status, "cursor": cursor, "limit": limit}, {}, None))

    def publish_across_tenants(self, body: schema.MixedBatch) -> schema.Receipts:
        """Publish a batch of events for many tenants."""
        return cast("schema.Receipts", self._call("POST", "/v1/events", {}, {}, {}, body))

    def get_event(self, tenant: str, id: str) -> schema.Event:
        """Get an event."""
        return cast("schema.Event", self._call("GET", "/v1/tenants/{tenant}/events/{id}", {"tenant": tenant, "id": id}, {}, {}, None))

    def erase_event(self, tenant: str, id: str) -> None:
        """Erase an event."""
        self._call("DELETE", "/v1/tenants/{tenant}/events/{id}", {"tenant": tenant, "id": id}, {}, {}, None)

    def read_feed(self, tenant: str, *, cursor: str | None = None, limit: int | None = None, type: str | None = None, subscription_id: str | None = None, wait: str | None = None) -> schema.FeedPage:
        """Read the feed."""
        return cast("schema.FeedPage", self._call("GET", "/v1/tenants/{tenant}/feed", {"tenant": tenant}, {"cursor": cursor, "limit": limit, "type": type, "subscription_id": subscription_id, "wait": wait}, {}, None))

    def list_subscriptions(self, tenant: str, *, cursor: str | None = None, limit: int | None = None) -> schema.SubscriptionPage:
        """List subscriptions."""
        return cast("schema.SubscriptionPage", self._call("GET", "/v1/tenants/{tenant}/subscriptions", {"tenant": tenant}, {"cursor": cursor, "limit": limit}, {}, None))

    def create_subscription(self, tenant: str, body: schema.NewSubscription, *, dry_run: Literal[True] | None = None) -> schema.CreatedSubscription | schema.CreatedSubscription | schema.SubscriptionCheck:
        """Create a subscription."""
        return cast("schema.CreatedSubscription | schema.CreatedSubscription | schema.SubscriptionCheck", self._call("POST", "/v1/tenants/{tenant}/subscriptions", {"tenant": tenant}, {"dry_run": dry_run}, {}, body))

    def get_subscription(self, tenant: str, id: str) -> schema.Subscription:
        """Get a subscription."""
        return cast("schema.Subscription", self._call("GET", "/v1/tenants/{tenant}/subscriptions/{id}", {"tenant": tenant, "id": id}, {}, {}, None))

    def update_subscription(self, tenant: str, id: str, body: schema.SubscriptionSettings, *, if_match: str | None = None) -> schema.Subscription:
        """Change a subscription."""
        return cast("schema.Subscription", self._call("PATCH", "/v1/tenants/{tenant}/subscriptions/{id}", {"tenant": tenant, "id": id}, {}, {"If-Match": if_match}, body))

    def delete_subscription(self, tenant: str, id: str) -> None:
        """Delete a subscription."""
        self._call("DELETE", "/v1/tenants/{tenant}/subscriptions/{id}", {"tenant": tenant, "id": id}, {}, {}, None)

    def get_secret(self, tenant: str, id: str) -> schema.Secret:
        """Reveal the signing secret."""
        return cast("schema.Secret", self._call("GET", "/v1/tenants/{tenant}/subscriptions/{id}/secret", {"tenant": tenant, "id": id}, {}, {}, None))

    def rotate_secret(self, tenant: str, id: str, body: schema.Rotation | None = None) -> schema.Secret:
        """Rotate the signing secret."""
        return cast("schema.Secret", self._call("POST", "/v1/tenants/{tenant}/subscriptions/{id}/secret/rotate", {"tenant": tenant, "id": id}, {}, {}, body))

    def pause_subscription(self, tenant: str, id: str) -> schema.Subscription:
        """Pause a subscription."""
        return cast("schema.Subscription", self._call("POST", "/v1/tenants/{tenant}/subscriptions/{id}/pause", {"tenant": tenant, "id": id}, {}, {}, None))

    def resume_subscription(self, tenant: str, id: str, body: schema.Resumption | None = None) -> schema.ResumedSubscription:
        """Resume a subscription."""
        return cast("schema.ResumedSubscription", self._call("POST", "/v1/tenants/{tenant}/subscriptions/{id}/resume", {"tenant": tenant, "id": id}, {}, {}, body))

    def test_subscription(self, tenant: str, id: str, body: schema.TestEvent | None = None) -> schema.Attempt:
        """Send a test event."""
        return cast("schema.Attempt", self._call("POST", "/v1/tenants/{tenant}/subscriptions/{id}/test", {"tenant": tenant, "id": id}, {}, {}, body))

    def preview_subscription(self, tenant: str, id: str, body: schema.Trial) -> schema.Preview:
        """Preview what a subscription would get."""
        return cast("schema.Preview", self._call("POST", "/v1/tenants/{tenant}/subscriptions/{id}/preview", {"tenant": tenant, "id": id}, {}, {}, body))

    def replay_range(self, tenant: str, id: str, body: schema.ReplayRange) -> schema.Replay | schema.ReplayCount:
        """Replay a range of events."""
        return cast("schema.Replay | schema.ReplayCount", self._call("POST", "/v1/tenants/{tenant}/subscriptions/{id}/replay", {"tenant": tenant, "id": id}, {}, {}, body))

    def replay_all_tenants(self, body: schema.ReplayRange) -> schema.StartedReplays | schema.ReplayCount:
        """Replay a range of events for all tenants."""
        return cast("schema.StartedReplays | schema.ReplayCount", self._call("POST", "/v1/replays", {}, {}, {}, body))

    def list_replays(self, tenant: str, *, cursor: str | None = None, limit: int | None = None) -> schema.ReplayPage:
        """List replays."""
        return cast("schema.ReplayPage", self._call("GET", "/v1/tenants/{tenant}/replays", {"tenant": tenant}, {"cursor": cursor, "limit": limit}, {}, None))

    def get_replay(self, tenant: str, id: str) -> schema.Replay:
        """Get a replay's progress."""
        return cast("schema.Replay", self._call("GET", "/v1/tenants/{tenant}/replays/{id}", {"tenant": tenant, "id": id}, {}, {}, None))

    def search_deliveries(self, *, id: str | None = None, tag: str | None = None, status: Literal['pending', 'succeeded', 'failed', 'canceled'] | None = None, cursor: str | None = None, limit: int | None = None) -> schema.DeliveryPage:
        """Search all tenants' deliveries."""
        return cast("schema.DeliveryPage", self._call("GET", "/v1/deliveries", {}, {"id": id, "tag": tag, "status": status, "cursor": cursor, "limit": limit}, {}, None))

    def list_deliveries(self, tenant: str, *, status: Literal['pending', 'succeeded', 'failed', 'canceled'] | None = None, subscription_id: str | None = None, event_id: str | None = None, event_type: str | None = None, ordering_key: str | None = None, tag: str | None = None, since: str | None = None, until: str | None = None, cursor: str | None = None, limit: int | None = None) -> schema.DeliveryPage:
        """List deliveries."""
        return cast("schema.DeliveryPage", self._call("GET", "/v1/tenants/{tenant}/deliveries", {"tenant": tenant}, {"status": status, "subscription_id": subscription_id, "event_id": event_id, "event_type": event_type, "ordering_key": ordering_key, "tag": tag, "since": since, "until": until, "cursor": cursor, "limit": limit}, {}, None))

    def get_delivery(self, tenant: str, id: str) -> schema.Delivery:
        """Get a delivery."""
        return cast("schema.Delivery", self._call("GET", "/v1/tenants/{tenant}/deliveries/{id}", {"tenant": tenant, "id": id}, {}, {}, None))

    def replay_delivery(self, tenant: str, id: str) -> schema.Delivery:
        """Replay a delivery."""
        return cast("schema.Delivery", self._call("POST", "/v1/tenants/{tenant}/deliveries/{id}/replay", {"tenant": tenant, "id": id}, {}, {}, None))

    def cancel_delivery(self, tenant: str, id: str) -> schema.Delivery:
        """Cancel a delivery."""
        return cast("schema.Delivery", self._call("POST", "/v1/tenants/{tenant}/deliveries/{id}/cancel", {"tenant": tenant, "id": id}, {}, {}, None))

    def list_tenants(self, *, search: str | None = None, cursor: str | None = None, limit: int | None = None) -> schema.TenantPage:
        """List tenants."""
        return cast("schema.TenantPage", self._call("GET", "/v1/tenants", {}, {"search": search, "cursor": cursor, "limit": limit}, {}, None))

    def get_tenant(self, tenant: str) -> schema.Tenant:
        """Get a tenant's counts and health."""
        return cast("schema.Tenant", self._call("GET", "/v1/tenants/{tenant}", {"tenant": tenant}, {}, {}, None))

    def update_tenant(self, tenant: str, body: schema.TenantChange) -> schema.Tenant:
        """Set a tenant's name, addresses and metadata."""
        return cast("schema.Tenant", self._call("PUT", "/v1/tenants/{tenant}", {"tenant": tenant}, {}, {}, body))

    def erase_tenant(self, tenant: str) -> schema.Tenant:
        """Erase a tenant."""
        return cast("schema.Tenant", self._call("DELETE", "/v1/tenants/{tenant}", {"tenant": tenant}, {}, {}, None))

    def list_tenant_usage(self, tenant: str, *, since: str | None = None, until: str | None = None, cursor: str | None = None, limit: int | None = None) -> schema.UsagePage:
        """List a tenant's usage."""
        return cast("schema.UsagePage", self._call("GET", "/v1/tenants/{tenant}/usage", {"tenant": tenant}, {"since": since, "until": until, "cursor": cursor, "limit": limit}, {}, None))

    def list_usage(self, *, since: str | None = None, until: str | None = None, cursor: str | None = None, limit: int | None = None) -> schema.UsagePage:
        """List all tenants' usage."""
        return cast("schema.UsagePage", self._call("GET", "/v1/usage", {}, {"since": since, "until": until, "cursor": cursor, "limit": limit}, {}, None))

    def list_tenant_audit(self, tenant: str, *, cursor: str | None = None, limit: int | None = None) -> schema.AuditPage:
        """List a tenant's audit trail."""
        return cast("schema.AuditPage", self._call("GET", "/v1/tenants/{tenant}/audit", {"tenant": tenant}, {"cursor": cursor, "limit": limit}, {}, None))

    def list_audit(self, *, cursor: str | None = None, limit: int | None = None) -> schema.AuditPage:
        """List the whole audit trail."""
        return cast("schema.AuditPage", self._call("GET", "/v1/audit", {}, {"cursor": cursor, "limit": limit}, {}, None))

    def list_tokens(self, tenant: str, *, cursor: str | None = None, limit: int | None = None) -> schema.TokenPage:
        """List a tenant's tokens."""
        return cast("schema.TokenPage", self._call("GET", "/v1/tenants/{tenant}/tokens", {"tenant": tenant}, {"cursor": cursor, "limit": limit}, {}, None))

    def create_token(self, tenant: str, body: schema.NewToken | None = None) -> schema.CreatedToken:
        """Create a tenant token and a portal link."""
        return cast("schema.CreatedToken", self._call("POST", "/v1/tenants/{tenant}/tokens", {"tenant": tenant}, {}, {}, body))

    def revoke_token(self, tenant: str, id: str) -> None:
        """Revoke a token."""
        self._call("DELETE", "/v1/tenants/{tenant}/tokens/{id}", {"tenant": tenant, "id": id}, {}, {}, None)

    def list_keys(self, *, cursor: str | None = None, limit: int | None = None) -> schema.KeyPage:
        """List API keys."""
        return cast("schema.KeyPage", self._call("GET", "/v1/keys", {}, {"cursor": cursor, "limit": limit}, {}, None))

    def create_key(self, body: schema.NewKey) -> schema.CreatedKey:
        """Create an API key."""
        return cast("schema.CreatedKey", self._call("POST", "/v1/keys", {}, {}, {}, body))

    def revoke_key(self, id: str) -> None:
        """Revoke an API key."""
        self._call("DELETE", "/v1/keys/{id}", {"id": id}, {}, {}, None)

    def list_signing_profiles(self) -> schema.SigningProfilePage:
        """List signing profiles."""
        return cast("schema.SigningProfilePage", self._call("GET", "/v1/signing-profiles", {}, {}, {}, None))

    def get_signing_profile(self, name: str) -> schema.SigningProfile:
        """Get a signing profile."""
        return cast("schema.SigningProfile", self._call("GET", "/v1/signing-profiles/{name}", {"name": name}, {}, {}, None))

    def put_signing_profile(self, name: str, body: schema.SigningRecipe) -> schema.SigningProfile:
        """Add or replace a signing profile."""
        return cast("schema.SigningProfile", self._call("PUT", "/v1/signing-profiles/{name}", {"name": name}, {}, {}, body))

    def delete_signing_profile(self, name: str) -> None:
        """Delete a signing profile."""
        self._call("DELETE", "/v1/signing-profiles/{name}", {"name": name}, {}, {}, None)

    def list_event_types(self, *, cursor: str | None = None, limit: int | None = None) -> schema.EventTypePage:
        """List event types."""
        return cast("schema.EventTypePage", self._call("GET", "/v1/event-types", {}, {"cursor": cursor, "limit": limit}, {}, None))

    def get_event_type(self, name: str) -> schema.EventType:
        """Get an event type."""
        return cast("schema.EventType", self._call("GET", "/v1/event-types/{name}", {"name": name}, {}, {}, None))

    def put_event_type(self, name: str, body: schema.EventTypeEntry, *, if_match: str | None = None) -> schema.EventType:
        """Add or replace an event type."""
        return cast("schema.EventType", self._call("PUT", "/v1/event-types/{name}", {"name": name}, {}, {"If-Match": if_match}, body))

    def delete_event_type(self, name: str) -> None:
        """Delete an event type."""
        self._call("DELETE", "/v1/event-types/{name}", {"name": name}, {}, {}, None)

    def check_health(self) -> schema.Ok:
        """Check that the process is alive."""
        return cast("schema.Ok", self._call("GET", "/healthz", {}, {}, {}, None))

    def check_readiness(self) -> schema.Ok:
        """Check that the service can take events."""
        return cast("schema.Ok", self._call("GET", "/readyz", {}, {}, {}, None))

    def get_metrics(self) -> str:
        """Get Prometheus metrics."""
        return cast("str", self._call("GET", "/metrics", {}, {}, {}, None))

    def get_open_api(self) -> str:
        """Get this document."""
        return cast("str", self._call("GET", "/openapi.yaml", {}, {}, {}, None))
