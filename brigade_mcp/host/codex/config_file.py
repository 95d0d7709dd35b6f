"""Edits Codex's config.toml, and keeps its comments, its order and its other entries."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from brigade_mcp.local.user_files import read_if_there, replace_file
from brigade_mcp.wire.errors import InvalidInput

Key = tuple[str, ...]
"""The names of the tables that lead to a value, and then its own."""


class ConfigFile:
    """The file as it is now. Changes stay in memory until `save`. None stands for no value."""

    def __init__(self, folder: Path) -> None:
        import tomlkit  # Every `brigade doctor` imports this module, mostly with no Codex there.

        self.path = folder / "config.toml"
        try:
            self._document = tomlkit.parse((read_if_there(self.path) or b"").decode())
        except (ValueError, tomlkit.exceptions.TOMLKitError) as error:
            raise InvalidInput(f"{self.path} is not valid TOML: {error}.") from None
        self._values: dict[str, Any] = self._document.unwrap()

    def get(self, key: Key) -> Any:
        value: Any = self._values
        for name in key:
            value = value.get(name) if isinstance(value, dict) else None
        return value

    def set(self, key: Key, value: object) -> None:
        if value is None:
            _delete(self._document, key)
            _delete(self._values, key)
            return
        for top in (self._document, self._values):
            self._put(top, key, value)

    def _put(self, table: Any, key: Key, value: object) -> None:
        name, *rest = key
        if rest and name in table:
            if not isinstance(table[name], Mapping):
                raise InvalidInput(f"In {self.path}, {name} is not a table.")
            self._put(table[name], tuple(rest), value)
            return
        for inner in reversed(rest):
            value = {inner: value}
        table[name] = value

    def save(self) -> None:
        """Write nothing unless the new text means exactly what it should."""
        text = self._document.as_string()
        try:
            is_right = tomllib.loads(text) == self._values
        except ValueError:
            is_right = False
        if not is_right:
            raise InvalidInput(f"Brigade cannot edit {self.path} safely, as it is laid out.")
        replace_file(self.path, text.encode())


def _delete(table: Any, key: Key) -> None:
    """Delete a value, and each table that this leaves empty."""
    name, *rest = key
    if name not in table:
        return
    if rest and isinstance(table[name], Mapping):
        _delete(table[name], tuple(rest))
    if name in table and (not rest or table[name] == {}):
        del table[name]
