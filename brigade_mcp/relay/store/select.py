"""Typed rows. A row's type names its columns, so the SQL and the type cannot drift apart."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Generic, NamedTuple, TypeVar

from brigade_mcp.relay.store.base import Tx, marks

R = TypeVar("R", bound=NamedTuple)


def padded(keys: Sequence[object]) -> list[object]:
    """The keys, filled up to a power of two, so that few distinct statements are prepared."""
    size = 1 << (len(keys) - 1).bit_length()
    return [*keys, *[keys[0]] * (size - len(keys))]


def only_as_filter(condition: str) -> str:
    """A condition that the planner tests on the rows that it has found, and never starts from.

    Until PostgreSQL has statistics, it takes any equality to leave almost no rows. It will then
    read through a whole table for them, and repeat the rest of the query for each.
    """
    return f"coalesce({condition}, FALSE)"


class Select(Generic[R]):
    """A query whose rows are named tuples.

    `source` is what follows FROM, and starts with a table and its alias. Each field of the row is
    that table's column of the same name, unless a keyword gives another expression for it.
    """

    def __init__(self, row_type: type[R], source: str, /, **expressions: str) -> None:
        self.row_type = row_type
        self.table, alias = source.split()[:2]
        self.columns = [expressions.get(name, f"{alias}.{name}") for name in row_type._fields]
        self.source = source
        self.sql = f"SELECT {', '.join(self.columns)} FROM {source} "
        # The row type's own constructor is written in Python, and takes several times as long.
        self.make: Callable[[tuple[object, ...]], R] = partial(tuple.__new__, row_type)

    def all(self, tx: Tx, clauses: str, *values: object) -> list[R]:
        """`clauses` is the rest of the query. Any values that the source takes come first."""
        return list(map(self.make, tx.all(self.sql + clauses, *values)))

    def one(self, tx: Tx, clauses: str, *values: object) -> R | None:
        rows = self.all(tx, clauses, *values)
        return rows[0] if rows else None

    def only(self, tx: Tx, clauses: str, *values: object) -> R:
        """The row that the caller knows to exist."""
        (row,) = self.all(tx, clauses, *values)
        return row

    def among(self, tx: Tx, clauses: str, keys: Sequence[object], *values: object) -> list[R]:
        """Run a query whose clauses end in `IN`, with the keys as its list."""
        if not keys:
            return []
        keys = padded(keys)
        return self.all(tx, f"{clauses} (?{', ?' * (len(keys) - 1)})", *values, *keys)


class Table(Select[R]):
    """A query for whole rows of one table, which can also write them."""

    def insert(self, tx: Tx, row: R) -> None:
        tx.run(f"INSERT INTO {self.table} ({', '.join(row._fields)}) VALUES ({marks(row)})", *row)

    def update(self, tx: Tx, before: R, after: R) -> None:
        """Write the columns in which two versions of a row differ. Its key is its first field."""
        changes = {
            name: new
            for name, old, new in zip(after._fields, before, after, strict=True)
            if new != old
        }
        if changes:
            columns = ", ".join(f"{name} = ?" for name in changes)
            sql = f"UPDATE {self.table} SET {columns} WHERE {after._fields[0]} = ?"
            tx.run(sql, *changes.values(), after[0])
