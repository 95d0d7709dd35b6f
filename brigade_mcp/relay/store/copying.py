"""Whole databases: backup, restore, and the move from SQLite to PostgreSQL.

Nothing here lists the tables to copy. They come from the database, so a new one cannot be missed.
"""

import os
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

from brigade_mcp.local.system.private_files import keep_private
from brigade_mcp.relay.store.batch import Batch
from brigade_mcp.relay.store.interface import Store
from brigade_mcp.relay.store.migrations import schema_version
from brigade_mcp.relay.store.sqlite import SqliteStore, SqliteTx, connect, lock_for_serving
from brigade_mcp.relay.store.text_index import DERIVED_PREFIX
from brigade_mcp.relay.store.writes import BulkWrite
from brigade_mcp.wire.errors import Conflict, InvalidInput, NotFound, Unavailable

_ROWS_IN_MEMORY = 200
# On their way to PostgreSQL as text, they take several times as much.
_BYTES_IN_MEMORY = 256 * 1024

# The target has its own version, and the other two describe relays that are running.
_NOT_MOVED = {"schema_version", "streams", "wakeups"}

_NUMBERED_COLUMNS = (
    "SELECT column_name::text FROM information_schema.columns "
    "WHERE table_schema = current_schema() AND table_name = ? AND is_identity = 'YES'"
)


def require_file(path: Path) -> None:
    if not path.is_file():
        raise NotFound(f"There is no database at {path}. Name the relay's with --database.")


def snapshot(source: Path, target: Path) -> None:
    """Copy a database, live or not, into a new file that appears only when whole and checked."""
    require_file(source)
    if target.exists():
        raise Conflict(
            f"{target} already exists, and Brigade overwrites no database. "
            "Move it away, or pick another."
        )
    descriptor, draft = tempfile.mkstemp(dir=target.parent, prefix=f".{target.name}.")
    try:
        keep_private(draft)
        _copy_file(source, Path(draft))
        os.fsync(descriptor)
        os.link(draft, target)
    except sqlite3.Error as error:
        raise Unavailable(f"Cannot copy {source}: {error}.") from None
    finally:
        os.close(descriptor)
        os.unlink(draft)


def _copy_file(source: Path, target: Path) -> None:
    with closing(connect(source, "ro")) as original, closing(connect(target)) as copy:
        if not schema_version(SqliteTx(original)):
            raise InvalidInput(f"{source} holds no Brigade database.")
        original.backup(copy)
        copy.execute("PRAGMA journal_mode = DELETE")
        if SqliteTx(copy).value("PRAGMA integrity_check") != "ok":
            raise InvalidInput(f"{source} is damaged: it fails SQLite's integrity check.")


def restore(backup: Path, database: Path) -> None:
    with lock_for_serving(database):
        if not database.exists():
            # The log of a lost database would be replayed over the restored one.
            for suffix in ("-wal", "-shm"):
                leftover = Path(f"{database}{suffix}")
                if leftover.exists():
                    leftover.replace(f"{leftover}.old")
        snapshot(backup, database)


async def move(source: Path, target: Store) -> dict[str, int]:
    """Copy every team into an empty PostgreSQL database, and count the rows of each table."""
    require_file(source)
    # A copy is migrated to the target's schema, so that the file still serves an older relay.
    with lock_for_serving(source), tempfile.TemporaryDirectory(dir=source.parent) as folder:
        migrated = Path(folder) / source.name
        snapshot(source, migrated)
        with closing(SqliteStore(migrated)), closing(connect(migrated, "ro")) as original:
            return await target.write(partial(_copy_tables, original))


def _copy_tables(original: sqlite3.Connection, tx: Batch) -> dict[str, int]:
    if tx.exists("SELECT 1 FROM teams"):
        raise Conflict("That PostgreSQL database already holds a team. Move into an empty one.")
    tables = sorted(SqliteTx(original).tables() - _NOT_MOVED)
    # The two databases keep different full-text indexes. The relay builds the new one by itself.
    return {
        table: _copy_table(original, tx, table)
        for table in tables
        if not table.startswith(DERIVED_PREFIX)
    }


def _copy_table(original: sqlite3.Connection, tx: Batch, table: str) -> int:
    tx.run(f"DELETE FROM {table}")
    cursor = original.execute(f"SELECT * FROM {table}")
    insert = BulkWrite("insert", table, tuple(column[0] for column in cursor.description))
    for rows in _in_portions(cursor):
        tx.write_rows(insert, rows)
    for column in tx.texts(_NUMBERED_COLUMNS, table):
        sequence = f"pg_get_serial_sequence('{table}', '{column}')"
        tx.value(f"SELECT setval({sequence}, max({column})) FROM {table}")
    return tx.number(f"SELECT count(*) FROM {table}")


def _in_portions(cursor: sqlite3.Cursor) -> Iterator[list[sqlite3.Row]]:
    """The rows, a few at a time. Their size counts too, as one may be a chunk of a file."""
    rows = []
    size = 0
    for row in cursor:
        rows.append(row)
        size += sum(len(value) for value in row if isinstance(value, bytes | str))
        if len(rows) == _ROWS_IN_MEMORY or size >= _BYTES_IN_MEMORY:
            yield rows
            rows = []
            size = 0
    if rows:
        yield rows
