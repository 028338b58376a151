import contextlib
import inspect
import logging
import threading
import uuid
from collections.abc import Callable, Iterator
from datetime import timedelta
from typing import Any

from ._store import DEFAULT_RETENTION, StoreOutcome, Work

log = logging.getLogger("pombo")

# A key holds its owner while the event is being handled, and this value afterwards.
FINISHED = "finished"
# How long an event waits after its process has died. A live process renews its lease.
LEASE_SECONDS = 30

CLAIM = """
    local owner = redis.call('GET', KEYS[1]) or ARGV[1]
    if owner == ARGV[1] then redis.call('SET', KEYS[1], owner, 'EX', ARGV[2]) end
    return owner"""
RELEASE = "if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('DEL', KEYS[1]) end"


class RedisStore:
    """A store that processes share, on a redis.Redis. An id that Redis evicts or loses lets a duplicate through."""

    def __init__(
        self, client: Any, *, prefix: str = "pombo:received:", retention: timedelta = DEFAULT_RETENTION
    ) -> None:
        if inspect.iscoroutinefunction(client.execute_command):
            raise TypeError("client: must be a redis.Redis, not one from redis.asyncio; a store runs in a thread")
        self._client, self._prefix, self._retention = client, prefix, retention

    def once(self, key: str, work: Work) -> StoreOutcome:
        key, owner = self._prefix + key, uuid.uuid4().hex

        def claim() -> str:
            holder = self._client.eval(CLAIM, 1, key, owner, LEASE_SECONDS)
            return holder.decode() if isinstance(holder, bytes) else str(holder)

        if (holder := claim()) != owner:
            return "duplicate" if holder == FINISHED else "in_progress"
        try:
            with renewing(claim):
                work(None)
        except BaseException:
            try_to(lambda: self._client.eval(RELEASE, 1, key, owner))
            raise
        # If the id cannot be marked, a duplicate is possible. Asking for a retry would make one certain.
        try_to(lambda: self._client.set(key, FINISHED, px=self._retention))
        return "handled"


@contextlib.contextmanager
def renewing(renew: Callable[[], object]) -> Iterator[None]:
    done = threading.Event()

    def keep_renewing() -> None:
        while not done.wait(LEASE_SECONDS / 3):
            try_to(renew)

    thread = threading.Thread(target=keep_renewing, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def try_to(update: Callable[[], object]) -> None:
    try:
        update()
    except Exception:
        log.warning("could not update a webhook's id in Redis", exc_info=True)
