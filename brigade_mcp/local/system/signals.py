"""Requests from outside to stop or to reload. Call these on the main thread."""

import signal
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractContextManager
from types import FrameType

Handler = Callable[[int, FrameType | None], object]

if sys.platform == "win32":
    _STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGBREAK)
else:
    _STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def stop_requests() -> AbstractContextManager[AsyncIterator[object]]:
    """Yield an item for each interrupt, termination or hang-up, in place of ending the process.

    This is for a process that belongs to a terminal's session, such as the MCP server.
    """
    if sys.platform == "win32":
        from brigade_mcp.local.system.windows.signals import receive_signals

        requests = receive_signals(_STOP_SIGNALS)
    else:
        import anyio

        requests = anyio.open_signal_receiver(*_STOP_SIGNALS, signal.SIGHUP)
    return requests


def reload_requests() -> AbstractContextManager[AsyncIterator[object]]:
    """Yield an item for each SIGHUP, by which an operator asks a service to read its files anew."""
    if sys.platform == "win32":
        from brigade_mcp.local.system.windows.signals import receive_signals

        requests = receive_signals([])
    else:
        import anyio

        requests = anyio.open_signal_receiver(signal.SIGHUP)
    return requests


def on_stop(handler: Handler) -> None:
    """Call `handler` at each interrupt or termination, in place of ending the process."""
    for number in _STOP_SIGNALS:
        signal.signal(number, handler)


def on_reload(handler: Handler) -> None:
    """Call `handler` at each SIGHUP, in place of ending the process. Windows has none."""
    if sys.platform != "win32":
        signal.signal(signal.SIGHUP, handler)
