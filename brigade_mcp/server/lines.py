"""Turns the bytes on standard input into JSON-RPC messages, and refuses what is out of bounds."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass

from mcp import types
from pydantic import ValidationError

from brigade_mcp.server.arguments import NOT_UNICODE

# The longest honest line is a hook's copy of a bridge request: 8 MiB, escaped twice.
MAX_LINE_BYTES = 32 * 1024 * 1024
MAX_DEPTH = 100

_SURROGATE = re.compile("[\ud800-\udfff]")

# Clients write a request's id either before its params or after them.
_EDGE_BYTES = 512
_ID = rb'"id"\s*:\s*(-?(?:0|[1-9]\d{0,18})(?![\d.eE])|"[\w.:-]{0,128}")'
_OTHER_KEY = rb'"(?:jsonrpc|method)"\s*:\s*"[^"]*"'
_ID_AT_START = re.compile(rb"\s*\{\s*(?:" + _OTHER_KEY + rb"\s*,\s*)*" + _ID)
_ID_AT_END = re.compile(_ID + rb"(?:\s*,\s*" + _OTHER_KEY + rb")*\s*\}\s*\Z")


@dataclass(frozen=True)
class BadLine:
    """A line that cannot be served, with its request's id where that could be found."""

    request_id: int | str | None
    code: int
    reason: str

    def reply(self) -> types.JSONRPCError:
        message = f"invalid_input: {self.reason} Nothing was done."
        error = types.ErrorData(code=self.code, message=message)
        return types.JSONRPCError(jsonrpc="2.0", id=self.request_id, error=error)


class LineReader:
    """Splits a stream into lines, and never holds more than `MAX_LINE_BYTES` of one."""

    def __init__(self) -> None:
        self._partial = bytearray()
        self._length = 0

    def feed(self, chunk: bytes) -> Iterator[types.JSONRPCMessage | BadLine]:
        """Yield each line that this chunk completes."""
        *endings, rest = chunk.split(b"\n")
        for ending in endings:
            self._append(ending)
            line = self._partial
            length = self._length
            self._partial = bytearray()
            self._length = 0
            if length > MAX_LINE_BYTES:
                reason = f"The message is {length:,} bytes, and the limit is {MAX_LINE_BYTES:,}."
                yield BadLine(_find_id(line), types.INVALID_REQUEST, reason)
            elif line and not line.isspace():
                yield _parse(line)
        self._append(rest)

    def _append(self, piece: bytes) -> None:
        self._partial += piece
        self._length += len(piece)
        if self._length > MAX_LINE_BYTES:
            # Only the two ends are still needed, to find the id.
            del self._partial[_EDGE_BYTES:-_EDGE_BYTES]


def _parse(data: bytearray) -> types.JSONRPCMessage | BadLine:
    line = data.decode(errors="replace")
    try:
        value = json.loads(line)
    except RecursionError:
        return _too_deep(data)
    except ValueError as error:
        return BadLine(_find_id(data), types.PARSE_ERROR, f"The message is not JSON: {error}.")
    # Counting brackets is much quicker than the walk, and settles nearly every line.
    if line.count("[") + line.count("{") > MAX_DEPTH and _is_too_deep(value):
        return _too_deep(data)
    if "\\ud" in line or "\\uD" in line:
        value = json.loads(_SURROGATE.sub(NOT_UNICODE, json.dumps(value, ensure_ascii=False)))
    try:
        return _kind_of(value).model_validate(value, by_name=False)
    except ValidationError:
        return BadLine(_find_id(data), types.INVALID_REQUEST, "The message is not JSON-RPC 2.0.")


def _kind_of(value: object) -> type[types.JSONRPCMessage]:
    """Go by the keys, or a request with a bad id would pass for a notification, unanswered."""
    match value:
        case {"method": _, "id": _}:
            return types.JSONRPCRequest
        case {"method": _}:
            return types.JSONRPCNotification
        case {"error": _}:
            return types.JSONRPCError
    return types.JSONRPCResponse


def _too_deep(data: bytearray) -> BadLine:
    reason = f"The message's JSON is nested more than {MAX_DEPTH} levels deep."
    return BadLine(_find_id(data), types.INVALID_REQUEST, reason)


def _is_too_deep(value: object) -> bool:
    containers = [value] if isinstance(value, dict | list) else []
    for _ in range(MAX_DEPTH):
        if not containers:
            return False
        containers = [
            child
            for container in containers
            for child in (container.values() if isinstance(container, dict) else container)
            if isinstance(child, dict | list)
        ]
    return bool(containers)


def _find_id(line: bytearray) -> int | str | None:
    """The id of a request that cannot be parsed, so that its caller does not wait in vain."""
    match = _ID_AT_START.match(line[:_EDGE_BYTES]) or _ID_AT_END.search(line[-_EDGE_BYTES:])
    request_id: int | str | None = json.loads(match[1]) if match else None
    return request_id
