"""SQLite, in WAL mode with every commit synced.

Statements run on the event loop, where they take microseconds. In a thread each one would have to win back the
interpreter's lock. Only the commit, which waits for the disk, runs in a thread.
"""

import asyncio
import fcntl
import os
import sqlite3
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path
from typing import BinaryIO

from brigade_mcp.relay.store.base import T, Tx, Values, Wake
from brigade_mcp.relay.store.batch import Batcher, Job, run_jobs
from brigade_mcp.relay.store.migrations import migrate, schema_version
from brigade_mcp.relay.store.writes import Write, statement
from brigade_mcp.wire.errors import Conflict, Unavailable

_TYPES = {
    "serial": "INTEGER PRIMARY KEY",
    "time": "REAL",
    "bytes": "BLOB",
    "clustered": "WITHOUT ROWID",
}
_BUSY_SECONDS = 5
_PRAGMAS = (
    "journal_mode = WAL",
    "synchronous = FULL",
    "fullfsync = ON",
    "cache_size = -16000",
    "wal_autocheckpoint = 16000",  # pages, so 64 MB. Sends rewrite the same few, and each checkpoint copies them once.
)


class SqliteTx(Tx):
    def __init__(self, connection: sqlite3.Connection) -> None:
        super().__init__()
        self._connection = connection

    def _execute(self, sql: str, values: Values) -> sqlite3.Cursor:
        return self._connection.execute(sql, values)

    def _write_rows(self, write: Write, rows: list[Values]) -> None:
        self._connection.executemany(statement(write, 1, "?"), rows)

    def tables(self) -> set[str]:
        return {row[0] for row in self.all("SELECT name FROM sqlite_master WHERE type = 'table'")}


def connect(path: Path, mode: str = "rw") -> sqlite3.Connection:
    uri = f"{path.absolute().as_uri()}?mode={mode}"
    connection = sqlite3.connect(
        uri, timeout=_BUSY_SECONDS, uri=True, isolation_level=None, check_same_thread=False
    )
    connection.row_factory = sqlite3.Row
    return connection


def lock_for_serving(path: Path) -> BinaryIO:
    """Two relays on one file would not wake each other's streams. Closing the returned file lets go."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    lock = open(f"{path.resolve()}.lock", "ab")  # noqa: SIM115
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        lock.close()
        raise Conflict(
            f"A relay is running on {path}. Stop it first. Only PostgreSQL serves several nodes."
        ) from None
    return lock


def _failure(error: sqlite3.Error) -> Unavailable:
    return Unavailable(
        f"The relay's database failed ({error}). Try again, or tell whoever runs the relay."
    )


class SqliteStore:
    is_shared = False

    def __init__(self, path: Path) -> None:
        self.on_wake: Wake = lambda topics: None
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with suppress(FileExistsError):
            os.close(os.open(path, os.O_CREAT | os.O_EXCL, 0o600))
        try:
            self._writer = self._open(path)
            self._reader = connect(path)
            self._reader.execute("PRAGMA query_only = ON")
        except sqlite3.Error as error:
            raise Unavailable(f"Cannot open the database {path}: {error}.") from None
        self._files = {
            name: os.stat(name).st_ino for name in (str(path.resolve()), f"{path.resolve()}-wal")
        }
        self._disk = ThreadPoolExecutor(1, "commit")
        self._batcher = Batcher(self._commit)

    @staticmethod
    def _open(path: Path) -> sqlite3.Connection:
        with closing(connect(path, "ro")) as probe:
            schema_version(SqliteTx(probe), SqliteTx(probe).tables())
        connection = connect(path)
        for pragma in _PRAGMAS:
            connection.execute(f"PRAGMA {pragma}")
        connection.execute("BEGIN IMMEDIATE")
        tx = SqliteTx(connection)
        migrate(tx, tx.tables(), _TYPES)
        connection.execute("COMMIT")
        connection.execute("PRAGMA busy_timeout = 0")
        return connection

    async def read(self, job: Callable[[Tx], T]) -> T:
        try:
            return job(SqliteTx(self._reader))
        except sqlite3.Error as error:
            raise _failure(error) from None

    async def write(self, job: Callable[[Tx], T], foresee: Callable[[Tx], None] | None = None) -> T:
        return await self._batcher.submit(job, foresee)

    async def _begin(self) -> SqliteTx:
        """Waits for another process's write, such as an operator's command, without stopping the event loop."""
        for _ in range(_BUSY_SECONDS * 100):
            try:
                self._writer.execute("BEGIN IMMEDIATE")
                return SqliteTx(self._writer)
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY:
                    raise
            await asyncio.sleep(0.01)
        raise sqlite3.OperationalError("another program keeps it locked")

    def _check_files(self) -> None:
        """SQLite goes on writing to a file that was deleted or replaced, where nobody would find the mail."""
        with suppress(OSError):
            if all(os.stat(name).st_ino == inode for name, inode in self._files.items()):
                return
        raise sqlite3.OperationalError("its file was deleted or replaced")

    def _sync(self) -> asyncio.Future[None]:
        """Returns once the thread has begun. A busy event loop would keep the interpreter's lock, and the disk idle."""
        begun = threading.Lock()
        begun.acquire()

        def commit() -> None:
            begun.release()
            self._writer.commit()

        done = asyncio.get_running_loop().run_in_executor(self._disk, commit)
        begun.acquire()
        return done

    async def _commit(self, jobs: list[Job]) -> None:
        try:
            while not run_jobs(tx := await self._begin(), jobs, sqlite3.OperationalError):
                self._writer.rollback()
            self._check_files()
            await self._sync()
        except sqlite3.Error as error:
            with suppress(sqlite3.Error):
                self._writer.rollback()
            raise _failure(error) from None
        self.on_wake(tx.topics)

    async def listen(self) -> None:
        """There are no other nodes."""

    def close(self) -> None:
        self._disk.shutdown()
        self._reader.close()
        self._writer.close()
