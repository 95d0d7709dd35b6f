"""How far the transcript has got.

Copilot writes it only after a moment in which nothing happens. So when a hook runs, the steps that
led to that hook may still be missing from it.
"""

from collections import deque
from collections.abc import Mapping
from typing import Any

from brigade_mcp.host.copilot.transcript import Entry

_MOST_REMEMBERED = 100


class RecordedHooks:
    """The latest hooks whose start the transcript shows. Each is known by its name and time."""

    def __init__(self) -> None:
        self._started: deque[tuple[object, object]] = deque(maxlen=_MOST_REMEMBERED)

    def note(self, entry: Entry) -> None:
        given = entry.data.get("input")
        if entry.type == "hook.start" and isinstance(given, dict):
            self._started.append((entry.data.get("hookType"), given.get("timestamp")))

    def has(self, hook: Mapping[str, Any]) -> bool:
        return (hook.get("event"), hook.get("timestamp")) in self._started
