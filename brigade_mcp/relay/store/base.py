"""A transaction, in the SQL that SQLite and PostgreSQL share."""

import time
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from brigade_mcp.relay.store.writes import BulkWrite

if TYPE_CHECKING:
    from brigade_mcp.relay.store.lookup import Memory

Values = Sequence[object]
Query = tuple[str, Values]
Rows = list[tuple[Any, ...]]


class Tx(ABC):
    """One transaction. Each value in its SQL is written `?`.

    A transaction that only reads sees one snapshot of the database. To get typed rows, pass it to
    a `Select` or a `Lookup`.
    """

    # Only a batch and a shared read remember what they have looked up.
    memory: "Memory | None" = None

    def __init__(self) -> None:
        self.now = time.time()

    @abstractmethod
    def all(self, sql: str, *values: object) -> list[tuple[Any, ...]]:
        """Run a query, and return its rows as plain tuples."""

    @abstractmethod
    def run(self, sql: str, *values: object) -> int:
        """Write, and return the number of rows changed."""

    def all_of(self, queries: Sequence[Query]) -> list[Rows]:
        """Run several queries, in one round trip if the database is at a distance."""
        return [self.all(sql, *values) for sql, values in queries]

    def release_cache(self) -> None:  # noqa: B027
        """Give back the memory of pages that this process has cached, if the database has any."""

    def value(self, sql: str, *values: object) -> object:
        """The first column of the first row, or None."""
        rows = self.all(sql, *values)
        return rows[0][0] if rows else None

    def exists(self, sql: str, *values: object) -> bool:
        return bool(self.all(f"{sql} LIMIT 1", *values))

    def numbers(self, sql: str, *values: object) -> list[int]:
        """The first column of every row, where that is an integer."""
        return [row[0] for row in self.all(sql, *values)]

    def number(self, sql: str, *values: object) -> int:
        """The result of a query that gives one integer, such as a count."""
        return self.numbers(sql, *values)[0]

    def texts(self, sql: str, *values: object) -> list[str]:
        """The first column of every row, where that is text."""
        return [row[0] for row in self.all(sql, *values)]


class DatabaseTx(Tx):
    """A transaction on a real connection, with the few things that each database does its way."""

    # Whether a write here keeps those of all other teams waiting.
    is_only_writer = False

    @abstractmethod
    def tables(self) -> set[str]:
        """The names of the tables, as the database itself lists them."""

    @abstractmethod
    def write_rows(self, write: BulkWrite, rows: Sequence[Values]) -> None:
        """Write many rows with as few statements as the database allows."""

    def write_rows_soon(self, write: BulkWrite, rows: Sequence[Values]) -> None:
        """The same, but they may wait to share a round trip with the next statement."""
        self.write_rows(write, rows)

    def expect_seqs(self, count: int) -> None:
        """Let `reserve_seqs` share a round trip with the next `all_of`."""

    @abstractmethod
    def reserve_seqs(self, count: int) -> Sequence[int]:
        """Rising numbers for new messages, above that of every stored one."""


def marks(values: Iterable[object]) -> str:
    """One placeholder for each value, for an `IN` list."""
    return ", ".join("?" for _ in values)
