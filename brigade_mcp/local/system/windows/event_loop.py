"""The event loop of Windows, mended so that a server keeps listening."""

import asyncio
import socket
import sys
from typing import Any

assert sys.platform == "win32"

# The client hung up before it was accepted: the network name was deleted, reset or aborted.
_CLIENT_HAS_GONE = (64, 1236, 10053, 10054)


class _Proactor(asyncio.IocpProactor):
    def accept(self, listener: socket.socket) -> asyncio.Future[Any]:
        """asyncio closes a listener at any error, so one hasty client would stop a relay."""
        return asyncio.ensure_future(self._accept_next(listener))

    async def _accept_next(self, listener: socket.socket) -> Any:
        while True:
            try:
                return await super().accept(listener)
            except OSError as error:
                if error.winerror not in _CLIENT_HAS_GONE:
                    raise


def new_event_loop() -> asyncio.AbstractEventLoop:
    return asyncio.ProactorEventLoop(_Proactor())
