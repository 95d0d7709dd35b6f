"""Whole databases: backup, restore, and the move from SQLite to PostgreSQL."""

import os
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from brigade_mcp.relay.store.base import Store, Tx
from brigade_mcp.relay.store.migrations import DURABLE_TABLES, schema_version
from brigade_mcp.relay.store.sqlite import SqliteStore, SqliteTx, connect, lock_for_serving
from brigade_mcp.relay.store.writes import Write
from brigade_mcp.wire.errors import Conflict, InvalidInput, NotFound, Unavailable

_ROWS_IN_MEMORY = 200


def require_file(path: Path) -> None:
    if not path.is_file():
        raise NotFound(f"There is no database at {path}. Name the relay's with --database.")


def snapshot(source: Path, target: Path) -> None:
    """Copy a database, live or not, into one new file, which appears only when it is whole and checked."""
    require_file(source)
    if target.exists():
        raise Conflict(
            f"{target} already exists, and Brigade overwrites no database. Move it away, or pick another."
        )
    with tempfile.NamedTemporaryFile(dir=target.parent, prefix=f".{target.name}.") as draft:
        try:
            with (
                closing(connect(source, "ro")) as original,
                closing(connect(Path(draft.name))) as copy,
            ):
                if not schema_version(SqliteTx(original), SqliteTx(original).tables()):
                    raise InvalidInput(f"{source} holds no Brigade database.")
                original.backup(copy)
                copy.execute("PRAGMA journal_mode = DELETE")
                if copy.execute("PRAGMA integrity_check").fetchone()[0] != "ok":
                    raise InvalidInput(f"{source} is damaged: it fails SQLite's integrity check.")
        except sqlite3.Error as error:
            raise Unavailable(f"Cannot copy {source}: {error}.") from None
        os.fsync(draft.fileno())
        os.link(draft.name, target)


def restore(backup: Path, database: Path) -> None:
    with lock_for_serving(database):
        if not database.exists():
            for suffix in (
                "-wal",
                "-shm",
            ):  # a lost database's log would be replayed over the restored one
                leftover = Path(f"{database}{suffix}")
                if leftover.exists():
                    leftover.replace(f"{leftover}.old")
        snapshot(backup, database)


async def move(source: Path, target: Store) -> dict[str, int]:
    """Copy every team into an empty PostgreSQL database, in one transaction. Returns the rows of each table."""

    def copy(tx: Tx) -> dict[str, int]:
        if tx.one("SELECT 1 FROM teams LIMIT 1"):
            raise Conflict("That PostgreSQL database already holds a team. Move into an empty one.")
        counts = {}
        for table in DURABLE_TABLES:
            tx.run(f"DELETE FROM {table}")
            cursor = original.execute(f"SELECT * FROM {table}")
            insert = Write("insert", table, tuple(column[0] for column in cursor.description))
            while rows := cursor.fetchmany(_ROWS_IN_MEMORY):
                for row in rows:
                    tx.defer(insert, *row)
                tx.flush()
            counts[table] = tx.value(f"SELECT count(*) FROM {table}")
        for table in ("messages", "audit"):
            tx.one(
                f"SELECT setval(pg_get_serial_sequence('{table}', 'seq'), max(seq)) FROM {table}"
            )
        return counts

    require_file(source)
    with (
        lock_for_serving(source),
        closing(SqliteStore(source)),
        closing(connect(source, "ro")) as original,
    ):
        return await target.write(copy)
