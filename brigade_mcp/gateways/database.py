"""A gateway's own SQLite file, in which it remembers what it has done."""

import sqlite3
from pathlib import Path

from brigade_mcp import Conflict, InvalidInput

_VERSION = 1


def open_database(path: Path, schema: str) -> sqlite3.Connection:
    """Open the file, or make it. It stays locked, so a second gateway cannot double the work."""
    path.touch(mode=0o600)
    database = sqlite3.connect(path, timeout=1)
    try:
        database.execute("PRAGMA locking_mode = EXCLUSIVE")
        database.execute("PRAGMA secure_delete = ON")
        database.execute("BEGIN EXCLUSIVE")
        (version,) = database.execute("PRAGMA user_version").fetchone()
        database.commit()
        if version == 0:
            database.executescript(f"BEGIN; {schema}; PRAGMA user_version = {_VERSION}; COMMIT")
    except sqlite3.Error as error:
        database.close()
        if error.sqlite_errorname == "SQLITE_BUSY":
            raise Conflict(f"This gateway is already running: {path} is in use.") from None
        raise InvalidInput(f"{path} cannot be used: {error}. Mend it, or move it away.") from None
    if version > _VERSION:
        database.close()
        raise Conflict(f"{path} was written by a newer Brigade. It is untouched. Upgrade Brigade.")
    return database
