"""Edits Codex's config.toml, and keeps its comments, its order and its other entries."""

import copy
import tomllib
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from brigade_mcp.local.user_files import read_if_there, replace_file
from brigade_mcp.wire.errors import InvalidInput

Key = tuple[str, ...]
"""The names of the tables that lead to a value, and then its own."""


class ConfigFile:
    """The file as it is now. Changes stay in memory until `save`. None stands for no value."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / "config.toml"
        try:
            self._text = (read_if_there(self.path) or b"").decode()
            self._values = tomllib.loads(self._text)
        except ValueError as error:
            raise InvalidInput(f"{self.path} is not valid TOML: {error}.") from None

    def get(self, key: Key) -> Any:
        value: Any = self._values
        for name in key:
            value = value.get(name) if isinstance(value, dict) else None
        return value

    def set(self, key: Key, value: object) -> None:
        """Take only an edit after which the text means exactly what it should."""
        import tomlkit  # Reading needs no more than the standard library.

        if value == self.get(key):
            return
        wanted = copy.deepcopy(self._values)
        self._change(wanted, key, value, new_table=dict)
        # Among dotted keys, a table with a header would capture the keys that follow it.
        for new_table in (dict, tomlkit.inline_table):
            with suppress(ValueError, tomlkit.exceptions.TOMLKitError):
                document = tomlkit.parse(self._text)
                self._change(document, key, value, new_table=new_table)
                if tomllib.loads(document.as_string()) == wanted:
                    self._text = document.as_string()
                    self._values = wanted
                    return
        raise InvalidInput(f"Brigade cannot safely change {'.'.join(key)} in {self.path}.")

    def _change(self, table: Any, key: Key, value: object, *, new_table: Callable[[], Any]) -> None:
        if value is None:
            _delete(table, key)
            return
        name, *rest = key
        if rest and name in table:
            if not isinstance(table[name], Mapping):
                raise InvalidInput(f"In {self.path}, {name} is not a table.")
            self._change(table[name], tuple(rest), value, new_table=new_table)
            return
        for inner in reversed(rest):
            outer = new_table()
            outer[inner] = value
            value = outer
        table[name] = value

    def save(self) -> None:
        replace_file(self.path, self._text.encode())


def _delete(table: Any, key: Key) -> None:
    """Delete a value, and each table that this leaves empty."""
    name, *rest = key
    if name not in table:
        return
    if rest and isinstance(table[name], Mapping):
        _delete(table[name], tuple(rest))
    if name in table and (not rest or table[name] == {}):
        del table[name]
