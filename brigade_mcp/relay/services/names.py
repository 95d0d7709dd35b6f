"""Checking the text that people choose, and quoting it in errors."""

import re
import unicodedata
from collections.abc import Iterable

from brigade_mcp.wire.errors import InvalidInput
from brigade_mcp.wire.limits import Limits
from brigade_mcp.wire.text import one_line, shorten

_CANDIDATES_SHOWN = 20
_NAME = re.compile(r"[^\W_][\w.@'+-]*( [\w.@'+-]+)*")
_RESERVED_NAME = re.compile("(?i)all$|(ses|cli|msg|inv)_")
_IDENTIFIER = re.compile(r"[A-Za-z0-9][A-Za-z0-9._+-]{0,39}")


def check_length(what: str, text: str | None, limit: int, setting: str) -> None:
    if text and len(text) > limit:
        raise InvalidInput(
            f"The {what} has {len(text)} characters; the limit is {limit} ({setting}). Shorten it."
        )


def without_marks(name: str) -> str:
    """The name less its combining marks, which many scripts need and `\\w` does not match."""
    return "".join(part for part in name if not unicodedata.category(part).startswith("M"))


def is_reserved(name: str) -> bool:
    return bool(_RESERVED_NAME.match(name))


def checked_name(name: str, limits: Limits) -> str:
    """A team's or member's name. It is shown as verified, so it may not look like markup."""
    name = name.strip().removeprefix("@")
    check_length("name", name, limits.name_chars, "name_chars")
    if not _NAME.fullmatch(without_marks(name)) or is_reserved(name):
        raise InvalidInput(
            "A name starts with a letter or digit, goes on with those, spaces and . _ - + @ ', "
            "and is neither `all` nor an id."
        )
    return name


def identifier(text: str | None) -> str | None:
    """A version or a host's name, or None if the text is anything more than one short word."""
    return text if text and _IDENTIFIER.fullmatch(text) else None


def quoted(text: str) -> str:
    return f"'{shorten(one_line(text), 80)}'"


def listed(candidates: Iterable[str]) -> str:
    """The first few candidates on one line, with a count of the rest."""
    names = list(candidates)
    if not names:
        return "none"
    shown = ", ".join(map(one_line, names[:_CANDIDATES_SHOWN]))
    if len(names) > _CANDIDATES_SHOWN:
        return f"{shown} and {len(names) - _CANDIDATES_SHOWN} more"
    return shown
