"""Parsing a JSON file that a person may have edited, and saying what is wrong with it."""

import json
import re
from typing import Any

# Python can parse more levels than pydantic can write back, so depth has a limit of its own.
_MAX_DEPTH = 64
_TOO_DEEP = f"it is nested more than {_MAX_DEPTH} levels deep"

# A string is matched too, so that nothing inside one is taken for a comment or a comma.
_STRING = r'(?P<string>"(?:[^"\\\n]|\\.)*"?)'
_COMMENT = re.compile(rf"{_STRING}|//[^\n]*|/\*[\s\S]*?(?:\*/|(?P<unclosed>\Z))")
_TRAILING_COMMA = re.compile(rf"{_STRING}|(?P<leading>[{{\[]\s*,)|,(?=\s*[}}\]])")


class BadJson(Exception):
    """The content is no usable JSON object. The message is a clause that names the fault."""


def parse_object(content: bytes) -> dict[str, Any]:
    try:
        value = json.loads(content, object_pairs_hook=_without_duplicates)
    except json.JSONDecodeError as error:
        raise BadJson(_describe(error)) from None
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise BadJson(f"line {line} is not UTF-8 text") from None
    except RecursionError:
        raise BadJson(_TOO_DEEP) from None
    except ValueError:
        raise BadJson("it holds a number that is too long to read") from None
    if not isinstance(value, dict):
        raise BadJson("it is not a JSON object")
    _check_depth(value)
    return value


def without_comments(text: str, *, or_trailing_commas: bool = False) -> str:
    """The text with spaces in place of its comments, so that all else keeps its position."""
    text = _COMMENT.sub(_blanked, text)
    return _TRAILING_COMMA.sub(_blanked, text) if or_trailing_commas else text


def _blanked(match: re.Match[str]) -> str:
    """Spaces for a plain match. What a named group has matched stays, for the parser to judge."""
    return match[0] if match.lastgroup else re.sub(r"[^\r\n]", " ", match[0])


def _without_duplicates(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """JSON lets the last of two equal keys win, which would drop someone's edit without a word."""
    result: dict[str, Any] = {}
    for key, value in pairs:
        if key in result:
            raise BadJson(f"the key {json.dumps(key[:200])} appears twice")
        result[key] = value
    return result


def _check_depth(document: dict[str, Any]) -> None:
    level: list[Any] = [document]
    for _ in range(_MAX_DEPTH):
        children: list[Any] = []
        for container in level:
            children.extend(container.values() if isinstance(container, dict) else container)
        level = [child for child in children if isinstance(child, dict | list)]
        if not level:
            return
    raise BadJson(_TOO_DEEP)


def _describe(error: json.JSONDecodeError) -> str:
    if not error.doc.strip():
        return "it is empty"
    # Python 3.13 points at a trailing comma. Earlier versions point at the bracket after it.
    before = error.doc[: error.pos].rstrip()
    if before.endswith(",") and error.doc.startswith(("}", "]"), error.pos):
        line = before.count("\n") + 1
        return f"line {line} has a trailing comma"
    if "trailing comma" in error.msg:
        return f"line {error.lineno} has a trailing comma"
    if error.doc.startswith(("//", "/*", "#"), error.pos):
        return f"line {error.lineno} has a comment, which JSON does not allow"
    return f"line {error.lineno}, column {error.colno} is not JSON ({error.msg})"
