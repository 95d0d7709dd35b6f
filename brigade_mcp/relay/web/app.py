"""The web app's routes."""

from urllib.parse import quote

from starlette.middleware import Middleware
from starlette.responses import RedirectResponse
from starlette.routing import BaseRoute, Mount, Route, Router

from brigade_mcp.relay.http.endpoints import routes_of
from brigade_mcp.relay.listening import Listener
from brigade_mcp.relay.node import Node
from brigade_mcp.relay.web import cookies, entry, links
from brigade_mcp.relay.web.assets import StaticFiles
from brigade_mcp.relay.web.browser_api import browser_handlers
from brigade_mcp.relay.web.conversation_api import conversation_handlers
from brigade_mcp.relay.web.guard import BrowserGuard
from brigade_mcp.relay.web.pages import PAGES, Pages, UnknownPage


async def web_routes(
    node: Node, listener: Listener, write_invitation: links.WriteInvitation
) -> list[BaseRoute]:
    """The routes to give `create_app`. All pages are at one level, so URLs can be relative."""
    jar = cookies.CookieJar(await node.store.write(cookies.relay_key))
    guard = Middleware(BrowserGuard, jar=jar, public_address=listener.public)
    api_guard = Middleware(BrowserGuard, jar=jar, public_address=listener.public, is_api=True)
    files = StaticFiles()
    pages = Pages(node, jar, listener.public or listener.local, static_folder=files.folder)
    calls = [*browser_handlers(node), *links.browser_handlers(node, listener, write_invitation)]
    calls += conversation_handlers(node)

    routes: list[BaseRoute] = [
        Mount("/api", Router(routes_of(calls), redirect_slashes=False), middleware=[api_guard]),
        Route(files.ROUTE, files.serve, middleware=[guard]),
        Route("/", pages.home, middleware=[guard]),
        *(Route(f"/{name}", pages.page(name), middleware=[guard]) for name in PAGES),
        *(
            Route(handler.endpoint.path, handler, methods=["POST"], middleware=[api_guard])
            for handler in entry.handlers(node, jar)
        ),
        *routes_of(links.command_handlers(node)),
    ]
    if listener.prefix:
        # Relative URLs resolve inside the prefix only if it ends in a slash.
        inside = RedirectResponse(f"./{quote(listener.prefix.rpartition('/')[2])}/")
        routes.append(Route(listener.prefix, inside, methods=["GET"]))
    routes.append(UnknownPage("/{name}", pages.not_found, middleware=[guard]))
    return routes
