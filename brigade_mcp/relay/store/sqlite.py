"""SQLite, in WAL mode with every commit synced.

Statements run on the event loop, where they take microseconds. In a thread each one would have to
win back the interpreter's lock. Only the commit, which waits for the disk, runs in a thread.
"""

import asyncio
import os
import shutil
import sqlite3
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from brigade_mcp.local.system.locks import FileLock, LockBusy
from brigade_mcp.local.system.private_files import keep_private, make_private_folder
from brigade_mcp.relay.store.base import DatabaseTx, Tx, Values
from brigade_mcp.relay.store.batch import Batch
from brigade_mcp.relay.store.group_commit import Group, GroupCommitter, Prefetch, run_jobs
from brigade_mcp.relay.store.interface import NO_TEAM, T, Wake
from brigade_mcp.relay.store.migrations import migrate, schema_version
from brigade_mcp.relay.store.sqlite_index import open_index
from brigade_mcp.relay.store.text_index import TextIndex
from brigade_mcp.relay.store.writes import BulkWrite, statement
from brigade_mcp.wire.errors import Conflict, Unavailable

_TYPES = {
    "serial": "INTEGER PRIMARY KEY",
    "time": "REAL",
    "bytes": "BLOB",
    "clustered": "WITHOUT ROWID",
    # `open_index` makes it, if this SQLite can.
    "text_index": "",
}
_BUSY_SECONDS = 5
_BUSY_RETRIES = 500
_PRAGMAS = (
    "journal_mode = WAL",
    "synchronous = FULL",
    "fullfsync = ON",
    "cache_size = -16000",
    # That many pages are 64 MB. Sends rewrite the same few, and a checkpoint copies each once.
    "wal_autocheckpoint = 16000",
)


class SqliteTx(DatabaseTx):
    """The transaction that is open on a SQLite connection."""

    is_only_writer = True

    def __init__(self, connection: sqlite3.Connection) -> None:
        super().__init__()
        self._cursor = connection.cursor()
        self._cursor.row_factory = None

    def all(self, sql: str, *values: object) -> list[tuple[Any, ...]]:
        return self._cursor.execute(sql, values).fetchall()

    def run(self, sql: str, *values: object) -> int:
        return self._cursor.execute(sql, values).rowcount

    def release_cache(self) -> None:
        self._cursor.execute("PRAGMA shrink_memory")

    def tables(self) -> set[str]:
        names = self.texts("SELECT name FROM sqlite_master WHERE type = 'table'")
        return {name for name in names if not name.startswith("sqlite_")}

    def write_rows(self, write: BulkWrite, rows: Sequence[Values]) -> None:
        # The module binds a plain tuple faster than a named one.
        self._cursor.executemany(statement(write), map(tuple, rows))

    def reserve_seqs(self, count: int) -> Sequence[int]:
        first = self.number("SELECT coalesce(max(seq), 0) + 1 FROM messages")
        return range(first, first + count)


def connect(path: Path, mode: str = "rw") -> sqlite3.Connection:
    connection = sqlite3.connect(
        f"{path.absolute().as_uri()}?mode={mode}",
        timeout=_BUSY_SECONDS,
        uri=True,
        isolation_level=None,
        check_same_thread=False,
        # Each lookup has a statement for each size of its list of keys.
        cached_statements=512,
    )
    connection.row_factory = sqlite3.Row
    return connection


def lock_for_serving(path: Path) -> FileLock:
    """Keep other relays off the file, as two would not wake each other's streams."""
    make_private_folder(path.parent)
    try:
        return FileLock(Path(f"{path.resolve()}.lock"), timeout=0)
    except LockBusy:
        raise Conflict(
            f"A relay is running on {path}. Stop it first. Only PostgreSQL serves several nodes."
        ) from None


def _failure(error: sqlite3.Error) -> Unavailable:
    return Unavailable(
        f"The relay's database failed ({error}). Try again, or tell whoever runs the relay."
    )


def _open_for_writing(path: Path) -> tuple[sqlite3.Connection, TextIndex | None]:
    # The pragmas change the file, so a database that is to be refused must be found out first.
    with closing(connect(path, "ro")) as probe:
        schema_version(SqliteTx(probe))
    connection = connect(path)
    for pragma in _PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")
    connection.execute("BEGIN IMMEDIATE")
    migrate(SqliteTx(connection), _TYPES)
    text_index = open_index(SqliteTx(connection))
    connection.execute("COMMIT")
    connection.execute("PRAGMA busy_timeout = 0")
    return connection, text_index


def _checkpoint(path: Path) -> None:
    # If this fails, a later commit does the same, and reports what is wrong.
    with suppress(sqlite3.Error), closing(connect(path)) as connection:
        for pragma in ("synchronous = FULL", "fullfsync = ON", "wal_checkpoint(PASSIVE)"):
            connection.execute(f"PRAGMA {pragma}")


