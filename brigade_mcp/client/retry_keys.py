"""Remembering the key of a request that got no answer, so that making it again repeats nothing."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import anyio

from brigade_mcp.client.relay import Unsettled
from brigade_mcp.wire.ids import digest
from brigade_mcp.wire.messages import Send
from brigade_mcp.wire.tasks import NewTask, TaskStep

_RETRY_WINDOW_SECONDS = 600

Keyed = Send | NewTask | TaskStep


class _UnsettledRequest(NamedTuple):
    idempotency_key: str
    forget_at: float


def _content_hash(request: Keyed, path: str) -> str:
    return digest(path, request.model_dump_json(exclude={"idempotency_key", "from_session_id"}))


class RetryKeys:
    """The idempotency keys of recent requests that may or may not have taken effect.

    Two requests count as the same if they have the same content, and go to the same `path`.
    """

    def __init__(self) -> None:
        self._unsettled: dict[str, _UnsettledRequest] = {}

    def reuse(self, request: Keyed, path: str) -> None:
        """Give the request the key of the same request's last try, if that was left unsettled."""
        if not self._unsettled:
            return
        earlier = self._unsettled.pop(_content_hash(request, path), None)
        if earlier and time.monotonic() < earlier.forget_at:
            request.idempotency_key = earlier.idempotency_key
            self._remember(request, path)

    @contextmanager
    def trying(self, request: Keyed, path: str, *, doubt: str) -> Iterator[None]:
        """Wrap the call. If it gets no answer, its error ends in the sentence `doubt`."""
        try:
            yield
        except Unsettled as error:
            self._remember(request, path)
            raise Unsettled(f"{error.message} {doubt}") from None
        except anyio.get_cancelled_exc_class():
            self._remember(request, path)
            raise
        if self._unsettled:
            self._unsettled.pop(_content_hash(request, path), None)

    def _remember(self, request: Keyed, path: str) -> None:
        now = time.monotonic()
        self._unsettled = {
            content: earlier
            for content, earlier in self._unsettled.items()
            if earlier.forget_at > now
        }
        self._unsettled[_content_hash(request, path)] = _UnsettledRequest(
            idempotency_key=request.idempotency_key,
            forget_at=now + _RETRY_WINDOW_SECONDS,
        )
