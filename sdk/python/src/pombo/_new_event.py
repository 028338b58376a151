import json
import secrets
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any


@dataclass(frozen=True)
class RawJSON:
    """An event's whole data as JSON text, which receivers get byte for byte."""

    text: str

    def __post_init__(self) -> None:
        json.loads(self.text)  # or it could add fields to the request around it


def new_event_id() -> str:
    # Later ids sort later, so they are added at one end of the database's index.
    return f"evt_{time.time_ns() // 1_000_000:011x}{secrets.token_hex(12)}"


@dataclass(frozen=True)
class NewEvent:
    """An event to publish. It has its id from the start, so it is safe to publish again after any error."""

    type: str
    data: Any
    """Anything that json.dumps takes, or a RawJSON."""
    id: str = field(default_factory=new_event_id, kw_only=True)
    """Publishing an id again sends nothing more. One derived from your own records also makes a restart safe."""
    timestamp: datetime | None = field(default=None, kw_only=True)
    """When it happened; by default, when it is accepted."""
    ordering_key: str | None = field(default=None, kw_only=True)
    """An ordered subscription gets the events of one key in order."""
    tags: Sequence[str] | None = field(default=None, kw_only=True)
    deliver_at: datetime | None = field(default=None, kw_only=True)
    """Holds the event back until then."""

    def __post_init__(self) -> None:
        if self.id in (None, ""):
            raise ValueError("id: is empty; leave it out to have one generated")
        if isinstance(self.tags, str):
            raise TypeError("tags: must be a list of strings, not one string")
        for name, moment in (("timestamp", self.timestamp), ("deliver_at", self.deliver_at)):
            if moment is not None and moment.utcoffset() is None:
                raise ValueError(f"{name}: has no time zone; give it one, such as datetime.UTC")


def to_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"))


def encode_data(data: Any) -> str:
    return data.text if isinstance(data, RawJSON) else to_json(data)


def fields_of(event: NewEvent) -> dict[str, Any]:
    """Returns the fields that are set, other than the data."""
    fields = vars(event) | {"data": None, "tags": list(event.tags) if event.tags else None}
    return {name: value for name, value in fields.items() if value is not None}


def encode_event(event: NewEvent, **more: str) -> str:
    fields = {name: v.isoformat() if isinstance(v, datetime) else v for name, v in fields_of(event).items()}
    return f'{to_json(fields | more)[:-1]},"data":{encode_data(event.data)}}}'
