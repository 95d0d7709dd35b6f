"""The full-text index on SQLite, which is an FTS5 table."""

import sqlite3
from collections.abc import Sequence

from brigade_mcp.relay.store.base import DatabaseTx, Tx
from brigade_mcp.relay.store.batch import Batch
from brigade_mcp.relay.store.text_index import Clause, IndexEntry, expression
from brigade_mcp.relay.store.writes import BulkWrite

_MODULE = "fts5"

# The table keeps each row's terms, since before SQLite 3.43 a row cannot be deleted without them.
_DEFINITION = """(terms, tokenize = "ascii tokenchars '_'", detail = none, columnsize = 0)"""
_NEW_ENTRIES = BulkWrite("insert", "search_index", ("rowid", "terms"))


class SqliteIndex:
    """A `TextIndex`. FTS5 walks its matches newest first, and stops when it has enough."""

    def add(self, tx: Batch, entries: Sequence[IndexEntry]) -> None:
        tx.write_rows(_NEW_ENTRIES, entries)

    def find(
        self, tx: Tx, clauses: Sequence[Clause], *, first: int, before: int, count: int
    ) -> list[int]:
        return tx.numbers(
            "SELECT rowid FROM search_index WHERE search_index MATCH ? "
            "AND rowid >= ? AND rowid < ? ORDER BY rowid DESC LIMIT ?",
            expression(clauses, quote='"', both=" AND ", either=" OR "),
            first,
            before,
            count,
        )


def open_index(tx: DatabaseTx) -> SqliteIndex | None:
    """Make the index if it is missing or stale. None means that this SQLite has no FTS5.

    No migration makes it, so that the relay still runs on such a SQLite.
    """
    tables = tx.tables()
    if "search_progress" not in tables:
        return None
    has_fts5 = _has_fts5(tx)
    if has_fts5 and "search_index" in tables and tx.exists("SELECT 1 FROM search_progress"):
        return SqliteIndex()
    # Without FTS5, an index from before cannot be kept in step. With no progress on record it is
    # left alone, and is replaced once there is FTS5 again.
    tx.run("DELETE FROM search_progress")
    if not has_fts5:
        return None
    if "search_index" not in tables:
        tx.run(f"CREATE VIRTUAL TABLE search_index USING {_MODULE}{_DEFINITION}")
    elif tx.exists("SELECT 1 FROM search_index"):
        tx.run("DROP TABLE search_index")
        return open_index(tx)
    return SqliteIndex()


def _has_fts5(tx: Tx) -> bool:
    try:
        tx.run(f"CREATE VIRTUAL TABLE temp.probe USING {_MODULE}(terms)")
    except sqlite3.OperationalError as error:
        if "no such module" not in str(error):
            raise
        return False
    tx.run("DROP TABLE temp.probe")
    return True
