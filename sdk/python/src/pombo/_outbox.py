from collections.abc import Callable
from typing import Protocol, TypeVar

from ._new_event import NewEvent, encode_data, fields_of

Result = TypeVar("Result", covariant=True)


class Executor(Protocol[Result]):
    """A cursor from psycopg or Django, or a psycopg 3 connection."""

    @property
    def execute(self) -> Callable[..., Result]: ...


def insert_into_outbox(tx: Executor[Result], tenant: str, event: NewEvent) -> Result:
    """Adds an event to the table pombo_outbox. pombo publishes it if, and only if, the transaction commits.

    It returns what tx.execute does, so await it if the connection is async.
    """
    if event.timestamp is not None:
        raise ValueError("timestamp: the outbox has no such column; put the time in the data")
    # A column that is left out takes the table's default.
    row = {"tenant": tenant, "data": encode_data(event.data)} | fields_of(event)
    statement = f"INSERT INTO pombo_outbox ({', '.join(row)}) VALUES ({', '.join(['%s'] * len(row))})"
    return tx.execute(statement, list(row.values()))
