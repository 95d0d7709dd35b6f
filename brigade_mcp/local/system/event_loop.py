"""The quickest event loop that this system has."""

import asyncio
import sys
from collections.abc import Coroutine
from typing import Any, TypeVar

T = TypeVar("T")


def new_event_loop() -> asyncio.AbstractEventLoop:
    """A new loop. anyio takes this function as its option `loop_factory`."""
    if sys.platform == "win32":
        from brigade_mcp.local.system.windows.event_loop import new_event_loop as new_loop
    else:
        from uvloop import new_event_loop as new_loop

    return new_loop()


def run(main: Coroutine[Any, Any, T]) -> T:
    """Like `asyncio.run`, on a loop from `new_event_loop`."""
    with asyncio.Runner(loop_factory=new_event_loop) as runner:
        return runner.run(main)
