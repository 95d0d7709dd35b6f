"""Edits a user's JSON file that may hold comments, and changes no text but what it must.

The libraries for JSON with comments either only read it, or write all of it anew.
"""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from brigade_mcp.local.json_text import BadJson, parse_object, without_comments
from brigade_mcp.local.user_files import read_if_there, replace_file
from brigade_mcp.wire.errors import InvalidInput

Keys = Sequence[str | int]
"""The way to a value: a name for each object, and a position for each list."""

_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|[][{}:,]|[^][{}:,\s]+')
_FIRST_INDENT = re.compile(r'^([ \t]+)"', re.MULTILINE)
_BYTE_ORDER_MARK = "\ufeff"


@dataclass
class _Node:
    """Where a value is in the text."""

    entry_start: int  # In an object, this is where its name starts.
    start: int
    end: int = 0
    comma: int | None = None  # The comma that follows it.
    children: dict[str | int, "_Node"] = field(default_factory=dict)


def _locate(text: str) -> _Node:
    """Find every value in a text that is valid, and has no comments."""
    tokens = list(_TOKEN.finditer(text))[::-1]

    def read(entry_start: int) -> _Node:
        first = tokens.pop()
        node = _Node(entry_start=entry_start, start=first.start(), end=first.end())
        if first[0] not in ("{", "["):
            return node
        while tokens[-1][0] not in ("}", "]"):
            child_start = tokens[-1].start()
            key: str | int = len(node.children)
            if first[0] == "{":
                key = json.loads(tokens.pop()[0])
                tokens.pop()  # The colon.
            child = node.children[key] = read(child_start)
            if tokens[-1][0] == ",":
                child.comma = tokens.pop().start()
        node.end = tokens.pop().end()
        return node

    return read(tokens[-1].start())


