"""The record of what one session has been handed, whichever way it went in.

It is a log of lines: `brigade-seen 1`, then `delivered ID` or `posted ID`. A line is appended
before the relay is told, so a restart neither repeats mail nor waits for the relay to know. The
file is not synced: a power cut can repeat a message, and cannot lose one.

The line `cleared -` marks where the conversation was cleared or compacted, and `unsaved ID` takes a
delivery back. Neither changes anything for Brigade 0.1, which can therefore share the file.
"""

import logging
import sys
from collections import OrderedDict
from contextlib import suppress
from pathlib import Path

from brigade_mcp.local.files import newer_format, write_private

log = logging.getLogger(__name__)

_HEADER = "brigade-seen 1"
_CLEARED = "cleared"
_UNSAVED = "unsaved"

REMEMBERED = 10_000
"""How many messages are kept, on disk and in memory.

Only mail that is not yet acknowledged can come again, and this is ten times what a relay lets wait.
"""


def _tidy(path: Path) -> None:
    """Start the file, or rewrite one that is damaged, cut short or long."""
    text = path.read_text(errors="replace") if path.exists() else ""
    header, *lines = text.split("\n")
    if header.startswith("brigade-seen ") and header != _HEADER:
        raise newer_format(path)
    tidy_text = "\n".join([_HEADER, *lines[-REMEMBERED:-1], ""])
    if header != _HEADER or not text.endswith("\n"):
        write_private(path, tidy_text)
    elif len(lines) > 2 * REMEMBERED:
        # Windows cannot replace a file that a predecessor still has open. The next start will.
        with suppress(PermissionError):
            write_private(path, tidy_text)


class Seen:
    """The furthest status that each recent message has reached in this session."""

    def __init__(self, path: Path) -> None:
        _tidy(path)
        self._file = path.open("a+b", buffering=0)
        self._read_up_to = 0
        self._statuses: OrderedDict[str, str] = OrderedDict()
        self._delivered_since_clearing: set[str] | None = None

    def catch_up(self) -> None:
        """Read what was added since the last time, perhaps by a predecessor that is exiting."""
        self._file.seek(self._read_up_to)
        added = self._file.read()
        whole_lines = added[: added.rfind(b"\n") + 1]
        self._read_up_to += len(whole_lines)
        for line in whole_lines.decode(errors="replace").splitlines():
            status, _, message_id = line.partition(" ")
            self._note(message_id, sys.intern(status))

    def status(self, message_id: str) -> str | None:
        return self._statuses.get(message_id)

    def is_cleared_away(self, message_id: str) -> bool:
        """Whether the conversation has been cleared, and has not had this message since."""
        since = self._delivered_since_clearing
        return since is not None and message_id not in since

    def record_clearing(self) -> None:
        self.record(["-"], _CLEARED)

    def take_back(self, message_ids: list[str]) -> None:
        self.record(message_ids, _UNSAVED)

    def record(self, message_ids: list[str], status: str) -> None:
        for message_id in message_ids:
            self._note(message_id, status)
        lines = "".join(f"{status} {message_id}\n" for message_id in message_ids)
        try:
            self._file.write(lines.encode())
        except (OSError, ValueError) as error:
            # The relay is still told, so at worst a restart repeats this mail.
            log.warning("cannot record delivered mail: %s", error)

    def close(self) -> None:
        self._file.close()

    def _note(self, message_id: str, status: str) -> None:
        if status == _CLEARED:
            self._delivered_since_clearing = set()
            return
        if status == _UNSAVED:
            self._statuses.pop(message_id, None)
            if self._delivered_since_clearing:
                self._delivered_since_clearing.discard(message_id)
            return
        if status == "delivered" and self._delivered_since_clearing is not None:
            self._delivered_since_clearing.add(message_id)
        if self._statuses.get(message_id) != "delivered":
            self._statuses[message_id] = status
        self._statuses.move_to_end(message_id)
        if len(self._statuses) > REMEMBERED:
            self._forget_oldest()

    def _forget_oldest(self) -> None:
        message_id, _ = self._statuses.popitem(last=False)
        if message_id in (self._delivered_since_clearing or ()):
            # The clearing is older still. Were it kept, this message would seem to be cleared away.
            self._delivered_since_clearing = None
