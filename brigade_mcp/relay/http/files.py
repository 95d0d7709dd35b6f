"""The routes for files. An upload's body and a download's reply are never held whole."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import aclosing
from typing import Any
from urllib.parse import quote

from starlette.types import Receive, Scope, Send

from brigade_mcp.relay.http import codec
from brigade_mcp.relay.http.handler import FunctionHandler, Handler
from brigade_mcp.relay.http.reader import reader_of, stream_body
from brigade_mcp.relay.node import Node
from brigade_mcp.relay.services.context import Caller
from brigade_mcp.relay.services.file_transfers import FileTransfers
from brigade_mcp.wire import transfers
from brigade_mcp.wire.api import Endpoint
from brigade_mcp.wire.errors import BrigadeError, InvalidInput
from brigade_mcp.wire.files import FileInfo, FileRef, Upload, UploadPart
from brigade_mcp.wire.model import Model


def file_handlers(node: Node) -> list[Handler]:
    files = node.files
    return [
        FunctionHandler(node, transfers.SPACE, files.space),
        FunctionHandler(node, transfers.PLAN, files.plan),
        FunctionHandler(node, transfers.INFO, files.info),
        _Upload(node, transfers.UPLOAD, files),
        _Upload(node, transfers.UPLOAD_PART, files),
        _Download(node, files),
    ]


class _Upload(Handler):
    """Stores the request's body as a file, or as a part of one."""

    def __init__(self, node: Node, endpoint: Endpoint[Any, Any], files: FileTransfers) -> None:
        super().__init__(node, endpoint)
        self.has_json_body = False
        self._files = files

    async def answer(
        self, request: Upload | UploadPart, scope: Scope, receive: Receive, send: Send
    ) -> None:
        caller: Caller = scope[codec.CALLER]
        size = _declared_size(request, scope)
        reply: Model
        with self._files.slot(caller):
            stream_body(scope)
            if isinstance(request, Upload):
                reply = await self._files.upload(caller, request, _body(receive), size=size)
            else:
                reply = await self._files.upload_part(caller, request, _body(receive), size=size)
        await codec.reply(send, codec.encode(reply))


def _declared_size(request: Upload | UploadPart, scope: Scope) -> int:
    if request.bytes is not None:
        return request.bytes
    headers = dict(scope["headers"])
    if b"transfer-encoding" in headers:
        raise InvalidInput("Give the file's size, as Content-Length or as `bytes` in the query.")
    return int(headers.get(b"content-length", 0))


async def _body(receive: Receive) -> AsyncIterator[bytes]:
    while True:
        message = await receive()
        if message["type"] == "http.disconnect":
            raise InvalidInput("The upload was cut off.")
        yield message.get("body", b"")
        if not message.get("more_body"):
            return


class _Download(Handler):
    """Sends a file no faster than it is read."""

    def __init__(self, node: Node, files: FileTransfers) -> None:
        super().__init__(node, transfers.DOWNLOAD)
        self._files = files

    async def answer(self, request: FileRef, scope: Scope, receive: Receive, send: Send) -> None:
        caller: Caller = scope[codec.CALLER]
        file = await self._files.info(caller, request)
        with self._files.slot(caller):
            await send({"type": "http.response.start", "status": 200, "headers": _headers(file)})
            departure = asyncio.create_task(_until_disconnect(receive))
            try:
                async with aclosing(self._files.download(caller, file)) as chunks:
                    async for chunk in chunks:
                        if departure.done():
                            return
                        await send({"type": "http.response.body", "body": chunk, "more_body": True})
            except BrigadeError:
                # The status has gone out. A reply that is shorter than its length tells the client.
                reader_of(scope).abort()
                raise
            finally:
                departure.cancel()
            await send({"type": "http.response.body"})


async def _until_disconnect(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass


def _headers(file: FileInfo) -> list[tuple[bytes, bytes]]:
    """A browser must save a teammate's file, and never show or run it as the relay's own."""
    ascii_name = "".join(character if character.isascii() else "_" for character in file.name)
    disposition = f"attachment; filename=\"{ascii_name}\"; filename*=UTF-8''{quote(file.name)}"
    headers = {
        "content-type": transfers.CONTENT_TYPE,
        "content-length": str(file.bytes),
        "content-disposition": disposition,
        "content-security-policy": "sandbox; default-src 'none'",
        "x-content-type-options": "nosniff",
        "cache-control": "no-store",
        "etag": f'"{file.sha256}"',
        # nginx would otherwise keep a copy on its own disk.
        "x-accel-buffering": "no",
    }
    return [(name.encode(), value.encode()) for name, value in headers.items()]
