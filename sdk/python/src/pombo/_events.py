import json
import re
from dataclasses import dataclass, field
from typing import Any

NOT_AN_ENVELOPE = "the body is not pombo's envelope; for a subscription that sends another body, set raw"


@dataclass(frozen=True, kw_only=True)
class Event:
    """A webhook that has been verified."""

    id: str
    """Unique for its tenant."""
    tenant: str
    type: str = ""
    """Empty for a raw body."""
    timestamp: str = ""
    """When it happened, in RFC 3339. Empty for a raw body."""
    data: Any
    test: bool = False
    """pombo sent it as a test, so its data is only a sample."""
    body: bytes = field(repr=False)
    """The whole request's body, byte for byte. The events of a batch share it."""
    tx: Any = field(default=None, repr=False)
    """With a SQL store, the connection whose transaction also records the id."""


class MalformedEvent(Exception):
    """An authentic event that no retry can mend. A handler may raise it to answer 400."""


def parse_body(body: bytes) -> Any:
    try:
        return json.loads(body)
    except (ValueError, RecursionError):
        raise MalformedEvent("the body is not JSON") from None


def read_envelopes(body: bytes, signed_id: str | None) -> list[Event]:
    """Reads an envelope, or a batch of them.

    It goes only by the body and the id that is signed, if one is. The Webhook-Batch header is not
    signed, so anyone on the way could add it or strip it.
    """
    parsed = parse_body(body)
    envelopes = parsed.get("events") if isinstance(parsed, dict) and len(parsed) == 1 else None
    if isinstance(envelopes, list) and envelopes and (signed_id is None or signed_id.startswith("batch_")):
        return [read_envelope(envelope, body) for envelope in envelopes]
    event = read_envelope(parsed, body)
    if signed_id not in (None, event.id):
        raise MalformedEvent(NOT_AN_ENVELOPE)
    return [event]


def read_envelope(envelope: Any, body: bytes) -> Event:
    names = ("id", "tenant", "type", "timestamp")
    if not isinstance(envelope, dict) or "data" not in envelope or not all(is_name(envelope.get(n)) for n in names):
        raise MalformedEvent(NOT_AN_ENVELOPE)
    test = envelope.get("test") is True
    return Event(**{name: envelope[name] for name in names}, data=envelope["data"], test=test, body=body)


def is_name(value: object) -> bool:
    """Reports whether a value is safe in a log line and as part of a store's key."""
    return isinstance(value, str) and re.fullmatch(r"[ -~]{1,256}", value) is not None
