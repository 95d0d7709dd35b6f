"""Which session this process is.

A conversation keeps its session across restarts, and a session keeps its id through all the
conversations that clearing gives it. Each process that claims a session gets a higher epoch, by
which the relay tells it from the last.
"""

import itertools
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from brigade_mcp.local.files import Document, home, locked
from brigade_mcp.local.seen import Seen
from brigade_mcp.local.system.locks import FileLock, is_locked
from brigade_mcp.local.system.processes import is_running, parent_pid
from brigade_mcp.wire.ids import digest, new_id

_DAY_SECONDS = 86_400
_FORGET_AFTER_SECONDS = 365 * _DAY_SECONDS
_START_OF_2025 = 1_735_689_600


class _Link(Document):
    """Names the session of a conversation or of a workplace."""

    session_id: str | None = None


class _State(Document):
    epoch: int = 0
    host_pid: int = 0
    status: str | None = None


def _epoch_after_lost_state() -> int:
    """An epoch above any that the lost file can have held, since starts are rarer than seconds."""
    return max(1, int(time.time()) - _START_OF_2025)


class Identity:
    """This process's claim on a session, held until `release`.

    With no conversation id, a process takes the first free session of its workplace. A
    conversation that was `moved_from` another takes that one's session.
    """

    def __init__(
        self,
        scope: str,
        *,
        conversation: str | None,
        workplace: str,
        moved_from: str | None = None,
    ) -> None:
        self._folder = home() / "sessions" / scope
        with locked(self._folder):
            _forget_old(self._folder)
            self.session_id, is_new = self._choose_session(conversation, workplace, moved_from)
            self._state_file = self._folder / f"{self.session_id}.json"

            state = _State.load(self._state_file)
            if not is_new and state.epoch == 0:
                state.epoch = _epoch_after_lost_state()
            state.epoch += 1
            state.host_pid = parent_pid()
            state.save(self._state_file)
            self.epoch = state.epoch
            self.status = state.status

            self.seen = Seen(self._folder / f"{self.session_id}.seen")
            self._lock = FileLock(self._folder / f"{self.session_id}.lock", shared=True)

    def adopt(self, conversation: str) -> bool:
        """Make a conversation this session's. Return False if its own session is free to resume."""
        with locked(self._folder):
            link_file = self._link_file(conversation)
            known = _Link.load(link_file).session_id
            if not known:
                _Link(session_id=self.session_id).save(link_file)
                return True
            return known == self.session_id or self._is_taken(known, by_same_host_too=False)

    def save_status(self, status: str | None) -> None:
        self.status = status
        with locked(self._folder):
            state = _State.load(self._state_file)
            state.epoch = max(state.epoch, self.epoch)
            state.status = status
            state.save(self._state_file)

    def release(self) -> None:
        self.seen.close()
        self._lock.close()

    def _choose_session(
        self, conversation: str | None, workplace: str, moved_from: str | None
    ) -> tuple[str, bool]:
        """Return a session's id, and whether it is new."""
        if conversation and moved_from and not self._link_file(conversation).exists():
            # The process that it moved from may still be exiting, so it does not count as taken.
            link = _Link.load(self._link_file(moved_from))
            if link.session_id:
                link.save(self._link_file(conversation))
                return link.session_id, False

        keys: Iterable[str] = (f"{workplace}\0{number}" for number in itertools.count())
        if conversation:
            keys = [conversation]
        for key in keys:
            link_file = self._link_file(key)
            known = _Link.load(link_file).session_id
            if known and self._is_taken(known, by_same_host_too=not conversation):
                continue
            session_id = known or new_id("ses")
            _Link(session_id=session_id).save(link_file)
            return session_id, not known
        return new_id("ses"), True

    def _link_file(self, key: str) -> Path:
        return self._folder / f"link-{digest(key)[:24]}.json"

    def _is_taken(self, session_id: str, *, by_same_host_too: bool) -> bool:
        """A live server holds the lock. One whose host has gone is exiting, and does not count."""
        if not is_locked(self._folder / f"{session_id}.lock"):
            return False
        host_pid = _State.load(self._folder / f"{session_id}.json").host_pid
        if host_pid == parent_pid():
            return by_same_host_too
        return is_running(host_pid)


def _forget_old(folder: Path) -> None:
    """Once a day, delete what has not been used for a year."""
    stamp = folder / "swept"
    now = time.time()
    if stamp.exists() and stamp.stat().st_mtime > now - _DAY_SECONDS:
        return
    stamp.touch()
    for path in folder.glob("*.json"):
        with suppress(OSError):
            if path.stat().st_mtime < now - _FORGET_AFTER_SECONDS:
                for suffix in (".json", ".seen", ".lock"):
                    path.with_suffix(suffix).unlink()
