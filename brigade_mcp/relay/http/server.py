"""Runs the application on uvicorn, and stops it promptly."""

import asyncio
import gc
import logging
import socket
import ssl
from contextlib import suppress
from typing import Any, cast

import uvicorn
from starlette.types import ASGIApp

from brigade_mcp.local.system import signals
from brigade_mcp.local.system.open_files import raise_open_file_limit
from brigade_mcp.relay.certificates import ReloadingContext
from brigade_mcp.relay.http.connection import Connections
from brigade_mcp.relay.http.garbage import collect_in_steps
from brigade_mcp.relay.http.reader import WRITE_BUFFER_BYTES
from brigade_mcp.relay.node import Node

log = logging.getLogger(__name__)

# This is longer than a heartbeat, so that a session's next send finds its connection open.
KEEP_ALIVE_SECONDS = 75


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, node: Node) -> None:
        super().__init__(config)
        self._node = node

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        # uvicorn waits for open responses, and a stream never ends by itself.
        self._node.hub.close()
        await super().shutdown(sockets)


async def serve(
    node: Node, app: ASGIApp, listener: socket.socket, tls: ssl.SSLContext | None
) -> None:
    """Serve until SIGINT or SIGTERM. SIGHUP reloads the certificate of --tls-cert."""
    connections = Connections(node.limits)
    server = _Server(_configure(app, connections, tls), node)
    # uvicorn raises the signal again once it has stopped. This makes that a clean exit.
    signals.on_stop(server.handle_exit)
    raise_open_file_limit()
    _limit_kernel_buffers(listener)

    jobs = [node.run_chores(), connections.close_stalled(), collect_in_steps(node.tickets)]
    if isinstance(tls, ReloadingContext):
        signals.on_reload(lambda *_: tls.request_reload())
        jobs.append(tls.watch())
    else:
        signals.on_reload(lambda *_: None)
    tasks = [asyncio.create_task(job) for job in jobs]

    # Requests leave next to no cycles, and each collection walks every request in flight.
    gc.freeze()
    gc.set_threshold(20_000)
    fields = {"port": listener.getsockname()[1], "tls": tls is not None}
    log.info("started", extra={"fields": fields})
    try:
        await server.serve([listener])
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)
    log.info("stopped")


def _configure(
    app: ASGIApp, connections: Connections, tls: ssl.SSLContext | None
) -> uvicorn.Config:
    config = uvicorn.Config(
        app,
        http=cast(Any, connections.new_protocol),
        log_config=None,
        access_log=False,
        server_header=False,
        # The application has this middleware in its own stack.
        proxy_headers=False,
        lifespan="off",
        ws="none",
        backlog=4096,
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=2,
    )
    config.load()
    config.ssl = tls
    return config


def _limit_kernel_buffers(listener: socket.socket) -> None:
    """Keep the kernel from queueing megabytes for each reader who has stopped.

    Accepted connections inherit the option. It bounds only what has not been sent, so a fast link
    with a long round trip is not slowed.
    """
    option = getattr(socket, "TCP_NOTSENT_LOWAT", None)
    if option is not None:
        with suppress(OSError):
            listener.setsockopt(socket.IPPROTO_TCP, option, WRITE_BUFFER_BYTES)