class SqliteStore:
    """A `Store` in one file, for one node. SQLite has one writer, which all teams share."""

    def __init__(self, path: Path) -> None:
        self.on_wake: Wake = lambda topics: None
        make_private_folder(path.parent)
        with suppress(FileExistsError):
            os.close(os.open(path, os.O_CREAT | os.O_EXCL, 0o600))
            keep_private(path)
        try:
            self._writer, self.text_index = _open_for_writing(path)
            self._reader = connect(path)
            self._reader.execute("PRAGMA query_only = ON")
        except sqlite3.Error as error:
            raise Unavailable(f"Cannot open the database {path}: {error}.") from None
        self._path = path.resolve()
        self._folder = path.resolve().parent
        files = (str(path.resolve()), f"{path.resolve()}-wal")
        self._inodes = {name: os.stat(name).st_ino for name in files}
        self._disk = ThreadPoolExecutor(1, "commit")
        self._committer = GroupCommitter(self._commit)
        self._last_batch: Batch | None = None
        self._data_version = 0

    async def read(self, job: Callable[[Tx], T]) -> T:
        try:
            self._reader.execute("BEGIN")
            try:
                return job(SqliteTx(self._reader))
            finally:
                self._reader.rollback()
        except sqlite3.Error as error:
            raise _failure(error) from None

    async def write(
        self, job: Callable[[Batch], T], team_id: str = NO_TEAM, prefetch: Prefetch | None = None
    ) -> T:
        return await self._committer.submit(NO_TEAM, job, prefetch, team_id)

    async def prepare_for_many_writes(self) -> None:
        """Copy the log into the database while other writes go on, so that it can start afresh.

        The commit that fills the log would otherwise copy all of it, which takes about 100 ms.
        """
        await asyncio.to_thread(_checkpoint, self._path)
        # Writes came meanwhile. Between two commits, the little that they added can be copied too.
        await asyncio.get_running_loop().run_in_executor(self._disk, _checkpoint, self._path)

    async def listen(self) -> None:
        """There are no other nodes."""

    def free_bytes(self) -> int | None:
        try:
            return shutil.disk_usage(self._folder).free
        except OSError:
            return None

    def close(self) -> None:
        self._disk.shutdown()
        self._last_batch = None
        self._reader.close()
        self._writer.close()

    async def _commit(self, group: Group) -> None:
        jobs = group.jobs
        try:
            while True:
                tx = await self._begin()
                with closing(Batch(tx, len(jobs), after=self._take_last_batch(tx))) as batch:
                    if run_jobs(batch, jobs, fatal=sqlite3.OperationalError):
                        break
                self._writer.rollback()
            self._check_files()
            await self._sync()
        except Exception as error:
            with suppress(sqlite3.Error):
                self._writer.rollback()
            if isinstance(error, sqlite3.Error):
                raise _failure(error) from None
            raise
        self._last_batch = batch
        self.on_wake(batch.topics)

    def _take_last_batch(self, tx: SqliteTx) -> Batch | None:
        """The batch of the last commit, unless another program has written since.

        It is given out only once, as a batch that is rolled back leaves its memory wrong.
        """
        last_batch = self._last_batch
        self._last_batch = None
        # This changes when any other connection commits, such as that of an operator's command.
        data_version = tx.number("PRAGMA data_version")
        is_unchanged = data_version == self._data_version
        self._data_version = data_version
        return last_batch if is_unchanged else None

    async def _begin(self) -> SqliteTx:
        """Wait out another process's write, such as an operator's, while the event loop goes on."""
        for _ in range(_BUSY_RETRIES):
            try:
                self._writer.execute("BEGIN IMMEDIATE")
                return SqliteTx(self._writer)
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY:
                    raise
            await asyncio.sleep(_BUSY_SECONDS / _BUSY_RETRIES)
        raise sqlite3.OperationalError("another program keeps it locked")

    def _check_files(self) -> None:
        """SQLite goes on writing to a deleted or replaced file, where the mail would be lost."""
        with suppress(OSError):
            if all(os.stat(name).st_ino == inode for name, inode in self._inodes.items()):
                return
        raise sqlite3.OperationalError("its file was deleted or replaced")

    def _sync(self) -> asyncio.Future[None]:
        """Commit in the thread, and return once that has begun.

        A busy event loop would otherwise keep the interpreter's lock, and leave the disk idle.
        """
        begun = threading.Lock()
        begun.acquire()

        def commit() -> None:
            begun.release()
            self._writer.commit()

        done = asyncio.get_running_loop().run_in_executor(self._disk, commit)
        begun.acquire()
        return done
