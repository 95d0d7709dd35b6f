"""Ctrl-C and Ctrl-Break as a stream. The event loop of Windows has no handlers for signals."""

import asyncio
import signal
import sys
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import contextmanager

assert sys.platform == "win32"


class _Arrivals:
    def __init__(self) -> None:
        self.queue: asyncio.Queue[int] = asyncio.Queue()

    def __aiter__(self) -> "_Arrivals":
        return self

    async def __anext__(self) -> int:
        return await self.queue.get()


@contextmanager
def receive_signals(numbers: Sequence[int]) -> Iterator[AsyncIterator[object]]:
    loop = asyncio.get_running_loop()
    arrivals = _Arrivals()

    def note(number: int, frame: object) -> None:
        loop.call_soon_threadsafe(arrivals.queue.put_nowait, number)

    earlier = {number: signal.signal(number, note) for number in numbers}
    try:
        yield arrivals
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
