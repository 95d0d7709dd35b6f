"""Reads Claude Code's settings from every source, by Claude Code's own rules of precedence."""

import json
import os
import sys
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from brigade_mcp.local.repository import repository_root
from brigade_mcp.local.system.stored_settings import machine_policy

Source = dict[str, Any]

_INBOUND_VALUES = ("accept", "hold", "refuse")
_MACOS_PROFILE = "com.anthropic.claudecode.plist"


def config_folder() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")


def managed_folder() -> Path:
    """Where an organisation puts the settings that its users cannot change."""
    if sys.platform == "win32":
        return Path("C:/Program Files/ClaudeCode")
    on_macos = sys.platform == "darwin"
    return Path("/Library/Application Support/ClaudeCode" if on_macos else "/etc/claude-code")


def read_object(source: Path | str) -> Source:
    """The JSON object in a file or in a string. It is empty where there is none."""
    try:
        value = json.loads(source.read_bytes() if isinstance(source, Path) else source)
    except (OSError, ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def flag_values(command_line: Sequence[str], *names: str) -> list[str]:
    """The words that follow a flag, up to the next flag, wherever it is given."""
    values = []
    is_inside = False
    for word in command_line:
        if word == "--":
            break
        if word.startswith("-"):
            flag, equals, value = word.partition("=")
            is_inside = flag in names
            if is_inside and equals:
                values.append(value)
        elif is_inside:
            values.append(word)
    return values


def local_settings_folder(folder: Path) -> Path:
    """A repository keeps one settings.local.json at its root, for all subfolders and worktrees."""
    root = repository_root(folder)
    if root is None or root == Path.home():
        return folder
    return root


def _macos_profile() -> Source:
    if sys.platform != "darwin":
        return {}
    else:  # noqa: RET505 (mypy skips another platform's code only inside `else`)
        import getpass
        import plistlib

        profiles = Path("/Library/Managed Preferences")
        for folder in (profiles / getpass.getuser(), profiles):
            try:
                return dict(plistlib.loads((folder / _MACOS_PROFILE).read_bytes()))
            except (OSError, ValueError, TypeError):
                continue
        return {}


def _windows_policy() -> Source:
    return read_object(machine_policy("ClaudeCode", "Settings") or "{}")


def _managed_files() -> Source:
    folder = managed_folder()
    merged = read_object(folder / "managed-settings.json")
    for path in sorted(folder.glob("managed-settings.d/[!.]*.json")):
        merged |= read_object(path)
    return merged


def _managed() -> Source:
    """Claude Code uses the first managed source that has any key, and ignores the rest."""
    from_server = read_object(config_folder() / "remote-settings.json")
    return from_server or _macos_profile() or _windows_policy() or _managed_files()


class Settings:
    """The settings of a session in `folder`, as they are at this moment.

    A path on the command line is relative to `started_in`, the folder where Claude Code started.
    """

    def __init__(
        self,
        folder: Path,
        *,
        command_line: Sequence[str] = (),
        started_in: Path | None = None,
    ) -> None:
        self._command_line = command_line
        chosen = flag_values(command_line, "--setting-sources")
        enabled = chosen[0].split(",") if chosen else ["user", "project", "local"]

        # These are the sources that a cloned repository cannot write, the strongest first.
        self._trusted = [_managed()]
        for value in flag_values(command_line, "--settings")[:1]:
            is_inline = value.lstrip().startswith("{")
            self._trusted.append(
                read_object(value if is_inline else (started_in or folder) / value)
            )
        if "user" in enabled:
            self._trusted.append(read_object(config_folder() / "settings.json"))

        self._of_project = []
        shared_file = folder / ".claude" / "settings.json"
        if "project" in enabled and shared_file.parent != config_folder():
            self._of_project.append(read_object(shared_file))
        if "local" in enabled:
            for place in {folder, local_settings_folder(folder)}:
                self._of_project.append(read_object(place / ".claude" / "settings.local.json"))

    def accepts_peer_messages(self) -> bool:
        """Apply `crossSessionInbound`: the strongest source wins, but a project may be stricter."""
        for source in self._of_project:
            if source.get("crossSessionInbound") in ("hold", "refuse"):
                return False
        for source in self._trusted:
            value = source.get("crossSessionInbound")
            if value in _INBOUND_VALUES:
                return bool(value == "accept")
        return True

    def allows_tool(self, tool: str) -> bool:
        """Whether a rule lets the model call this MCP tool without asking."""
        allowed = self._has_rule("allow", tool, flags=("--allowedTools", "--allowed-tools"))
        return allowed and not self.asks_before_tool(tool) and not self.denies_tool(tool)

    def asks_before_tool(self, tool: str) -> bool:
        return self._has_rule("ask", tool)

    def denies_tool(self, tool: str) -> bool:
        return self._has_rule("deny", tool, flags=("--disallowedTools", "--disallowed-tools"))

    def _has_rule(self, kind: str, tool: str, *, flags: Sequence[str] = ()) -> bool:
        rules = " ".join(flag_values(self._command_line, *flags)).replace(",", " ").split()
        for source in (*self._trusted, *self._of_project):
            permissions = source.get("permissions")
            if isinstance(permissions, dict) and isinstance(permissions.get(kind), list):
                rules += map(str, permissions[kind])
        server = tool.rpartition("__")[0]
        return any(rule == server or fnmatchcase(tool, rule) for rule in rules)
