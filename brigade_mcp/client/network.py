"""Connections on which a small request leaves in one write.

httpcore writes a request's head and its body apart. That makes two packets and two TLS records, and
wakes the relay twice.
"""

import ssl
from contextlib import suppress
from typing import Any

import httpcore

_GATHERED_BYTES = 16 * 1024


class _GatheringStream(httpcore.AsyncNetworkStream):
    """Keeps small writes back until the next read, which in HTTP/1.1 follows every request."""

    def __init__(self, stream: httpcore.AsyncNetworkStream) -> None:
        self._stream = stream
        self._unwritten = b""
        self._write_timeout: float | None = None

    async def write(self, buffer: bytes, timeout: float | None = None) -> None:
        self._unwritten += buffer
        self._write_timeout = timeout
        if len(self._unwritten) >= _GATHERED_BYTES:
            await self._flush()

    async def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        if self._unwritten:
            # As httpcore does, go on to read: a server may refuse a request before it has all.
            with suppress(httpcore.WriteError):
                await self._flush()
        return await self._stream.read(max_bytes, timeout)

    async def _flush(self) -> None:
        data = self._unwritten
        self._unwritten = b""
        await self._stream.write(data, self._write_timeout)

    async def start_tls(
        self,
        ssl_context: ssl.SSLContext,
        server_hostname: str | None = None,
        timeout: float | None = None,
    ) -> httpcore.AsyncNetworkStream:
        return _GatheringStream(await self._stream.start_tls(ssl_context, server_hostname, timeout))

    def get_extra_info(self, info: str) -> Any:
        return self._stream.get_extra_info(info)

    async def aclose(self) -> None:
        await self._stream.aclose()


class GatheringBackend(httpcore.AnyIOBackend):
    """httpcore's usual way to connect, with streams that gather their writes."""

    async def connect_tcp(self, *args: Any, **options: Any) -> httpcore.AsyncNetworkStream:
        return _GatheringStream(await super().connect_tcp(*args, **options))
