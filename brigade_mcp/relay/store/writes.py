"""Writes of many rows at once, and their SQL."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Literal


@dataclass(frozen=True, eq=False)
class BulkWrite:
    """One kind of write to one table. A row's values are those of `columns`, then of `key`."""

    kind: Literal["insert", "upsert", "update"]
    table: str
    columns: tuple[str, ...]
    key: tuple[str, ...] = ()


@lru_cache(maxsize=256)
def statement(write: BulkWrite, rows: int, mark: str) -> str:
    """The SQL that writes this many rows, of which no two may have the same key.

    `mark` is the database's placeholder for a value, with {} for the value's number.
    """
    names = (*write.columns, *write.key)
    cells = [
        [mark.format(row * len(names) + column + 1) for column in range(len(names))]
        for row in range(rows)
    ]
    values = "VALUES " + ", ".join(f"({', '.join(row)})" for row in cells)
    if write.kind == "update":
        if rows == 1:
            return _update(write, sources=cells[0], from_clause="")
        sources = [f"v.column{column + 1}" for column in range(len(names))]
        return _update(write, sources=sources, from_clause=f"FROM ({values}) AS v")
    insert = f"INSERT INTO {write.table} ({', '.join(names)}) {values}"
    if write.kind == "insert":
        return insert
    changes = ", ".join(f"{name} = excluded.{name}" for name in write.columns)
    return f"{insert} ON CONFLICT ({', '.join(write.key)}) DO UPDATE SET {changes}"


def _update(write: BulkWrite, *, sources: list[str], from_clause: str) -> str:
    names = (*write.columns, *write.key)
    pairs = [f"{name} = {source}" for name, source in zip(names, sources, strict=True)]
    changes = ", ".join(pairs[: len(write.columns)])
    match = " AND ".join(pairs[len(write.columns) :])
    return f"UPDATE {write.table} SET {changes} {from_clause} WHERE {match}"
