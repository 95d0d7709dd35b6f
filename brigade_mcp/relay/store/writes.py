"""The writes that a transaction can put off, and the SQL that makes one row or many."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Literal


@dataclass(frozen=True, eq=False)
class Write:
    kind: Literal["insert", "upsert", "update"]
    table: str
    columns: tuple[str, ...]
    key: tuple[str, ...] = ()  # a row's values are those of the columns, then of the key


@lru_cache(maxsize=256)
def statement(write: Write, rows: int, mark: str) -> str:
    """`mark` is a value's placeholder, with {} for its number. No two rows may have the same key."""
    names = (*write.columns, *write.key)
    cells = [
        [mark.format(row * len(names) + at) for at in range(1, len(names) + 1)]
        for row in range(rows)
    ]
    values = "VALUES " + ", ".join(f"({', '.join(row)})" for row in cells)
    if write.kind == "update":
        sources = cells[0] if rows == 1 else [f"v.column{at}" for at in range(1, len(names) + 1)]
        pairs = [f"{name} = {source}" for name, source in zip(names, sources, strict=True)]
        changes, match = (
            ", ".join(pairs[: len(write.columns)]),
            " AND ".join(pairs[len(write.columns) :]),
        )
        return f"UPDATE {write.table} SET {changes} {'' if rows == 1 else f'FROM ({values}) AS v'} WHERE {match}"
    insert = f"INSERT INTO {write.table} ({', '.join(names)}) {values}"
    if write.kind == "insert":
        return insert
    changes = ", ".join(f"{name} = excluded.{name}" for name in write.columns)
    return f"{insert} ON CONFLICT ({', '.join(write.key)}) DO UPDATE SET {changes}"
