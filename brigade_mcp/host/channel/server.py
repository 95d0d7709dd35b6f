"""The server's end of the channel."""

import logging
import secrets
import time
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import anyio
from anyio.abc import SocketAttribute, SocketStream

from brigade_mcp.host.channel.entry import RENEWAL_SECONDS, Entry
from brigade_mcp.host.channel.peer import Handler, Interceptor, Peer
from brigade_mcp.local.hook_command import LOOPBACK, VERSION, Message, decode, early_event_path

log = logging.getLogger(__name__)

_GREETING_BYTES = 1024
_GREETING_SECONDS = 5
_PUSH_SECONDS = 10
_EARLY_SECONDS = 120


class HookChannel:
    """Takes events from a host's hooks and plugins, and pushes messages to one that listens."""

    def __init__(self, *, host_name: str, key: object) -> None:
        self._host_name = host_name
        self._key = key
        self.intercept: Interceptor | None = None
        """If a host sets this, it gets each event with the handler, and calls that by itself."""

        self._listeners: list[Peer] = []
        self._listener_came: anyio.Event | None = None

    @property
    def has_listener(self) -> bool:
        """Whether a client that takes pushes is connected."""
        return bool(self._listeners)

    async def until_listener(self) -> None:
        while not self._listeners:
            self._listener_came = self._listener_came or anyio.Event()
            await self._listener_came.wait()

    def take_early_event(self) -> Message | None:
        """The `SessionStart` of a hook command that ran before this server was up."""
        path = Path(early_event_path(self._host_name, self._key))
        try:
            # An older one is from another process that had the same id.
            is_fresh = time.time() < path.stat().st_mtime + _EARLY_SECONDS
            left = decode(path.read_bytes())
            path.unlink()
        except (OSError, ValueError):
            return None
        return left.get("event") if is_fresh and left.get("version") == VERSION else None

    async def push(self, message: Mapping[str, Any]) -> Any:
        """Give the newest listener a message, and return its result. Raise OSError on a failure."""
        if not self._listeners:
            raise ConnectionError("No plugin is connected.")
        with anyio.move_on_after(_PUSH_SECONDS):
            return await self._listeners[-1].push(message)
        raise TimeoutError(f"The plugin did not answer within {_PUSH_SECONDS} s.")

    async def serve(self, handle: Handler) -> None:
        """Run until cancelled. Where the channel cannot be opened, the tools work without it."""
        if self.intercept:
            handle = partial(self.intercept, handle)
        try:
            listener = await anyio.create_tcp_listener(local_host=LOOPBACK)
        except OSError as error:
            log.warning("cannot listen for hooks: %s", error)
            return
        port = listener.extra(SocketAttribute.local_port)
        entry = Entry(host_name=self._host_name, key=self._key, port=port)
        try:
            async with listener, anyio.create_task_group() as tasks:
                tasks.start_soon(self._keep_published, entry)
                await listener.serve(partial(self._serve_client, entry=entry, handle=handle))
        finally:
            entry.withdraw()

    async def _keep_published(self, entry: Entry) -> None:
        publish = entry.write
        while True:
            try:
                publish()
                entry.sweep_others()
            except OSError as error:
                log.warning("cannot tell hooks where this server is: %s", error)
            else:
                publish = entry.renew
            await anyio.sleep(RENEWAL_SECONDS)

    async def _serve_client(self, stream: SocketStream, *, entry: Entry, handle: Handler) -> None:
        peer = Peer(stream)
        with suppress(OSError):
            async with stream:
                with anyio.fail_after(_GREETING_SECONDS):
                    greeting = await peer.receive(_GREETING_BYTES)
                shown = str(greeting.get("secret")).encode(errors="replace")
                if not secrets.compare_digest(shown, entry.client_secret.encode()):
                    return
                await peer.send({"secret": entry.server_secret})
                if greeting.get("listens"):
                    self._add_listener(peer)
                try:
                    await peer.serve(handle)
                finally:
                    self._listeners = [each for each in self._listeners if each is not peer]

    def _add_listener(self, peer: Peer) -> None:
        self._listeners.append(peer)
        if self._listener_came:
            self._listener_came.set()
            self._listener_came = None