class JsonFile:
    """The file as it is now. A missing one is an empty object. Nothing is written before `save`.

    Comments and trailing commas are allowed. Any other fault raises InvalidInput.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.data: dict[str, Any] = {}
        try:
            content = (read_if_there(path) or b"").decode()
        except UnicodeDecodeError:
            raise InvalidInput(f"{path} is not UTF-8 text.") from None
        self._mark = _BYTE_ORDER_MARK if content.startswith(_BYTE_ORDER_MARK) else ""
        text = content.removeprefix(_BYTE_ORDER_MARK)
        self._newline = "\r\n" if "\r\n" in text else "\n"
        if not without_comments(text).strip():
            gap = self._newline if text and not text.endswith("\n") else ""
            text += f"{gap}{{}}{self._newline}"
        self._load(text)
        self._saved_text = text
        indented = _FIRST_INDENT.search(self._bare)
        self._indent = indented[1] if indented else "  "

    def _load(self, text: str) -> None:
        try:
            strict = without_comments(text, or_trailing_commas=True)
            self.data = parse_object(strict.encode(errors="surrogatepass"))
        except BadJson as error:
            raise InvalidInput(f"{self.path} cannot be used: {error}.") from None
        self.text = text
        self._bare = without_comments(text)
        self._root = _locate(self._bare)

    def get(self, keys: Keys) -> Any:
        """The value, or None where there is none."""
        value: Any = self.data
        for key in keys:
            is_in_object = isinstance(value, dict) and key in value
            is_in_list = isinstance(value, list) and key in range(len(value))
            if not is_in_object and not is_in_list:
                return None
            value = value[key]
        return value

    def set(self, keys: Keys, value: object) -> None:
        """Replace or add the value. Any missing object on the way to it is made."""
        node = self._find(keys)
        if node:
            if json.dumps(self.get(keys)) != json.dumps(value):
                written = self._written(value, margin=self._margin(node.entry_start))
                self._load(self.text[: node.start] + written + self.text[node.end :])
            return
        *way, name = keys
        parent = self._find(way)
        if parent is None or self.get(way) is None:
            self.set(way, {name: value})
        elif isinstance(self.get(way), dict):
            self._add(parent, f"{json.dumps(name, ensure_ascii=False)}: ", value)
        else:
            raise self._wrong_kind(way, "an object")

    def append(self, keys: Keys, value: object) -> None:
        """Add the value to the end of a list, which is made if it is missing."""
        node = self._find(keys)
        if node is None or self.get(keys) is None:
            self.set(keys, [value])
        elif isinstance(self.get(keys), list):
            self._add(node, "", value)
        else:
            raise self._wrong_kind(keys, "a list")

    def remove(self, keys: Keys, *, with_empty_parents: bool = False) -> None:
        """Take the value out, if it is there. A parent that holds a comment is not empty."""
        node = self._find(keys)
        parent = self._find(keys[:-1])
        if node is None or parent is None:
            return
        start = len(self.text[: node.entry_start].rstrip(" \t"))
        rest_of_line = self.text[node.end :].partition("\n")[0]
        if self.text[:start].endswith("\n") and not rest_of_line.strip(", \t\r"):
            start = len(self.text[:start].removesuffix("\n").removesuffix("\r"))

        cuts = [(start, node.end)]
        siblings = list(parent.children.values())
        comma = node.comma
        if comma is None and len(siblings) > 1:
            comma = siblings[-2].comma
        if comma is not None:
            cuts.append((comma, comma + 1))
        text = self.text
        for cut_start, cut_end in sorted(cuts, reverse=True):
            text = text[:cut_start] + text[cut_end:]

        inside_end = parent.end - 1 - (len(self.text) - len(text))
        is_empty = not text[parent.start + 1 : inside_end].strip()
        self._load(text[: parent.start + 1] + text[inside_end:] if is_empty else text)
        if is_empty and with_empty_parents and len(keys) > 1:
            self.remove(keys[:-1], with_empty_parents=True)

    @property
    def is_empty(self) -> bool:
        """Whether it holds neither a value nor a comment."""
        return "".join(self.text.split()) == "{}"

    def save(self) -> None:
        """Write the file, if it has been changed."""
        if self.text != self._saved_text:
            replace_file(self.path, (self._mark + self.text).encode())
            self._saved_text = self.text

    def _find(self, keys: Keys) -> _Node | None:
        node = self._root
        for key in keys:
            if key not in node.children:
                return None
            node = node.children[key]
        return node

    def _wrong_kind(self, keys: Keys, kind: str) -> InvalidInput:
        return InvalidInput(f'In {self.path}, "{".".join(map(str, keys))}" must be {kind}.')

    def _margin(self, position: int) -> str:
        """The white space at the start of the line that holds this position."""
        line = self.text[:position].rpartition("\n")[2]
        return line[: len(line) - len(line.lstrip(" \t"))]

    def _written(self, value: object, *, margin: str) -> str:
        text = json.dumps(value, indent=self._indent, ensure_ascii=False)
        return text.replace("\n", self._newline + margin)

    def _add(self, parent: _Node, label: str, value: object) -> None:
        """Put an entry last, after any comment, and in the layout of the entries before it."""
        last = next(reversed(parent.children.values()), None)
        closing = parent.end - 1
        position = len(self.text[:closing].rstrip())
        closes_on_own_line = "\n" in self.text[position:closing]
        if last and not closes_on_own_line:
            entry = f" {label}{json.dumps(value, ensure_ascii=False)}"
        else:
            margin = self._margin(parent.start) + self._indent
            if last and "\n" in self.text[parent.start : last.entry_start]:
                margin = self._margin(last.entry_start)
            entry = f"{self._newline}{margin}{label}{self._written(value, margin=margin)}"
            if not closes_on_own_line:
                entry += self._newline + self._margin(parent.start)

        before = self.text[:position]
        if last and last.comma is None:
            before = f"{before[: last.end]},{before[last.end :]}"
        elif last:
            entry += ","
        self._load(before + entry + self.text[position:])
