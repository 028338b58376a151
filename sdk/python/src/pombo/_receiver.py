import asyncio
import dataclasses
import inspect
import logging
from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple
from urllib.parse import quote

from ._events import Event, MalformedEvent
from ._signatures import SignatureError
from ._store import MemoryStore, Store
from ._verifier import Headers, Verifier

log = logging.getLogger("pombo")

Handler = Callable[[Event], object]
# Calls a handler in the way that a framework needs, and returns once it has finished.
Runner = Callable[[Handler, Event], None]

# pombo retries 500 and 503. No reply has Retry-After, which would hold the whole subscription for one event.
STATUSES = {
    "handled": 200,
    "duplicate": 200,
    "malformed": 400,
    "refused": 401,
    "too_large": 413,
    "failed": 500,
    "in_progress": 503,
    "unavailable": 503,
}


class Reply(NamedTuple):
    """What to answer a request with, as plain text."""

    status: int
    text: str


def reply(outcome: str, detail: object = None) -> Reply:
    return Reply(STATUSES[outcome], f"{outcome}: {detail}" if detail else outcome)


async def wait_for(result: Awaitable[object]) -> None:
    await result


def run_to_end(handle: Handler, event: Event) -> None:
    # An async handler that was never awaited would count as a success.
    if inspect.isawaitable(result := handle(event)):
        asyncio.run(wait_for(result))


class Receiver:
    """Calls handle for each authentic event until one call succeeds, and answers 2xx only after that.

    handle may be async. If it raises, the event is tried again. By default, ids are remembered in
    this process's memory.
    """

    def __init__(
        self, verifier: Verifier, handle: Handler, *, store: Store | None = None, max_body_bytes: int = 2 << 20
    ) -> None:
        self._verifier, self._handle = verifier, handle
        self._store = MemoryStore() if store is None else store
        self.max_body_bytes = max_body_bytes

    def receive(self, headers: Headers, body: bytes, run: Runner = run_to_end) -> Reply:
        """Verifies, deduplicates and handles a POST. It blocks until the handler has finished."""
        if len(body) > self.max_body_bytes:
            return reply("too_large")
        try:
            events = self._verifier.verify(headers, body)
        except SignatureError as error:
            return reply("refused", error)
        except MalformedEvent as error:
            return reply("malformed", error)

        answer = "duplicate"
        for event in events:
            outcome = self._process(event, run)
            # Later events wait for the retry, since they may depend on this one.
            if STATUSES[outcome] >= 500:
                return reply(outcome)
            # A malformed event stops no other, but the sender must hear of it.
            if answer != "malformed":
                answer = outcome
        return reply(answer)

    def _process(self, event: Event, run: Runner) -> str:
        failure = "unavailable"

        def work(tx: Any) -> None:
            nonlocal failure
            try:
                run(self._handle, dataclasses.replace(event, tx=tx))
            except Exception as error:
                failure = "malformed" if isinstance(error, MalformedEvent) else "failed"
                raise

        try:
            return self._store.once(f"{quote(event.tenant, safe='')}/{quote(event.id, safe='')}", work)
        except Exception:
            log.exception("webhook %s was not handled", event.id)
            return failure


def read_body(read: Callable[[int], bytes], limit: int) -> bytes:
    """Reads a stream to its end, or to one byte past the limit."""
    body = bytearray()
    while len(body) <= limit and (chunk := read(limit + 1 - len(body))):
        body += chunk
    return bytes(body)
