"""What a session leaves on disk for its user: its status line, and which alerts it has raised."""

import os
import time
from contextlib import suppress
from pathlib import Path

from brigade_mcp.local import status_line
from brigade_mcp.local.files import home, private_folder
from brigade_mcp.local.system import busy_files
from brigade_mcp.wire.ids import digest

_TOUCH_SECONDS = status_line.FRESH_SECONDS / 3
_KEEP_STATUS_SECONDS = 86_400
_KEEP_ALERT_SECONDS = 60 * 86_400  # Unread mail has expired by then, at the default retention.


def _delete_old_files(folder: Path, seconds: float) -> None:
    oldest = time.time() - seconds
    for path in folder.glob("*"):
        with suppress(OSError):
            if path.stat().st_mtime < oldest:
                path.unlink()


class StatusFile:
    """The file from which `brigade statusline` reads one conversation's line.

    It is only a display, so a failure to write it never stops the session.
    """

    def __init__(self) -> None:
        self._path: Path | None = None
        self._shown: tuple[str, str] | None = None
        self._written_at = 0.0

    def show(self, conversation: str, line: str) -> None:
        """Write the line if it is new, or if the file would soon look like a dead session's."""
        is_recent = abs(time.time() - self._written_at) < _TOUCH_SECONDS
        if self._shown == (conversation, line) and is_recent:
            return
        self._shown = (conversation, line)
        self._written_at = time.time()
        with suppress(OSError):
            self._write(conversation, line)

    def _write(self, conversation: str, line: str) -> None:
        folder = private_folder(home() / status_line.FOLDER_NAME)
        path = folder / status_line.file_name(conversation)
        if path != self._path:
            self.remove()
            _delete_old_files(folder, _KEEP_STATUS_SECONDS)
            self._path = path
        draft = folder / f".{os.getpid()}.draft"
        draft.write_text(f"{status_line.FIRST_LINE}\n{line}", encoding="utf-8", newline="")
        busy_files.replace(draft, path)

    def remove(self) -> None:
        if self._path:
            with suppress(OSError):
                self._path.unlink()
        self._path = None


def claim_alert(subject: str) -> bool:
    """True for the first of this machine's sessions to ask, so that the person is alerted once."""
    try:
        folder = private_folder(home() / "alerts")
        (folder / digest(subject)[:24]).touch(exist_ok=False)
    except FileExistsError:
        return False
    except OSError:
        return True  # Two alerts are better than none.
    _delete_old_files(folder, _KEEP_ALERT_SECONDS)
    return True
