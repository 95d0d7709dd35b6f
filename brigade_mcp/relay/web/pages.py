"""The pages. Each is a frame that holds no mail: its script asks the API for the rest."""

from collections.abc import Awaitable, Callable
from typing import NamedTuple

import jinja2
from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Match, Route
from starlette.types import Scope

from brigade_mcp import __version__
from brigade_mcp.relay.http import codec
from brigade_mcp.relay.node import Node
from brigade_mcp.relay.services import access, browser_mail, browsers, members
from brigade_mcp.relay.store.base import Tx
from brigade_mcp.relay.web.assets import read_folder
from brigade_mcp.relay.web.cookies import CookieJar
from brigade_mcp.wire.address import RelayAddress
from brigade_mcp.wire.admin import Me
from brigade_mcp.wire.api import Access
from brigade_mcp.wire.errors import BrigadeError, Unauthenticated, Unauthorized
from brigade_mcp.wire.ids import terminal_id
from brigade_mcp.wire.model import Empty

# Who may open each page. Its template has its name.
PAGES: dict[str, Access] = {
    "team": "member",
    "conversations": "member",
    "board": "member",
    "account": "member",
    "admin": "admin",
    "sign-in": "anyone",
    "join": "anyone",
}


class _Visitor(NamedTuple):
    """What a template is told of the browser that asks for it."""

    me: Me | None = None
    terminal_session_id: str | None = None
    only_device: bool = False
    only_browsers: bool = False
    signed_out_reason: str | None = None
    relay_address: str | None = None


class UnknownPage(Route):
    """Matches only a browser that has gone astray, so that programs still get a JSON error."""

    def matches(self, scope: Scope) -> tuple[Match, Scope]:
        if scope["method"] == "GET" and "text/html" in Headers(scope=scope).get("accept", ""):
            return super().matches(scope)
        return Match.NONE, {}


class Pages:
    """Renders each page for whoever the cookie names."""

    def __init__(
        self, node: Node, jar: CookieJar, address: RelayAddress, *, static_folder: str
    ) -> None:
        self._node = node
        self._jar = jar
        self._address = address
        sources = read_folder("templates", [".html"])
        self._templates = jinja2.Environment(
            loader=jinja2.DictLoader({name: source.decode() for name, source in sources.items()}),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        self._templates.globals["static"] = static_folder

    async def home(self, request: Request) -> Response:
        try:
            visitor = await self._visitor(request, "member")
        except BrigadeError as error:
            return self._failure(error)
        if visitor.me:
            return RedirectResponse("team", status_code=303)
        return self._render("welcome", visitor)

    def page(self, name: str) -> Callable[[Request], Awaitable[Response]]:
        async def show(request: Request) -> Response:
            if PAGES[name] == "anyone":
                return self._render(name, _Visitor())
            try:
                visitor = await self._visitor(request, PAGES[name])
            except BrigadeError as error:
                return self._failure(error)
            if visitor.me is None:
                return self._render("welcome", visitor, status=401)
            response = self._render(name, visitor)
            self._jar.renew(request, response)
            return response

        return show

    async def not_found(self, request: Request) -> Response:
        words = {"heading": "There is no such page", "explanation": "Check the address."}
        return self._render("error", _Visitor(), status=404, **words)

    async def _visitor(self, request: Request, needed: Access) -> _Visitor:
        token = request.scope[codec.BROWSER_TOKEN]
        if token is None:
            return _Visitor()

        def describe(tx: Tx) -> _Visitor:
            checked = access.recheck(tx, caller, needed)
            return _Visitor(
                me=members.me(tx, checked, Empty()),
                terminal_session_id=terminal_id(checked.member_id),
                only_device=browsers.is_only_device(tx, checked),
                only_browsers=browser_mail.has_only_browsers(tx, checked.member_id),
                relay_address=str(self._address),
            )

        try:
            caller = await self._node.identify(token)
            return await self._node.store.read(describe)
        except Unauthenticated:
            reason = await self._node.store.read(lambda tx: browsers.why_signed_out(tx, token))
            return _Visitor(signed_out_reason=reason)

    def _failure(self, error: BrigadeError) -> Response:
        if isinstance(error, Unauthorized):
            heading = "This page is for admins"
        else:
            heading = "The relay cannot show this page now"
        words = {"heading": heading, "explanation": error.message}
        return self._render("error", _Visitor(), status=error.http_status, **words)

    def _render(self, page: str, visitor: _Visitor, status: int = 200, **more: str) -> Response:
        template = self._templates.get_template(f"{page}.html")
        text = template.render(page=page, version=__version__, **visitor._asdict(), **more)
        return HTMLResponse(text, status_code=status)
