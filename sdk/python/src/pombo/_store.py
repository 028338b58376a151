import threading
from collections import OrderedDict
from collections.abc import Callable
from datetime import timedelta
from typing import Any, Literal, Protocol

StoreOutcome = Literal["handled", "duplicate", "in_progress"]
Work = Callable[[Any], None]

# How long Redis and SQL remember an id: well past the week in which pombo can replay.
DEFAULT_RETENTION = timedelta(days=30)


class Store(Protocol):
    """Remembers which events are finished. It is called from many threads at once."""

    def once(self, key: str, work: Work) -> StoreOutcome:
        """Calls work unless the key is finished or another copy has it, and finishes the key only if work returns.

        The argument of work becomes the event's tx.
        """


class MemoryStore:
    """A store for one process. It remembers the last capacity ids, until a restart."""

    def __init__(self, capacity: int = 100_000) -> None:
        self._capacity = capacity
        self._lock = threading.Lock()
        self._running: set[str] = set()
        self._finished: OrderedDict[str, None] = OrderedDict()

    def once(self, key: str, work: Work) -> StoreOutcome:
        with self._lock:
            if key in self._finished:
                return "duplicate"
            if key in self._running:
                return "in_progress"
            self._running.add(key)
        try:
            work(None)
            with self._lock:
                self._finished[key] = None
                if len(self._finished) > self._capacity:
                    self._finished.popitem(last=False)
        finally:
            with self._lock:
                self._running.remove(key)
        return "handled"
