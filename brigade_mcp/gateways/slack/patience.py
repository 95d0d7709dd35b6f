"""Waiting for Slack or the relay to come back."""

import logging
from collections.abc import Awaitable, Callable, Iterator
from typing import TypeVar

import anyio

from brigade_mcp import RateLimited, Unavailable

log = logging.getLogger(__name__)

T = TypeVar("T")

_LONGEST_WAIT_SECONDS = 60


def growing_waits() -> Iterator[float]:
    seconds = 1
    while True:
        yield seconds
        seconds = min(2 * seconds, _LONGEST_WAIT_SECONDS)


async def patiently(call: Callable[[], Awaitable[T]]) -> T:
    """Repeat a call for as long as its failure is one that waiting will mend."""
    waits = growing_waits()
    while True:
        try:
            return await call()
        except (Unavailable, RateLimited) as error:
            # A limit with no known end, such as a full inbox, must not hold up everyone else.
            if isinstance(error, RateLimited) and not error.retry_after:
                raise
            seconds = error.retry_after or next(waits)
            log.warning("%s Trying again in %g s.", error.message, seconds)
            await anyio.sleep(seconds)


class Bell:
    """Wakes the one task that works off a queue. A ring while it works is not lost."""

    def __init__(self) -> None:
        self._rung = anyio.Event()

    def ring(self) -> None:
        self._rung.set()

    async def wait(self, at_most: float | None = None) -> None:
        with anyio.move_on_after(at_most):
            await self._rung.wait()
        self._rung = anyio.Event()
