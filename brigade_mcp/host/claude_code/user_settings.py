"""Editing the user's own settings.json of Claude Code, and putting it back as it was."""

import json
import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from brigade_mcp.local.system.shells import QUOTES_ANY_TEXT, percent_encoded, shell_command
from brigade_mcp.local.user_files import read_if_there, replace_file
from brigade_mcp.wire.errors import InvalidInput

Settings = dict[str, Any]

REFRESH_SECONDS = 5
_STATUS_LINE_SCRIPT = "brigade_mcp/local/status_line.py"
_OBJECTS = ("enabledPlugins", "extraKnownMarketplaces", "permissions", "statusLine")


def _check_shape(settings: object) -> None:
    """Raise `ValueError` unless each part that Brigade edits has the type that it should."""
    if not isinstance(settings, dict):
        raise ValueError("it is no JSON object")
    for key in _OBJECTS:
        if not isinstance(settings.get(key, {}), dict):
            raise ValueError(f"{key} is no object")
    if not isinstance(settings.get("permissions", {}).get("allow", []), list):
        raise ValueError("permissions.allow is no list")
    if not isinstance(settings.get("statusLine", {}).get("command", ""), str):
        raise ValueError("statusLine.command is no string")


class SettingsFile:
    """One settings.json. A file that cannot be understood is never written."""

    def __init__(self, config_folder: Path) -> None:
        self.path = config_folder / "settings.json"

    def _refusal(self, error: Exception) -> InvalidInput:
        return InvalidInput(f"{self.path} is left alone, as it has a fault: {error}. Mend it.")

    def text(self) -> str | None:
        """The file's content, or None where there is no file."""
        content = read_if_there(self.path)
        try:
            return None if content is None else content.decode()
        except UnicodeDecodeError as error:
            raise self._refusal(error) from None

    def _parse(self, text: str | None) -> Settings:
        content = (text or "").removeprefix("\ufeff")
        try:
            settings: Settings = json.loads(content) if content.strip() else {}
            _check_shape(settings)
        except (ValueError, RecursionError) as error:
            raise self._refusal(error) from None
        return settings

    def read(self) -> Settings:
        return self._parse(self.text())

    @contextmanager
    def editing(self) -> Iterator[Settings]:
        """Yield the settings, and write them back with the file's own indentation.

        This also overwrites what `claude plugin` did to the file meanwhile. That command reorders
        the keys, and drops any permission rule that it does not understand.
        """
        before = self.text()
        settings = self._parse(before)
        try:
            yield settings
        except BaseException:
            self._put_back(before)
            raise
        first_indent = re.search(r"^[ \t]+", before or "", re.M)
        indent = first_indent[0] if first_indent else 2
        text = json.dumps(settings, indent=indent, ensure_ascii=False) + "\n"
        # Half of a surrogate pair is valid in JSON, but only as the escape that this writes.
        replace_file(self.path, text.encode(errors="backslashreplace"))

    @contextmanager
    def unchanged(self) -> Iterator[None]:
        """Undo whatever `claude plugin` does to the file meanwhile."""
        before = self.text()
        try:
            yield
        finally:
            self._put_back(before)

    def _put_back(self, text: str | None) -> None:
        if text is None:
            self.path.resolve().unlink(missing_ok=True)
        elif read_if_there(self.path) != text.encode():
            replace_file(self.path, text.encode())

    def tidy(self, original_text: str | None) -> None:
        """Drop the containers that only Brigade needed. With no other edit, restore each byte."""
        original = self._parse(original_text)
        with self.editing() as settings:
            permissions = settings.get("permissions", {})
            if permissions.get("allow") == [] and "allow" not in original.get("permissions", {}):
                del permissions["allow"]
            for key in _OBJECTS:
                if settings.get(key) == {} and key not in original:
                    del settings[key]
        if settings == original:
            self._put_back(original_text)


def _brigade_words(settings: Settings) -> list[str] | None:
    """The words of the status line's command, if `brigade setup` wrote it."""
    try:
        words = shlex.split(settings.get("statusLine", {}).get("command", ""))
    except ValueError:
        return None
    is_ours = len(words) in (4, 6) and words[3].endswith(_STATUS_LINE_SCRIPT)
    return words if is_ours and words[4:5] in ([], ["--after"], ["--after-encoded"]) else None


def status_line_python(settings: Settings) -> Path | None:
    """The Python that Brigade's status line is set to run on."""
    words = _brigade_words(settings)
    return Path(words[0]) if words else None


def own_status_line(settings: Settings) -> str:
    """The command of the user's own status line, whether or not Brigade's runs it now."""
    words = _brigade_words(settings)
    if words is None:
        return str(settings.get("statusLine", {}).get("command", ""))
    if len(words) == 4:
        return ""
    return unquote(words[5]) if words[4] == "--after-encoded" else words[5]


def status_line_with_brigade(settings: Settings, command: Sequence[str]) -> Settings:
    """The `statusLine` setting that shows Brigade's line below the user's own."""
    own = own_status_line(settings)
    words = list(command)
    if own:
        words += ["--after", own] if QUOTES_ANY_TEXT else ["--after-encoded", percent_encoded(own)]
    setting = {**settings.get("statusLine", {}), "type": "command", "command": shell_command(words)}
    # Mail is held and links drop while a session is idle, when no event redraws the line.
    setting.setdefault("refreshInterval", REFRESH_SECONDS)
    return setting


def remove_status_line(settings: Settings, *, with_refresh: bool) -> None:
    """Give the status line back to the user's own command. One that they have replaced stays."""
    if _brigade_words(settings) is None:
        return
    own = own_status_line(settings)
    if not own:
        del settings["statusLine"]
        return
    setting = settings["statusLine"]
    setting["command"] = own
    if with_refresh and setting.get("refreshInterval") == REFRESH_SECONDS:
        del setting["refreshInterval"]
