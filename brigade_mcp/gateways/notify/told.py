"""Which messages each destination has been told of, kept across restarts."""

import time
from collections.abc import Iterable
from pathlib import Path

from brigade_mcp.gateways.database import open_database

_DAY = 86_400
# Older mail causes no notice, so that what is forgotten here can never be told again.
OLDEST_MAIL_SECONDS = 30 * _DAY
_KEPT_SECONDS = OLDEST_MAIL_SECONDS + _DAY

_SCHEMA = """
-- destination is the SHA-256 of its URL.
CREATE TABLE told (
    member TEXT NOT NULL, destination TEXT NOT NULL, message_id TEXT NOT NULL, at REAL NOT NULL,
    PRIMARY KEY (member, destination, message_id)
) WITHOUT ROWID
"""


class Told:
    """The notify gateway's state file."""

    def __init__(self, path: Path) -> None:
        self._database = open_database(path, _SCHEMA)

    def close(self) -> None:
        self._database.close()

    def message_ids(self, member: str, destination: str) -> set[str]:
        rows = self._database.execute(
            "SELECT message_id FROM told WHERE member = ? AND destination = ?",
            (member, destination),
        )
        return {message_id for (message_id,) in rows}

    def record(self, member: str, destination: str, message_ids: Iterable[str]) -> None:
        now = time.time()
        with self._database:
            self._database.execute("DELETE FROM told WHERE at < ?", (now - _KEPT_SECONDS,))
            self._database.executemany(
                "INSERT OR IGNORE INTO told VALUES (?, ?, ?, ?)",
                [(member, destination, message_id, now) for message_id in message_ids],
            )
