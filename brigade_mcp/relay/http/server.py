"""Runs the application on uvicorn, and stops it promptly."""

import asyncio
import gc
import logging
import resource
import signal
import socket
import ssl
from contextlib import suppress

import uvicorn
from starlette.types import ASGIApp

from brigade_mcp.relay.node import Node

log = logging.getLogger(__name__)

KEEP_ALIVE_SECONDS = (
    75  # longer than a heartbeat, so that a session's next send finds its connection open
)


class _Server(uvicorn.Server):
    node: Node

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self.node.hub.close()  # uvicorn would wait for the streams for ever
        await super().shutdown(sockets)


async def serve(
    node: Node, app: ASGIApp, listener: socket.socket, tls: ssl.SSLContext | None
) -> None:
    with suppress(ValueError, OSError):  # each stream is an open file
        most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(
            resource.RLIMIT_NOFILE, (65_536 if most == resource.RLIM_INFINITY else most, most)
        )
    config = uvicorn.Config(
        app,
        log_config=None,
        access_log=False,
        server_header=False,
        proxy_headers=False,  # the application reads them, and only when it refuses a request
        lifespan="off",
        ws="none",
        backlog=4096,
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=2,
    )
    config.load()
    config.ssl = tls
    server = _Server(config)
    server.node = node
    for number in (signal.SIGINT, signal.SIGTERM):
        # uvicorn raises the signal again once it has stopped. This makes that a clean exit.
        signal.signal(number, server.handle_exit)
    gc.freeze()
    gc.set_threshold(
        20_000
    )  # requests leave next to no cycles, and each collection walks every one in flight
    chores = asyncio.create_task(node.run_chores())
    log.info(
        "started", extra={"fields": {"port": listener.getsockname()[1], "tls": tls is not None}}
    )
    try:
        await server.serve([listener])
    finally:
        chores.cancel()
        await asyncio.wait([chores])
    log.info("stopped")
