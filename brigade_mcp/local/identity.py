"""Which session this process is.

A conversation keeps its session across restarts, and a session keeps its id through all the conversations that
`/clear` gives it. Each process that claims a session gets a higher epoch, by which the relay tells it from the last.
"""

import fcntl
import itertools
import os
import time
from contextlib import suppress
from pathlib import Path

from brigade_mcp.local.files import Document, home, locked
from brigade_mcp.local.seen import Seen
from brigade_mcp.wire.ids import digest, new_id

_FORGET_AFTER_SECONDS = 365 * 86_400


class _Link(Document):
    session_id: str | None = None


class _State(Document):
    epoch: int = 0
    host_pid: int = 0
    status: str | None = None


def _is_running(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except OSError:
        return False
    return pid > 0


def _link_file(folder: Path, key: str) -> Path:
    return folder / f"link-{digest(key)[:24]}.json"


def _is_taken(folder: Path, session_id: str, *, by_same_host_too: bool) -> bool:
    """A live server holds a shared lock. One whose host has gone is about to exit, and does not count."""
    with open(folder / f"{session_id}.lock", "ab") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            host = _State.load(folder / f"{session_id}.json").host_pid
            return _is_running(host) and (by_same_host_too or host != os.getppid())
    return False


class Identity:
    def __init__(self, scope: str, *, conversation: str | None, workplace: str) -> None:
        """With no conversation id, as under other MCP clients, a process takes the first free one of its workplace."""
        self._folder = folder = home() / "sessions" / scope
        keys = (
            [conversation]
            if conversation
            else (f"{workplace}\0{number}" for number in itertools.count())
        )
        with locked(folder):
            _forget_old(folder)
            self.session_id = new_id("ses")
            for key in keys:
                known = _Link.load(_link_file(folder, key)).session_id
                if not known or not _is_taken(folder, known, by_same_host_too=not conversation):
                    self.session_id = known or self.session_id
                    _Link(session_id=self.session_id).save(_link_file(folder, key))
                    break
            self._lock = open(folder / f"{self.session_id}.lock", "ab")  # noqa: SIM115
            fcntl.flock(self._lock, fcntl.LOCK_SH)
            self._file = folder / f"{self.session_id}.json"
            state = _State.load(self._file)
            state.epoch, state.host_pid = state.epoch + 1, os.getppid()
            state.save(self._file)
            self.epoch, self.status = state.epoch, state.status
            self.seen = Seen(folder / f"{self.session_id}.seen")

    def adopt(self, conversation: str) -> bool:
        """Make a conversation this session's. False if it has a session of its own, which is free to be resumed."""
        with locked(self._folder):
            link = _link_file(self._folder, conversation)
            known = _Link.load(link).session_id
            if not known:
                _Link(session_id=self.session_id).save(link)
            return (
                not known
                or known == self.session_id
                or _is_taken(self._folder, known, by_same_host_too=False)
            )

    def save_status(self, status: str | None) -> None:
        self.status = status
        with locked(self._folder):
            _State.load(self._file).model_copy(update={"status": status}).save(self._file)

    def release(self) -> None:
        self.seen.close()
        self._lock.close()


def _forget_old(folder: Path) -> None:
    """Once a day, delete what has not been used for a year."""
    stamp, now = folder / "swept", time.time()
    if stamp.exists() and stamp.stat().st_mtime > now - 86_400:
        return
    stamp.touch()
    for path in folder.glob("*.json"):
        with suppress(OSError):
            if path.stat().st_mtime < now - _FORGET_AFTER_SECONDS:
                for suffix in (".json", ".seen", ".lock"):
                    path.with_suffix(suffix).unlink()
