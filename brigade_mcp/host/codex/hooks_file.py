"""Adds Brigade's hooks to the user's hooks.json, and takes them out again.

Codex remembers its user's trust in a hook by the hook's place in its list, so Brigade's go last.
"""

import json
from pathlib import Path
from typing import Any

from brigade_mcp.local.user_files import read_if_there, replace_file
from brigade_mcp.wire.errors import InvalidInput

Groups = dict[str, list[Any]]
"""The groups of hooks for each event."""


def _is_brigades(group: object) -> bool:
    match group:
        case {"hooks": [{"type": "mcp_tool", "tool": "TeamHook"}]}:
            return True
    return False


class HooksFile:
    """The file as it is now."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / "hooks.json"
        try:
            self._content = json.loads(read_if_there(self.path) or b"{}")
        except (ValueError, RecursionError) as error:
            raise InvalidInput(f"{self.path} is not valid JSON: {error}.") from None
        events = self._content.get("hooks", {}) if isinstance(self._content, dict) else None
        if not isinstance(events, dict) or not all(isinstance(x, list) for x in events.values()):
            raise InvalidInput(f'In {self.path}, "hooks" must hold a list for each event.')
        self._events: Groups = events

    def brigades(self) -> Groups:
        found = {name: list(filter(_is_brigades, each)) for name, each in self._events.items()}
        return {name: groups for name, groups in found.items() if groups}

    def places(self) -> list[tuple[str, int]]:
        """The event and the position of each of Brigade's groups."""
        return [
            (name, position)
            for name, groups in self._events.items()
            for position, group in enumerate(groups)
            if _is_brigades(group)
        ]

    def replace_brigades(self, wanted: Groups) -> None:
        """A file that holds nothing else afterwards is deleted."""
        present = self.brigades()
        if present == wanted:
            return
        for name in present | wanted:
            if present.get(name) == wanted.get(name):
                continue
            others = [group for group in self._events.get(name, []) if not _is_brigades(group)]
            self._events[name] = others + wanted.get(name, [])
            if not self._events[name]:
                del self._events[name]
        content = self._content | {"hooks": self._events}
        if content == {"hooks": {}} and not self.path.is_symlink():
            self.path.unlink(missing_ok=True)
        else:
            text = json.dumps(content, indent=2, ensure_ascii=False) + "\n"
            replace_file(self.path, text.encode())
