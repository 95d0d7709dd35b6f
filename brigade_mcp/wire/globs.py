"""Matching clean patterns against paths, and against each other.

`*` and `?` stay within one name, and `**` stands for any number of folders. A glob with no slash
matches at any depth. Whatever matches a folder covers all that is in it.

The usual translations of a glob can backtrack for minutes, and cannot compare two globs. Here the
time is at most the product of the two lengths.
"""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Generic, TypeVar

from brigade_mcp.wire.paths import is_glob, pattern_key

Value = TypeVar("Value")

_ANY_FOLDERS = "**"
_FRAGMENT_CHARS = 3


class Pattern:
    """A clean pattern, ready to be matched."""

    def __init__(self, text: str) -> None:
        self.key = pattern_key(text)
        self.is_glob = is_glob(self.key)
        self.names = self.key.split("/")
        if self.is_glob and len(self.names) == 1:
            self.names.insert(0, _ANY_FOLDERS)
        # Every path that matches has each of these in it.
        self.literals = [part for part in re.split(r"/?\*\*+/?|[*?]", self.key) if part]

    def covers(self, key: str) -> bool:
        """Whether it matches the path with this `path_key`, or a folder above that path."""
        if not self.is_glob:
            return key == self.key or key.startswith(self.key + "/")
        for literal in self.literals:
            if literal not in key:
                return False
        return self._expression.match(key + "/") is not None

    def overlaps(self, other: "Pattern") -> bool:
        """Whether some path could match both."""
        ours = self.names
        theirs = other.names
        waiting = [(0, 0)]
        seen = set()
        while waiting:
            place = waiting.pop()
            if place in seen:
                continue
            seen.add(place)
            here, there = place
            if here == len(ours) or there == len(theirs):
                return True
            if ours[here] == _ANY_FOLDERS:
                waiting.append((here + 1, there))
                if not other._is_file_name(there):
                    waiting.append((here, there + 1))
            if theirs[there] == _ANY_FOLDERS:
                waiting.append((here, there + 1))
                if not self._is_file_name(here):
                    waiting.append((here + 1, there))
            if _ANY_FOLDERS in (ours[here], theirs[there]):
                continue
            if _names_overlap(ours[here], theirs[there]):
                waiting.append((here + 1, there + 1))
        return False

    def _is_file_name(self, position: int) -> bool:
        """A last name with an extension is no folder, or `*.sql` would overlap `app.py`."""
        return position == len(self.names) - 1 and "." in self.names[position][1:]

    @cached_property
    def _expression(self) -> re.Pattern[str]:
        runs = [""]
        for name in self.names:
            if name == _ANY_FOLDERS:
                runs.append("")
            else:
                runs[-1] += _name_expression(name)
        # The earliest place for a run of names is always the best, so none is tried again.
        later = "".join(f"(?>(?:[^/]*+/)*?{run})" for run in runs[1:] if run)
        return re.compile(runs[0] + later)


def _name_expression(name: str) -> str:
    first, *rest = (re.escape(part).replace(r"\?", "[^/]") for part in re.split(r"\*+", name))
    if not rest:
        return f"{first}/"
    middle = "".join(f"(?>[^/]*?{part})" for part in rest[:-1])
    return f"(?>{first}{middle}[^/]*{rest[-1]}/)"


def _names_overlap(ours: str, theirs: str) -> bool:
    if "*" not in ours:
        if "*" in theirs:
            return _names_overlap(theirs, ours)
        return len(ours) == len(theirs) and _agree(ours, theirs)
    first, *middle, last = ours.split("*")
    their_parts = theirs.split("*")
    if not _agree(first, their_parts[0]) or not _agree(last[::-1], their_parts[-1][::-1]):
        return False
    if len(their_parts) > 1:
        # Each one's star can take all that is in the middle of the other.
        return True
    position = len(first)
    end = len(theirs) - len(last)
    for part in middle:
        while position + len(part) <= end and not _agree(part, theirs[position:]):
            position += 1
        position += len(part)
    return position <= end


def _agree(ours: str, theirs: str) -> bool:
    """Whether two texts without stars can be the same, as far as the shorter goes."""
    return all(a == b or "?" in (a, b) for a, b in zip(ours, theirs, strict=False))


class PatternIndex(Generic[Value]):
    """Many patterns, each with a value, and a quick way to find those that cover a path.

    A glob is filed under a few characters that every match must have, so most are never tried.
    """

    def __init__(self) -> None:
        self._plain: dict[str, dict[str, tuple[Pattern, Value]]] = {}
        self._globs: dict[str, dict[str, tuple[Pattern, Value]]] = {}
        self._places: dict[str, tuple[bool, str]] = {}

    def add(self, name: str, pattern: Pattern, value: Value) -> None:
        """File a pattern under a name of its own, in place of any that had the name."""
        self.remove(name)
        shelves = self._globs if pattern.is_glob else self._plain
        label = self._rarest_fragment(pattern) if pattern.is_glob else pattern.key
        shelves.setdefault(label, {})[name] = (pattern, value)
        self._places[name] = (pattern.is_glob, label)

    def remove(self, name: str) -> None:
        if name not in self._places:
            return
        was_glob, label = self._places.pop(name)
        shelves = self._globs if was_glob else self._plain
        del shelves[label][name]
        if not shelves[label]:
            del shelves[label]

    def covering(self, key: str) -> Iterator[Value]:
        """The values of the patterns that cover the path with this `path_key`."""
        folder = key
        while folder:
            if folder in self._plain:
                yield from (value for _, value in self._plain[folder].values())
            folder = folder.rpartition("/")[0]
        if not self._globs:
            return
        for label in self._globs.keys() & {"", *_fragments(key)}:
            for pattern, value in self._globs[label].values():
                if pattern.covers(key):
                    yield value

    def _rarest_fragment(self, pattern: Pattern) -> str:
        # The end of a glob tends to say more than its start, and so wins a tie.
        fragments = [part for literal in pattern.literals for part in _fragments(literal)][::-1]
        return min(fragments, key=lambda part: len(self._globs.get(part, ())), default="")


def _fragments(text: str) -> list[str]:
    starts = range(len(text) - _FRAGMENT_CHARS + 1)
    return [text[start : start + _FRAGMENT_CHARS] for start in starts]
