"""Writes of many rows at once, and their SQL."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal


@dataclass(frozen=True, eq=False)
class BulkWrite:
    """One kind of write to one table. A row's values are those of `columns`, then of `key`.

    `subtract` is an update that takes each value away from what its column holds. Its rows must all
    have different keys.
    """

    kind: Literal["insert", "upsert", "update", "subtract"]
    table: str
    columns: tuple[str, ...]
    key: tuple[str, ...] = ()


@lru_cache(maxsize=256)
def statement(write: BulkWrite) -> str:
    """The SQL that writes one row."""
    names = (*write.columns, *write.key)
    if write.kind in ("update", "subtract"):
        return _update(write, sources=dict.fromkeys(names, "?"), from_clause="")
    return _insert(write, f"VALUES ({', '.join('?' for _ in names)})")


def statement_from(write: BulkWrite, rows: str) -> str:
    """The SQL that writes all that the expression `rows` gives. No two may have the same key."""
    names = (*write.columns, *write.key)
    if write.kind in ("update", "subtract"):
        sources = {name: f"v.{name}" for name in names}
        return _update(write, sources=sources, from_clause=f"FROM {rows} AS v")
    return _insert(write, f"SELECT {', '.join(names)} FROM {rows}")


def _insert(write: BulkWrite, rows: str) -> str:
    insert = f"INSERT INTO {write.table} ({', '.join((*write.columns, *write.key))}) {rows}"
    if write.kind == "insert":
        return insert
    changes = ", ".join(f"{name} = excluded.{name}" for name in write.columns)
    return f"{insert} ON CONFLICT ({', '.join(write.key)}) DO UPDATE SET {changes}"


def _update(write: BulkWrite, *, sources: Mapping[str, str], from_clause: str) -> str:
    table = write.table
    changes: Iterable[str] = (f"{name} = {sources[name]}" for name in write.columns)
    if write.kind == "subtract":
        changes = (f"{name} = {table}.{name} - {sources[name]}" for name in write.columns)
    match = " AND ".join(f"{table}.{name} = {sources[name]}" for name in write.key)
    return f"UPDATE {table} SET {', '.join(changes)} {from_clause} WHERE {match}"
