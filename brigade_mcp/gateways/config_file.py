"""Reading a gateway's TOML file. It may hold secrets, so no error quotes a value."""

import re
import tomllib
from collections.abc import Collection
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from brigade_mcp import InvalidInput

_MOST_BYTES = 1024 * 1024
_HARMLESS_KEY = re.compile(r"#?[\w .@'+-]{1,64}")
_PLACE = re.compile(r"\(at line \d+, column \d+\)$")


def shown_key(key: str) -> str:
    """A key as an error may name it. A URL that was put on the wrong side is left out."""
    return f"`{key}`" if _HARMLESS_KEY.fullmatch(key) else "a key that is no name"


def is_web_url(text: str) -> bool:
    try:
        parts = urlsplit(text)
    except ValueError:
        return False
    is_one_word = text.isprintable() and " " not in text
    return is_one_word and parts.scheme in ("http", "https") and bool(parts.hostname)


class ConfigFile:
    """The settings in one file, each checked for its type as it is asked for."""

    def __init__(self, path: Path, *, keys: Collection[str]) -> None:
        self._path = path
        self._settings = self._parse()
        for key in self._settings:
            if key not in keys:
                raise self.fault(f"{shown_key(key)} is no setting. There are: {', '.join(keys)}.")

    def _parse(self) -> dict[str, Any]:
        try:
            with self._path.open("rb") as file:
                content = file.read(_MOST_BYTES + 1)
        except OSError as error:
            raise self.fault(f"it cannot be read ({error.strerror}).") from None
        if len(content) > _MOST_BYTES:
            raise self.fault("it is larger than 1 MiB.")
        try:
            return tomllib.loads(content.decode("utf-8-sig"))
        except (UnicodeDecodeError, RecursionError):
            raise self.fault("it is not TOML in UTF-8.") from None
        except tomllib.TOMLDecodeError as error:
            place = _PLACE.search(str(error))
            raise self.fault(f"it is not TOML {place[0] if place else '(at its end)'}.") from None

    def fault(self, cause: str) -> InvalidInput:
        return InvalidInput(f"{self._path}: {cause}")

    def value(self, key: str, default: object = None) -> object:
        return self._settings.get(key, default)

    def flag(self, key: str) -> bool:
        value = self.value(key, False)
        if not isinstance(value, bool):
            raise self.fault(f"`{key}` must be true or false.")
        return value

    def url(self, key: str) -> str | None:
        value = self.value(key)
        if value is None or (isinstance(value, str) and is_web_url(value)):
            return value
        raise self.fault(f"`{key}` must be an http:// or https:// address.")

    def table(self, key: str) -> dict[str, object]:
        value = self.value(key, {})
        if not isinstance(value, dict):
            raise self.fault(f"`{key}` must be a table, under the heading [{key}].")
        return value
