"""Publish events to pombo, and receive its webhooks.

The handlers for frameworks are in pombo.flask, pombo.fastapi and pombo.django.
"""

from ._client import Pombo
from ._events import Event, MalformedEvent
from ._new_event import NewEvent, RawJSON
from ._outbox import insert_into_outbox
from ._receiver import Receiver, Reply
from ._redis_store import RedisStore
from ._signatures import Profile, SignatureError
from ._sql_stores import PostgresStore, SQLiteStore
from ._store import MemoryStore, Store
from ._transport import PomboError
from ._verifier import Verifier

__all__ = [
    "Event",
    "MalformedEvent",
    "MemoryStore",
    "NewEvent",
    "Pombo",
    "PomboError",
    "PostgresStore",
    "Profile",
    "RawJSON",
    "Receiver",
    "RedisStore",
    "Reply",
    "SQLiteStore",
    "SignatureError",
    "Store",
    "Verifier",
    "insert_into_outbox",
]
