"""The event loop of Windows, mended so that a server keeps listening."""

import asyncio
import socket
import sys
from typing import Any

assert sys.platform == "win32"

# Most errors say that a client hung up before it was accepted. One that lasts must not spin.
_PAUSE_SECONDS = 0.005


class _Proactor(asyncio.IocpProactor):
    def accept(self, listener: socket.socket) -> asyncio.Future[Any]:
        """asyncio closes a listener at any error, so one hasty client would stop a relay."""
        return asyncio.ensure_future(self._accept_next(listener))

    async def _accept_next(self, listener: socket.socket) -> Any:
        while True:
            try:
                return await super().accept(listener)
            except OSError:
                is_closed = listener.fileno() < 0
                if is_closed:
                    raise
            await asyncio.sleep(_PAUSE_SECONDS)


def new_event_loop() -> asyncio.AbstractEventLoop:
    return asyncio.ProactorEventLoop(_Proactor())
