"""The record of what one session has been handed, whichever way it went in.

It is a log of lines: `brigade-seen 1`, then `delivered ID` or `posted ID`. A line is appended before the relay is
told, so a restart neither repeats mail nor waits for the relay to know. It is not synced: a power cut can repeat a
message, and cannot lose one.
"""

import logging
from pathlib import Path

from brigade_mcp.local.files import newer_format, write_private

log = logging.getLogger(__name__)

_HEADER = "brigade-seen 1"
_LINES_KEPT = 10_000  # several times what a relay lets wait unacknowledged


class Seen:
    def __init__(self, path: Path) -> None:
        header, *lines = (path.read_text(errors="replace") if path.exists() else "").split("\n")
        if header.startswith("brigade-seen ") and header != _HEADER:
            raise newer_format(path)
        if header != _HEADER or lines[-1:] != [""] or len(lines) > 2 * _LINES_KEPT:
            write_private(path, "\n".join([_HEADER, *lines[-_LINES_KEPT:-1], ""]))
        self._file = path.open("a+b", buffering=0)
        self._read_up_to = 0
        self._status: dict[str, str] = {}

    def catch_up(self) -> None:
        """Read what has been added since the last time, which a predecessor that is still exiting may have done."""
        self._file.seek(self._read_up_to)
        whole_lines = b"".join(self._file.read().rpartition(b"\n")[:2])
        self._read_up_to += len(whole_lines)
        for line in whole_lines.decode(errors="replace").splitlines():
            status, _, message_id = line.partition(" ")
            self._note(message_id, status)

    def _note(self, message_id: str, status: str) -> None:
        if self._status.get(message_id) != "delivered":
            self._status[message_id] = status

    def status(self, message_id: str) -> str | None:
        return self._status.get(message_id)

    def record(self, message_ids: list[str], status: str) -> None:
        for message_id in message_ids:
            self._note(message_id, status)
        try:
            self._file.write(
                "".join(f"{status} {message_id}\n" for message_id in message_ids).encode()
            )
        except (
            OSError,
            ValueError,
        ) as error:  # the relay is still told, so at worst a restart repeats these
            log.warning("cannot record delivered mail: %s", error)

    def close(self) -> None:
        self._file.close()
