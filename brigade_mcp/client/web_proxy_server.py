"""Running the loopback proxy."""

import logging
import socket
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

import anyio
import uvicorn

from brigade_mcp.client import transport
from brigade_mcp.client.web_proxy import WebProxy
from brigade_mcp.local.credentials import Credentials
from brigade_mcp.wire.errors import Unavailable


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Leave signals to the command, which has a browser to sign out first."""
        yield


def listen_on_loopback(port: int) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise Unavailable(
            f"Cannot listen on 127.0.0.1:{port} ({error.strerror}). Pick another --port."
        ) from None


@asynccontextmanager
async def running_proxy(
    credentials: Credentials, listener: socket.socket, link_secret: str
) -> AsyncIterator[WebProxy]:
    """Serve until the block ends. The proxy is given the relay's address, but not the token."""
    address = credentials.address
    # uvicorn takes each stream that the relay cuts short for a fault of the proxy's.
    logging.getLogger("uvicorn.error").setLevel(logging.CRITICAL)
    async with transport.open_http(address, allow_http=credentials.allow_http) as http:
        proxy = WebProxy(http, address, port=listener.getsockname()[1], link_secret=link_secret)
        config = uvicorn.Config(
            proxy,
            log_config=None,
            access_log=False,
            server_header=False,
            proxy_headers=False,
            lifespan="off",
            ws="none",
            timeout_graceful_shutdown=1,
        )
        server = _Server(config)
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(server.serve, [listener])
            try:
                yield proxy
            finally:
                server.should_exit = True
