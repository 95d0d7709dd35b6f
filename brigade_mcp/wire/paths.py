"""Paths and globs from a repository's root: how they are written, and how they are compared.

A *path* names one file. A *pattern* is what a claim holds: a file, a folder or a glob.
"""

import re
import unicodedata
from collections.abc import Iterable

from brigade_mcp.wire.errors import InvalidInput
from brigade_mcp.wire.text import inert, printable, shorten

PATH_CHARS = 1024
WILDCARDS_PER_GLOB = 16
GLOBS_FROM_BRACES = 32

_QUOTED_CHARS = 80
_ABSOLUTE = re.compile(r"/|[A-Za-z]:/")
# Copying a path from a file or a page can bring these along.
_PADDING = re.compile(r"^[\s\ufeff\u200b]+|[\s\ufeff\u200b]+$")
_WILDCARD = re.compile(r"\*+|\?")
_CHOICE = re.compile(r"\{([^{}]*,[^{}]*)\}")
# Other brackets are plain characters, as in `app/[id]/page.tsx`.
_CHARACTER_CLASS = re.compile(r"\[[!^]?(?:(?:\w-\w)+|\d+)\]")
_LINE_BREAKS = str.maketrans({"\t": "␉", "\n": "␊", "\r": "␍", "\u2028": "␊", "\u2029": "␊"})


def visible(name: str) -> str:
    """A file's name with a symbol for each control character, so that it can be shared."""
    if name.isascii() and name.isprintable():
        return name
    # An escape's backslash would be taken for a separator.
    parts = name.translate(_LINE_BREAKS).split("\\")
    return "\\".join(printable(part).replace("\\", "%") for part in parts)


def path_key(path: str) -> str:
    """The form in which paths are compared. Letter case and Unicode's forms make no difference.

    They make none on a Mac's disk, and one teammate with a Mac is enough for a clash.
    """
    path = visible(path).replace("\\", "/")
    if path.isascii():
        return path.lower()
    return unicodedata.normalize("NFC", unicodedata.normalize("NFD", path).casefold())


def is_glob(pattern: str) -> bool:
    return "*" in pattern or "?" in pattern


def clean_path(path: str) -> str:
    """A file's path as it is stored and shown. Raises `InvalidInput` if it cannot be one."""
    cleaned = _clean(path)
    if not cleaned:
        raise _refusal(path, "names no file")
    return cleaned


def clean_patterns(patterns: Iterable[str]) -> list[str]:
    """Patterns as they are stored and shown: `{a,b}` is spelt out, and repeats are dropped."""
    cleaned: dict[str, str] = {}
    for written in patterns:
        _check_length(written)
        for choice in _spell_out(_PADDING.sub("", written)):
            pattern = _clean_pattern(choice)
            cleaned.setdefault(pattern_key(pattern), pattern)
    return list(cleaned.values())


def pattern_key(pattern: str) -> str:
    """What is equal for two ways to write one clean pattern, such as `Src` and `src/**`."""
    key = path_key(pattern)
    folder = key.removesuffix("/**")
    return key if is_glob(folder) else folder


def _clean(path: str) -> str:
    _check_length(path)
    if visible(path) != path:
        raise _refusal(path, "has a control character")
    slashed = unicodedata.normalize("NFC", path).replace("\\", "/")
    _check_length(slashed)
    if _ABSOLUTE.match(slashed):
        raise _refusal(path, "is absolute. Give it from the repository's root, as in src/app.py")
    parts = [part for part in slashed.split("/") if part not in ("", ".")]
    if ".." in parts:
        raise _refusal(path, "has `..` in it. Give it from the repository's root, as in src/app.py")
    return "/".join(parts)


def _clean_pattern(written: str) -> str:
    if not written:
        raise InvalidInput("A path is empty. Give a file, a folder or a glob, such as src/*.py.")
    if written == "~" or written.startswith("~/"):
        raise _refusal(written, "is absolute. Give it from the repository's root, as in src/app.py")
    pattern = _clean(written) or "**"
    if len(_WILDCARD.findall(pattern)) > WILDCARDS_PER_GLOB:
        raise _refusal(written, f"has more than {WILDCARDS_PER_GLOB} wildcards")
    if _CHARACTER_CLASS.search(pattern):
        raise _refusal(written, "has a range in brackets. A glob knows only *, **, ? and {a,b}")
    if pattern.startswith("!") and is_glob(pattern):
        raise _refusal(written, "starts with `!`, and a claim cannot leave out files")
    return re.sub(r"\*{3,}", "**", pattern)


def _spell_out(written: str) -> list[str]:
    waiting = [written]
    finished: list[str] = []
    while waiting:
        pattern = waiting.pop(0)
        choice = _CHOICE.search(pattern)
        if choice is None:
            finished.append(pattern)
            continue
        for option in choice[1].split(","):
            waiting.append(pattern[: choice.start()] + option + pattern[choice.end() :])
        if len(waiting) + len(finished) > GLOBS_FROM_BRACES:
            raise _refusal(written, f"has braces that give more than {GLOBS_FROM_BRACES} paths")
    return finished


def _check_length(path: str) -> None:
    if len(path) > PATH_CHARS:
        raise _refusal(path, f"is longer than {PATH_CHARS:,} characters")


def _refusal(path: str, fault: str) -> InvalidInput:
    quoted = inert(visible(shorten(path, _QUOTED_CHARS)))
    return InvalidInput(f'The path "{quoted}" {fault}.')
