"""What the application may know of the connection that it writes to."""

from collections.abc import Callable, Mapping
from typing import Any, Protocol

from starlette.types import Scope

# A connection is congested while more than this waits to be written.
WRITE_BUFFER_BYTES = 64 * 1024

# The server leaves each request's `Reader` in the scope's state, under this key.
STATE_KEY = "brigade.reader"
_STREAMED_KEY = "brigade.streamed"


class Reader(Protocol):
    """The far end of a response, for code that must not block on one that has stopped reading.

    `on_drained` is called when `is_congested` turns false, or the connection ends.
    """

    on_drained: Callable[[], None] | None

    @property
    def is_congested(self) -> bool:
        """Whether the write buffer is full, so that the next `send` would wait."""

    def abort(self) -> None:
        """Close the connection, and drop what has not been sent."""

    def join_head_and_body(self) -> None:
        """Hold the response's head back for its body, which must follow at once and be whole."""


class _UnknownReader:
    """The reader under another ASGI server, whose own `send` does the waiting."""

    on_drained: Callable[[], None] | None = None
    is_congested = False

    def abort(self) -> None:
        pass

    def join_head_and_body(self) -> None:
        pass


def reader_of(scope: Scope) -> Reader:
    reader: Reader | None = scope.get("state", {}).get(STATE_KEY)
    return reader or _UnknownReader()


def stream_body(scope: Scope) -> None:
    """Say that this request's body is used up as it comes, by a route that bounds it itself."""
    scope.setdefault("state", {})[_STREAMED_KEY] = True


def is_body_streamed(scope: Mapping[str, Any]) -> bool:
    return _STREAMED_KEY in scope.get("state", ())
