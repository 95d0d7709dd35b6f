"""The relay's Starlette application: its routes, and the middleware around them."""

import os
from collections.abc import Sequence
from typing import Any, cast

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Mount, Router
from starlette.types import ASGIApp
from uvicorn.middleware.proxy_headers import ProxyHeadersMiddleware

from brigade_mcp.relay.http import codec
from brigade_mcp.relay.http.downloads import Downloads, download_routes
from brigade_mcp.relay.http.endpoints import api_handlers, routes_of
from brigade_mcp.relay.http.metrics import Metrics
from brigade_mcp.relay.http.middleware.body_limit import BodyLimitMiddleware
from brigade_mcp.relay.http.middleware.errors import ErrorMiddleware
from brigade_mcp.relay.http.middleware.failed_logins import FailedLoginMiddleware, FailedLogins
from brigade_mcp.relay.http.middleware.slow_readers import SlowReaderMiddleware
from brigade_mcp.relay.http.middleware.timing import TimingMiddleware
from brigade_mcp.relay.http.operations import operation_routes
from brigade_mcp.relay.http.shortcut import SendShortcut
from brigade_mcp.relay.node import Node
from brigade_mcp.wire.errors import NotFound, WrongMethod


def create_app(
    node: Node,
    *,
    prefix: str = "",
    metrics_token: str | None = None,
    downloads: Downloads | None = None,
    extra_routes: Sequence[BaseRoute] = (),
    send_shortcut: bool = True,
) -> ASGIApp:
    """Build the application.

    With a `prefix`, every route answers both with it and without it, so a proxy may strip it or
    leave it. `extra_routes`, such as the `Mount` of a web app, are tried after the relay's own,
    inside the same middleware. Without `send_shortcut` the result is a plain `Starlette`.
    """
    metrics = Metrics(node)
    routes: list[BaseRoute] = [
        *routes_of(api_handlers(node)),
        *operation_routes(node, metrics, metrics_token),
        *download_routes(downloads or {}),
        *extra_routes,
    ]
    if prefix:
        # It goes before the extra routes, of which one mounted at / would take every path.
        position = len(routes) - len(extra_routes)
        routes.insert(position, Mount(prefix, Router(routes, redirect_slashes=False)))

    trusted_proxies = os.environ.get("FORWARDED_ALLOW_IPS", "127.0.0.1,::1")
    failed_logins = FailedLogins(per_minute=node.limits.failed_logins_per_minute)
    # The first is the outermost.
    refusals = [
        Middleware(cast(Any, ProxyHeadersMiddleware), trusted_hosts=trusted_proxies),
        Middleware(ErrorMiddleware, metrics=metrics),
        Middleware(FailedLoginMiddleware, failures=failed_logins),
    ]
    app = Starlette(
        routes=routes,
        middleware=[
            *refusals,
            Middleware(TimingMiddleware, metrics=metrics),
            Middleware(BodyLimitMiddleware, max_bytes=node.limits.request_bytes),
            Middleware(SlowReaderMiddleware, node=node),
        ],
        exception_handlers={404: _no_such_route, 405: _no_such_method},
    )
    # No client follows a redirect, since it could carry the token elsewhere.
    app.router.redirect_slashes = False
    if send_shortcut:
        return SendShortcut(app, node=node, metrics=metrics, prefix=prefix, refusals=refusals)
    return app


async def _no_such_route(request: Request, error: Exception) -> Response:
    return codec.failure(NotFound("The relay has no such route. Check its address, or upgrade it."))


async def _no_such_method(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    response = codec.failure(WrongMethod("That route does not take this method."))
    response.headers.update(error.headers or {})
    return response
