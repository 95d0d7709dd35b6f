"""The calls with which a browser gets its cookie, and gives it up."""

from collections.abc import Awaitable, Callable
from typing import Any

from starlette.requests import HTTPConnection
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from brigade_mcp.relay.http import codec
from brigade_mcp.relay.http.handler import Handler
from brigade_mcp.relay.node import Node
from brigade_mcp.relay.services import access, browsers, invites
from brigade_mcp.relay.services.context import Caller
from brigade_mcp.relay.web.cookies import CookieJar
from brigade_mcp.wire import web
from brigade_mcp.wire.address import Invite
from brigade_mcp.wire.api import Endpoint, Q
from brigade_mcp.wire.errors import Unauthenticated
from brigade_mcp.wire.model import Empty, Model

# The first word found in a User-Agent counts, as each browser also names its ancestors.
_BROWSERS = {
    "Edg": "Edge",
    "OPR/": "Opera",
    "Firefox/": "Firefox",
    "FxiOS/": "Firefox",
    "Chrome/": "Chrome",
    "CriOS/": "Chrome",
    "Safari/": "Safari",
}
_SYSTEMS = {
    "iPhone": "iPhone",
    "iPad": "iPad",
    "Android": "Android",
    "Windows": "Windows",
    "Mac OS X": "macOS",
    "CrOS": "ChromeOS",
    "Linux": "Linux",
}


def _device_name(user_agent: str) -> str:
    """A name such as `Firefox on Linux`, in fixed words, so that it carries nobody's text."""
    browser = next((name for word, name in _BROWSERS.items() if word in user_agent), "A browser")
    system = next((name for word, name in _SYSTEMS.items() if word in user_agent), None)
    return f"{browser} on {system}" if system else browser


def _json(model: Model) -> Response:
    return Response(codec.encode(model), media_type="application/json")


class _Step(Handler):
    """Answers with the response of one of the methods of `_Door`."""

    def __init__(
        self,
        node: Node,
        endpoint: Endpoint[Q, Any],
        run: Callable[[HTTPConnection, Q], Awaitable[Response]],
    ) -> None:
        super().__init__(node, endpoint)
        self._run: Callable[[HTTPConnection, Any], Awaitable[Response]] = run

    async def answer(self, request: Any, scope: Scope, receive: Receive, send: Send) -> None:
        response = await self._run(HTTPConnection(scope), request)
        await response(scope, receive, send)


class _Door:
    """The steps in and out. A browser may already be signed in when it takes any of them."""

    def __init__(self, node: Node, jar: CookieJar) -> None:
        self._store = node.store
        self._limits = node.limits
        self._jar = jar

    async def preview_link(self, browser: HTTPConnection, request: web.Secret) -> Response:
        present = await self._present(browser)
        return _json(
            await self._store.read(lambda tx: browsers.preview_link(tx, request.secret, present))
        )

    async def preview_invite(self, browser: HTTPConnection, request: web.Secret) -> Response:
        present = await self._present(browser)
        secret = Invite.parse(request.secret).secret
        return _json(
            await self._store.read(lambda tx: browsers.preview_invite(tx, secret, present))
        )

    async def sign_in(self, browser: HTTPConnection, request: web.Entry) -> Response:
        present = await self._present(browser)
        cookie, arrival = self._arrival(browser, request.secret, request.attempt)
        owner = await self._store.read(lambda tx: browsers.owner_of_link(tx, request.secret))
        has_new_token = await self._store.write(
            lambda tx: browsers.sign_in(tx, arrival, present, switch=request.switch), owner.team_id
        )
        return await self._admit(browser, cookie, present) if has_new_token else _json(Empty())

    async def join(self, browser: HTTPConnection, request: web.Entry) -> Response:
        present = await self._present(browser)
        secret = Invite.parse(request.secret).secret
        cookie, arrival = self._arrival(browser, secret, request.attempt)
        invite = await self._store.read(lambda tx: invites.with_secret(tx, secret))
        await self._store.write(
            lambda tx: browsers.join(tx, self._limits, arrival, present), invite.team_id
        )
        return await self._admit(browser, cookie, present)

    async def sign_out(self, browser: HTTPConnection, request: Empty) -> Response:
        await self._end(await self._present(browser))
        response = _json(Empty())
        self._jar.clear(browser, response)
        return response

    async def _present(self, browser: HTTPConnection) -> Caller | None:
        """Whoever is signed in at this browser now."""
        token = browser.scope[codec.BROWSER_TOKEN]
        if token is None:
            return None
        try:
            return await self._store.read(lambda tx: access.authenticate(tx, token, self._limits))
        except Unauthenticated:
            return None

    def _arrival(
        self, browser: HTTPConnection, secret: str, attempt: str
    ) -> tuple[str, browsers.Arrival]:
        cookie = self._jar.new_value(secret, attempt)
        name = _device_name(browser.headers.get("user-agent", ""))
        return cookie, browsers.Arrival(secret=secret, token=self._jar.token_for(cookie), name=name)

    async def _admit(
        self, browser: HTTPConnection, cookie: str, present: Caller | None
    ) -> Response:
        """Set the cookie, and end the token of the one that it replaces."""
        if self._jar.token_for(cookie) != browser.scope[codec.BROWSER_TOKEN]:
            await self._end(present)
        response = _json(Empty())
        self._jar.give(browser, response, cookie)
        return response

    async def _end(self, caller: Caller | None) -> None:
        if caller:
            await self._store.write(lambda tx: browsers.sign_out(tx, caller), caller.team_id)


def handlers(node: Node, jar: CookieJar) -> list[Handler]:
    door = _Door(node, jar)
    return [
        _Step(node, web.PREVIEW_LINK, door.preview_link),
        _Step(node, web.PREVIEW_INVITE, door.preview_invite),
        _Step(node, web.SIGN_IN, door.sign_in),
        _Step(node, web.JOIN, door.join),
        _Step(node, web.SIGN_OUT, door.sign_out),
    ]
