"""The seam between the relay's rules and a database."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any, Protocol, TypeVar

T = TypeVar("T")
Row = Any  # indexed by column name or by position
Wake = Callable[[Collection[str] | None], None]  # topics that have news; None means that any may have


class Tx(ABC):
    """One transaction. SQL is the subset that both databases share, with `?` for each value.

    Writes never overlap, on any node, so a rule may check and then write. A job may be run again from the start,
    so it must have no effect outside its transaction.
    """

    def __init__(self) -> None:
        self.now = time.time()
        self.topics: set[str] = set()
        self.writes = 0

    @abstractmethod
    def _execute(self, sql: str, values: Sequence[object]) -> Any: ...

    def all(self, sql: str, *values: object) -> list[Row]:
        rows: list[Row] = self._execute(sql, values).fetchall()
        return rows

    def one(self, sql: str, *values: object) -> Row | None:
        rows = self._execute(sql, values).fetchall()
        return rows[0] if rows else None

    def value(self, sql: str, *values: object) -> Any:
        row = self.one(sql, *values)
        return row[0] if row else None

    def run(self, sql: str, *values: object) -> int:
        """Write, and return the number of rows changed."""
        self.writes += 1
        count: int = self._execute(sql, values).rowcount
        return count

    def insert(self, table: str, **values: object) -> None:
        self.run(f"INSERT INTO {table} ({', '.join(values)}) VALUES ({marks(values)})", *values.values())

    @abstractmethod
    def append(self, sql: str, *values: object) -> int:
        """Insert one row into a table with a `seq`, and return that."""

    def wake(self, *topics: str) -> None:
        """Once this has committed, wake the streams that follow these topics, on every node."""
        self.topics.update(topics)


def marks(values: Iterable[object]) -> str:
    return ", ".join("?" for _ in values)


class Store(Protocol):
    """Opened and migrated by its constructor. Any failure of the database itself is raised as `Unavailable`."""

    on_wake: Wake
    is_shared: bool  # whether other nodes write to it, whose wake-ups come a moment after their commits

    async def read(self, job: Callable[[Tx], T]) -> T: ...

    async def write(self, job: Callable[[Tx], T]) -> T:
        """Returns only once the job's changes are on disk."""

    async def listen(self) -> None:
        """Pass other nodes' wake-ups to `on_wake`, until cancelled."""

    def close(self) -> None: ...
