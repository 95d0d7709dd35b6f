"""A proxy on loopback, through which one browser reaches a relay whose certificate is pinned.

A browser cannot check a pin, so this does. Any program on the machine can connect to it, and
cookies ignore ports. So it serves only under a random path, to which its own cookie is confined,
and it keeps the relay's cookie to itself.
"""

import hmac
import secrets
from collections.abc import AsyncIterator
from contextlib import suppress
from http.cookies import SimpleCookie

import anyio
import httpx
from pydantic import ValidationError
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.types import Receive, Scope, Send

from brigade_mcp.client import transport
from brigade_mcp.wire import web
from brigade_mcp.wire.address import RelayAddress
from brigade_mcp.wire.errors import BrigadeError, TooLarge, Unauthorized

_COOKIE = "brigade_proxy"
_ENTRY_BYTES = 8192
_ENTRY_PATHS = (web.PREVIEW_LINK.path, web.SIGN_IN.path)

# The relay bounds its own silences, and a stream's depend on its settings.
_TIMEOUT = httpx.Timeout(transport.SILENCE_SECONDS, connect=transport.CONNECT_SECONDS, read=None)

_PASSED_ON = (
    "accept",
    "content-length",
    "content-type",
    "if-none-match",
    "sec-fetch-site",
    "user-agent",
    web.WRITE_HEADER,
)
_NOT_PASSED_BACK = (b"connection", b"date", b"keep-alive", b"set-cookie", b"transfer-encoding")


def _same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode())


class WebProxy:
    """An ASGI application that answers only the browser which brings one sign-in link."""

    def __init__(
        self, http: httpx.AsyncClient, relay: RelayAddress, *, port: int, link_secret: str
    ) -> None:
        self._http = http
        self._relay = relay
        self._host = f"127.0.0.1:{port}"
        self._folder = secrets.token_hex(16)
        self._link_secret = link_secret
        self._own_cookie = secrets.token_hex(32)
        self._relay_cookie: str | None = None
        self.signed_in = anyio.Event()
        self.signed_out = anyio.Event()
        self._closing = anyio.Event()

    @property
    def link(self) -> str:
        return web.sign_in_url(f"http://{self._host}/{self._folder}", self._link_secret)

    async def close(self) -> bool:
        """End the streams, and sign the browser out. Returns False if the relay was not told."""
        self._closing.set()
        if self._relay_cookie is None:
            return True
        try:
            response = await self._http.post(
                self._relay.url + web.SIGN_OUT.path,
                headers={"cookie": self._relay_cookie, web.WRITE_HEADER: "1"},
                timeout=transport.CONNECT_SECONDS,
            )
        except httpx.HTTPError:
            return False
        return response.is_success

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        try:
            with suppress(ClientDisconnect):
                await self._answer(request, send)
        except BrigadeError as error:
            await _refusal(request, error)(scope, receive, send)

    async def _answer(self, request: Request, send: Send) -> None:
        path = self._path_of(request)
        is_ours = _same(request.cookies.get(_COOKIE, ""), self._own_cookie)
        content = request.stream() if is_ours else await self._check_entry(request, path)
        headers = {name: request.headers[name] for name in _PASSED_ON if name in request.headers}
        if is_ours and self._relay_cookie:
            headers["cookie"] = self._relay_cookie
        query = request.scope["query_string"].decode("latin-1")
        outgoing = httpx.Request(
            request.method,
            self._relay.url + path + (f"?{query}" if query else ""),
            headers=headers,
            content=content if request.method in ("POST", "PUT") else None,
            extensions={"timeout": _TIMEOUT.as_dict()},
        )
        try:
            response = await self._http.send(outgoing, stream=True)
        except httpx.HTTPError as error:
            raise transport.translate(error, self._relay) from None
        try:
            await self._pass_back(request, path, response, send)
        finally:
            with anyio.CancelScope(shield=True):
                await response.aclose()
            if path == web.SIGN_OUT.path and response.is_success:
                self._relay_cookie = None
                self.signed_out.set()

    def _path_of(self, request: Request) -> str:
        """The path at the relay. A page of another site could reach us under a name of its own."""
        folder, slash, path = request.scope["raw_path"].decode("latin-1")[1:].partition("/")
        is_own_origin = request.headers.get("origin") in (None, f"http://{self._host}")
        is_own_host = request.headers.get("host") == self._host
        if not (is_own_host and is_own_origin and slash and _same(folder, self._folder)):
            raise _not_ours()
        if ".." in request.scope["path"].split("/"):
            raise _not_ours()
        return f"/{path}"

    async def _check_entry(self, request: Request, path: str) -> bytes:
        """Let through only what it takes to use the link, and return the request's body."""
        if self.signed_in.is_set():
            raise _not_ours()
        if request.method == "GET" and (path == web.SIGN_IN.path or path.startswith("/static/")):
            return b""
        if request.method == "POST" and path in _ENTRY_PATHS:
            body = await _small_body(request.stream())
            with suppress(ValidationError):
                if _same(web.Secret.model_validate_json(body).secret, self._link_secret):
                    return body
        raise _not_ours()

    async def _pass_back(
        self, request: Request, path: str, response: httpx.Response, send: Send
    ) -> None:
        headers = [pair for pair in response.headers.raw if pair[0].lower() not in _NOT_PASSED_BACK]
        given = _relays_cookie(response)
        if given:
            self._relay_cookie = given
        if given and path == web.SIGN_IN.path:
            own = f"{_COOKIE}={self._own_cookie}; Path=/{self._folder}/; HttpOnly; SameSite=Lax"
            headers.append((b"set-cookie", own.encode()))
            self.signed_in.set()
        status = response.status_code
        await send({"type": "http.response.start", "status": status, "headers": headers})

        async def until_disconnect() -> None:
            while (await request.receive())["type"] != "http.disconnect":
                pass
            tasks.cancel_scope.cancel()

        async def until_closing() -> None:
            await self._closing.wait()
            tasks.cancel_scope.cancel()

        async with anyio.create_task_group() as tasks:
            tasks.start_soon(until_disconnect)
            tasks.start_soon(until_closing)
            # A reply that is left unfinished closes the connection, which tells the browser.
            with suppress(httpx.HTTPError):
                async for piece in response.aiter_raw():
                    await send({"type": "http.response.body", "body": piece, "more_body": True})
                await send({"type": "http.response.body"})
            tasks.cancel_scope.cancel()


def _relays_cookie(response: httpx.Response) -> str | None:
    """The relay's cookie, as a request would carry it. A load balancer may set others."""
    for header in response.headers.get_list("set-cookie"):
        for name, morsel in SimpleCookie(header).items():
            if morsel.value.startswith("brg_"):
                return f"{name}={morsel.value}"
    return None


async def _small_body(pieces: AsyncIterator[bytes]) -> bytes:
    body = b""
    async for piece in pieces:
        body += piece
        if len(body) > _ENTRY_BYTES:
            raise TooLarge("That is too large to be a request to sign in.")
    return body


def _not_ours() -> Unauthorized:
    return Unauthorized(
        "This address serves only the browser that `brigade web` signed in. "
        "Run `brigade web` again for a new link."
    )


def _refusal(request: Request, error: BrigadeError) -> Response:
    if "text/html" in request.headers.get("accept", ""):
        return Response(error.message, status_code=error.http_status, media_type="text/plain")
    detail = {"code": error.code, "message": error.message}
    return JSONResponse({"error": detail}, status_code=error.http_status)
