import contextlib
import itertools
import os
import sqlite3
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from datetime import timedelta
from typing import Any

from ._store import DEFAULT_RETENTION, StoreOutcome, Work

TABLE = "CREATE TABLE IF NOT EXISTS webhook_ids (key TEXT PRIMARY KEY, expires_at BIGINT NOT NULL)"
INDEX = "CREATE INDEX IF NOT EXISTS webhook_ids_by_expiry ON webhook_ids (expires_at)"

# Ids are deleted faster than they can be added, in steps too small to hold up a request.
REQUESTS_PER_SWEEP = 100
SWEEP = """DELETE FROM webhook_ids
    WHERE key IN (SELECT key FROM webhook_ids WHERE expires_at <= {0} ORDER BY expires_at LIMIT 500)"""


class SQLStore(ABC):
    """Records an id in the handler's own transaction, so that both commit or neither does."""

    _placeholder: str

    def __init__(self, retention: timedelta) -> None:
        self._retention = retention
        self._requests = itertools.count()
        self._has_table = False

    @abstractmethod
    def _transaction(self) -> AbstractContextManager[Any]: ...

    @abstractmethod
    def _create_table(self, tx: Any) -> None: ...

    @abstractmethod
    def _try_lock(self, tx: Any, key: str) -> bool: ...

    def once(self, key: str, work: Work) -> StoreOutcome:
        mark = self._placeholder
        if not self._has_table:
            with self._transaction() as tx:
                self._create_table(tx)
            self._has_table = True
        if next(self._requests) % REQUESTS_PER_SWEEP == 0:
            with self._transaction() as tx:
                tx.execute(SWEEP.format(mark), [int(time.time())])

        with self._transaction() as tx:
            locked = self._try_lock(tx, key)
            if tx.execute(f"SELECT 1 FROM webhook_ids WHERE key = {mark}", [key]).fetchall():
                return "duplicate"
            if not locked:
                return "in_progress"
            work(tx)
            # This comes last so that it fails if the handler has caught an error that spoiled the transaction.
            expires_at = int(time.time() + self._retention.total_seconds())
            tx.execute(f"INSERT INTO webhook_ids (key, expires_at) VALUES ({mark}, {mark})", [key, expires_at])
        return "handled"


class PostgresStore(SQLStore):
    """A store on psycopg 3. What a handler does through event.tx happens exactly once, whatever crashes.

    connect is a pool's connection method, or a function that calls psycopg.connect.
    """

    _placeholder = "%s"

    def __init__(
        self, connect: Callable[[], AbstractContextManager[Any]], *, retention: timedelta = DEFAULT_RETENTION
    ) -> None:
        super().__init__(retention)
        self._connect = connect

    @contextlib.contextmanager
    def _transaction(self) -> Iterator[Any]:
        with self._connect() as connection, connection.transaction():
            yield connection

    def _create_table(self, tx: Any) -> None:
        # The lock is for processes that start together. The test lets a role without CREATE use a table that exists.
        tx.execute("SELECT pg_advisory_xact_lock(hashtext('webhook_ids'))")
        if tx.execute("SELECT 1 WHERE to_regclass('webhook_ids') IS NULL").fetchall():
            tx.execute(TABLE)
            tx.execute(INDEX)

    def _try_lock(self, tx: Any, key: str) -> bool:
        # Copies are turned away at once, since each would hold a connection while it waited.
        return bool(tx.execute("SELECT 1 WHERE pg_try_advisory_xact_lock(hashtextextended(%s, 0))", [key]).fetchall())


class SQLiteStore(SQLStore):
    """A store in a SQLite file. What a handler does through event.tx happens exactly once, whatever crashes.

    SQLite has one writer, so handlers run one at a time.
    """

    _placeholder = "?"

    def __init__(self, path: str | os.PathLike[str], *, retention: timedelta = DEFAULT_RETENTION) -> None:
        super().__init__(retention)
        self._path = path

    @contextlib.contextmanager
    def _transaction(self) -> Iterator[Any]:
        # An async handler uses the connection from its event loop's thread, while this one waits.
        connection = sqlite3.connect(self._path, timeout=30, isolation_level=None, check_same_thread=False)
        with contextlib.closing(connection), connection:
            connection.execute("BEGIN IMMEDIATE")
            yield connection

    def _create_table(self, tx: Any) -> None:
        tx.execute(TABLE)
        tx.execute(INDEX)

    def _try_lock(self, tx: Any, key: str) -> bool:
        return True  # the transaction holds the only write lock
