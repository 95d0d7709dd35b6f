"""The background server that Codex's terminals share. It speaks JSON-RPC over a WebSocket.

Codex calls a conversation a thread. Each use opens a connection of its own, because the daemon can
count an open one as a client that keeps a thread alive.
"""

import itertools
import json
import socket
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any, Self

import anyio
from websockets.asyncio.client import ClientConnection, unix_connect
from websockets.exceptions import WebSocketException

from brigade_mcp import __version__
from brigade_mcp.host.codex.settings import codex_home

_LARGEST_MESSAGE_BYTES = 16 * 2**20
_CLOSE_SECONDS = 0.5


class Connection:
    """One connection to the daemon, which makes one call at a time."""

    def __init__(self, websocket: ClientConnection) -> None:
        self._websocket = websocket
        self._ids = itertools.count()

    async def call(self, method: str, **params: object) -> Any:
        """Return the call's result. Raise OSError if the daemon refuses it."""
        call_id = next(self._ids)
        await self._websocket.send(json.dumps({"id": call_id, "method": method, "params": params}))
        while True:
            message = json.loads(await self._websocket.recv())
            if "method" in message or message.get("id") != call_id:
                continue
            if "error" in message:
                raise OSError(f"Codex refused {method}: {message['error'].get('message')}")
            return message["result"]

    async def thread(self, thread_id: str) -> dict[str, Any]:
        return dict((await self.call("thread/read", threadId=thread_id))["thread"])


class Daemon:
    """The daemon that started this server."""

    def __init__(self, path: Path) -> None:
        self.path = path

    @classmethod
    def find(cls, parent_command: Sequence[str]) -> Self | None:
        """None where the thread lives elsewhere, as under `--no-daemon` or in an editor."""
        path = codex_home() / "app-server-control" / "app-server-control.sock"
        is_parent = "app-server" in parent_command and "unix://" in parent_command
        return cls(path) if is_parent and hasattr(socket, "AF_UNIX") else None

    @asynccontextmanager
    async def connect(self, *, seconds: float) -> AsyncIterator[Connection]:
        """Every failure is an OSError, also a reply that a newer Codex has changed."""
        try:
            with anyio.fail_after(seconds):
                async with unix_connect(
                    str(self.path.resolve()),  # The link's own path can be too long for a socket.
                    compression=None,
                    max_size=_LARGEST_MESSAGE_BYTES,
                    close_timeout=_CLOSE_SECONDS,
                ) as websocket:
                    connection = Connection(websocket)
                    client = {"name": "brigade", "version": __version__}
                    await connection.call("initialize", clientInfo=client)
                    await websocket.send(json.dumps({"method": "initialized"}))
                    yield connection
        except TimeoutError:
            raise OSError("Codex's daemon did not answer in time.") from None
        except (WebSocketException, ValueError, LookupError, TypeError, AttributeError) as error:
            raise OSError(f"Cannot talk to Codex's daemon: {error!r}") from error
