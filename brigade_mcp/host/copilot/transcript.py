"""Follows the file in which Copilot records a conversation, one event to a line.

It shows what no hook does: what went into the conversation, an interruption, a dialog and a failed
request. It lags a little behind the hooks, as `progress.py` explains.
"""

import json
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

REWOUND = "rewound"
"""The type of an entry that stands for the file having been cut back."""

_TAIL_BYTES = 64
_RECENT_BYTES = 256 * 1024


@dataclass(frozen=True, kw_only=True)
class Entry:
    """One recorded event. `subagent_id` is None in the main conversation."""

    type: str
    data: dict[str, Any] = field(default_factory=dict)
    subagent_id: str | None = None


class Transcript:
    """Gives each entry once."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._position = 0
        self._tail = b""  # These are the last bytes before the position.

    def read_recent(self) -> list[Entry]:
        """Start to follow the file. Return the last entries, as a turn may already be running."""
        self._skip_to_end(less=_RECENT_BYTES)
        return self.read_new()

    def _skip_to_end(self, *, less: int = 0) -> None:
        try:
            with self._path.open("rb") as file:
                self._position = max(0, file.seek(0, os.SEEK_END) - less)
                file.seek(max(0, self._position - _TAIL_BYTES))
                self._tail = file.read(min(self._position, _TAIL_BYTES))
        except OSError:
            self._position = 0
            self._tail = b""

    def read_new(self) -> list[Entry]:
        try:
            with self._path.open("rb") as file:
                file.seek(self._position - len(self._tail))
                content = file.read()
        except OSError:
            return []  # The file is made at the first prompt.
        if not content.startswith(self._tail):
            self._skip_to_end()
            return [Entry(type=REWOUND)]

        end = max(content.rfind(b"\n") + 1, len(self._tail))  # The last line may be unfinished.
        lines = content[len(self._tail) : end]
        self._position += len(lines)
        self._tail = content[:end][-_TAIL_BYTES:]
        return [entry for entry in map(_parse, lines.splitlines()) if entry]


def _parse(line: bytes) -> Entry | None:
    try:
        event = json.loads(line)
    except (ValueError, RecursionError):
        return None
    match event:
        case {"type": str(name), "data": dict(data)}:
            return Entry(type=name, data=data, subagent_id=event.get("agentId"))
    return None
