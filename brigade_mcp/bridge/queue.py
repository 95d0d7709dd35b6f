"""The answering side of the bridge: which requests wait, and how each gets one response."""

import json
import os
import re
import stat
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from brigade_mcp.bridge.claims import Claims
from brigade_mcp.bridge.folder import Folder, publish
from brigade_mcp.bridge.limits import LIFETIME_SECONDS
from brigade_mcp.bridge.request import Request, read_request
from brigade_mcp.wire.errors import Conflict, InvalidInput, NotFound

_PLAIN_NAME = re.compile(r"\w[\w.-]{0,127}", re.ASCII)

Response = dict[str, str | int]


def success(content: str, model: str = "") -> Response:
    return {
        "content": content,
        "model": model or "unknown",
        "input_tokens": 0,
        "output_tokens": 0,
        "stop_reason": "end_turn",
    }


def failure(reason: str) -> Response:
    return {"error": reason if reason.strip() else "The monitor gave no reason.", "content": ""}


def _check_name(request_id: str) -> None:
    if not _PLAIN_NAME.fullmatch(request_id):
        raise InvalidInput(
            "A request's id must be a plain file name: letters, digits, `_`, `-` and `.`."
        )


@dataclass(frozen=True)
class Entry:
    """A request file, not yet read."""

    path: Path
    status: os.stat_result

    @property
    def id(self) -> str:
        return self.path.stem

    @property
    def age(self) -> float:
        return max(time.time() - self.status.st_mtime, 0)

    @property
    def stamp(self) -> str:
        """What tells this file from a later one of the same name."""
        return f"{self.status.st_ino}:{self.status.st_mtime_ns}"

    @property
    def is_expired(self) -> bool:
        return self.age > LIFETIME_SECONDS

    @property
    def is_live_request(self) -> bool:
        """Whether a client may be waiting for it. Drafts and hidden files are not requests."""
        return self.path.suffix == ".json" and not self.id.startswith(".") and not self.is_expired

    @property
    def is_left_over(self) -> bool:
        """Whether it is a file of the protocol's that no client waits for any more."""
        is_folder = stat.S_ISDIR(self.status.st_mode)
        return self.is_expired and self.path.suffix in (".json", ".tmp") and not is_folder

    def read(self) -> Request:
        _check_name(self.id)
        return read_request(self.path)


def _entries(folder: Path) -> Iterator[Entry]:
    for path in folder.iterdir():
        with suppress(FileNotFoundError):
            yield Entry(path, path.lstat())


class Queue:
    """The requests in a folder, which any number of monitors and scripts may serve at once."""

    def __init__(self, folder: Folder) -> None:
        self.folder = folder
        self._claims = Claims(folder.claims)

    @contextmanager
    def _locked(self) -> Iterator[None]:
        self.folder.prepare()
        with self._claims.locked():
            yield

    def _state(self, entry: Entry) -> str | None:
        if self.folder.response(entry.id).exists():
            return "answered"
        return self._claims.state(entry.id, entry.stamp)

    def pending(self) -> list[tuple[Entry, bool]]:
        """The unanswered requests, oldest first, each with whether it is claimed."""
        with self._locked():
            entries = [entry for entry in _entries(self.folder.requests) if entry.is_live_request]
            entries.sort(key=lambda entry: (entry.status.st_mtime_ns, entry.id))
            self._claims.sweep({entry.id for entry in entries})
            states = [(entry, self._state(entry)) for entry in entries]
        return [(entry, state is not None) for entry, state in states if state != "answered"]

    def find(self, request_id: str) -> Entry:
        _check_name(request_id)
        self.folder.prepare()
        path = self.folder.request(request_id)
        with suppress(FileNotFoundError):
            entry = Entry(path, path.lstat())
            if not entry.is_expired:
                return entry
        raise NotFound(
            f"There is no request {request_id}: it has expired, or its client has withdrawn it."
        )

    def _find_unanswered(self, request_id: str, *, overrule: bool = False) -> Entry:
        entry = self.find(request_id)
        state = self._state(entry)
        if state == "answered":
            raise Conflict(f"Request {request_id} has been answered already.")
        if state and not overrule and not self._claims.is_mine(request_id):
            raise Conflict(f"Another monitor is answering request {request_id}.")
        return entry

    def claim(self, request_id: str, seconds: float, *, outlive_process: bool = False) -> None:
        """Take a free request, or extend this monitor's own lease."""
        with self._locked():
            entry = self._find_unanswered(request_id)
            self._claims.take(request_id, entry.stamp, seconds, outlive_process=outlive_process)

    def holds(self, request_id: str) -> bool:
        return self._claims.is_mine(request_id)

    def release(self, request_id: str) -> None:
        self._claims.forget(request_id)

    def answer(self, request_id: str, response: Response, *, overrule: bool = False) -> None:
        """The first response stands. `overrule` answers even what another monitor has claimed."""
        # The JSON is ASCII, which a client reads alike in any locale.
        data = json.dumps(response).encode()
        with self._locked():
            entry = self._find_unanswered(request_id, overrule=overrule)
            publish(self.folder.response(request_id), data)
            self._claims.finish(request_id, entry.stamp)

    def clean(self) -> int:
        """Remove the files that no client waits for any more, and count them."""
        with self._locked():
            entries = [*_entries(self.folder.requests), *_entries(self.folder.responses)]
            old = [entry.path for entry in entries if entry.is_left_over]
            for path in old:
                path.unlink(missing_ok=True)
            self._claims.sweep({entry.id for entry in _entries(self.folder.requests)})
        return len(old)
