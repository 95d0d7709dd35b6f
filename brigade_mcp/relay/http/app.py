"""The Starlette application: each endpoint is read, authenticated, validated, answered and counted the same way."""

import logging
import os
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, cast

from starlette.routing import BaseRoute, Mount, Route, Router
from starlette.types import ASGIApp, Receive, Scope, Send
from uvicorn.middleware.proxy_headers import ProxyHeadersMiddleware

from brigade_mcp.relay.http import codec
from brigade_mcp.relay.http.downloads import Downloads, download_routes
from brigade_mcp.relay.http.events import EventStream
from brigade_mcp.relay.http.gate import Gate
from brigade_mcp.relay.http.metrics import Metrics
from brigade_mcp.relay.http.operations import operation_routes
from brigade_mcp.relay.http.routes import RULES, STREAMS, Rule
from brigade_mcp.relay.node import Node
from brigade_mcp.relay.services import invites, sending, streams
from brigade_mcp.wire import api
from brigade_mcp.wire.api import Endpoint
from brigade_mcp.wire.errors import (
    BrigadeError,
    InvalidInput,
    NotFound,
    Unauthenticated,
    Unavailable,
)

log = logging.getLogger(__name__)

Answer = Callable[
    [Any, Any], Awaitable[ASGIApp]
]  # from the caller, if any, and the request's model


class _Handler:
    def __init__(
        self, endpoint: Endpoint[Any, Any], answer: Answer, node: Node, gate: Gate, metrics: Metrics
    ) -> None:
        self._endpoint, self._answer, self._gate, self._metrics = endpoint, answer, gate, metrics
        self._request_bytes = node.limits.request_bytes
        self._route = f"{endpoint.method} {endpoint.path}"
        self._seconds = metrics.seconds.labels(self._route)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        endpoint, started, caller = self._endpoint, time.perf_counter(), None
        try:
            # The body comes first, so that a slow upload cannot carry a token past its revocation.
            body = (
                await codec.read_body(scope, receive, self._request_bytes)
                if endpoint.has_body
                else None
            )
            if endpoint.access != "anyone":
                caller = await self._gate.admit(
                    scope, endpoint.access, rechecked=endpoint is api.SEND
                )
            response = await self._answer(caller, codec.parse(endpoint, scope, body))
        except BrigadeError as error:
            response = self._refusal(error)
        except Exception:
            log.exception("request crashed", extra={"fields": {"route": self._route}})
            response = self._refusal(
                Unavailable("The relay failed unexpectedly. Its log says where.")
            )
        else:
            seconds = time.perf_counter() - started
            self._seconds.observe(seconds)
            if log.isEnabledFor(logging.DEBUG):
                log.debug(
                    "answered",
                    extra={"fields": {"route": self._route, "ms": round(seconds * 1000, 2)}},
                )
        await response(scope, receive, send)

    def _refusal(self, error: BrigadeError) -> ASGIApp:
        proxies = os.environ.get("FORWARDED_ALLOW_IPS", "127.0.0.1,::1")
        return cast(
            ASGIApp, ProxyHeadersMiddleware(cast(Any, partial(self._refuse, error)), proxies)
        )

    async def _refuse(
        self, error: BrigadeError, scope: Scope, receive: Receive, send: Send
    ) -> None:
        client = scope["client"][0] if scope["client"] else ""
        if isinstance(error, Unauthenticated):
            error = self._gate.count_failure(client, error)
        self._metrics.errors.labels(self._route, error.code).inc()
        fields = {"route": self._route, "code": error.code, "client": client}
        if isinstance(error, Unavailable):
            log.warning("failed", extra={"fields": {**fields, "error": error.message}})
        else:
            log.info("refused", extra={"fields": fields})
        await codec.failure(error)(scope, receive, send)


async def _apply(
    node: Node, endpoint: Endpoint[Any, Any], rule: Rule, caller: Any, request: Any
) -> ASGIApp:
    transact = node.store.read if endpoint.method == "GET" else node.store.write
    return partial(codec.reply, await transact(lambda tx: rule(tx, caller, request)))


async def _send(node: Node, caller: Any, request: Any) -> ASGIApp:
    draft = sending.Draft(caller, request, recheck_token=node.store.is_shared)
    return partial(codec.reply, await node.store.write(draft.send, draft.foresee))


async def _stream(node: Node, endpoint: Endpoint[Any, Any], caller: Any, request: Any) -> ASGIApp:
    session = request if endpoint is api.STREAM else None
    return EventStream(
        node, await node.store.write(lambda tx: streams.open_stream(tx, caller, session))
    )


async def _join(node: Node, caller: None, request: Any) -> ASGIApp:
    return partial(
        codec.reply, await node.store.write(lambda tx: invites.join(tx, node.limits, request))
    )


class _Methods:
    """The handlers of one path."""

    def __init__(self) -> None:
        self.handlers: dict[str, ASGIApp] = {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if not (handler := self.handlers.get(scope["method"])):
            handler = codec.failure(InvalidInput("That route does not take this method."), 405)
            handler.headers["allow"] = ", ".join(self.handlers)
        await handler(scope, receive, send)


def create_app(
    node: Node,
    *,
    prefix: str = "",
    metrics_token: str | None = None,
    downloads: Downloads | None = None,
) -> ASGIApp:
    """With a `prefix`, every route answers with it and without it, so a proxy may strip it or leave it."""
    gate, metrics = Gate(node), Metrics(node)
    answers: list[tuple[Endpoint[Any, Any], Answer]] = [
        (api.SEND, partial(_send, node)),
        *((endpoint, partial(_apply, node, endpoint, rule)) for endpoint, rule in RULES),
        *((endpoint, partial(_stream, node, endpoint)) for endpoint in STREAMS),
        (api.JOIN, partial(_join, node)),
    ]
    paths: defaultdict[str, _Methods] = defaultdict(_Methods)
    for endpoint, answer in answers:
        paths[endpoint.path].handlers[endpoint.method] = _Handler(
            endpoint, answer, node, gate, metrics
        )
    routes: list[BaseRoute] = [Route(path, methods) for path, methods in paths.items()]
    routes += operation_routes(node, metrics, metrics_token)
    routes += download_routes(downloads or {})
    # Each handler answers its own errors, so Starlette's middleware for those would only cost time.
    no_route = codec.failure(
        NotFound("The relay has no such route. Check its address, or upgrade it.")
    )
    if prefix:
        routes.append(Mount(prefix, Router(list(routes), redirect_slashes=False, default=no_route)))
    router = Router(routes, redirect_slashes=False, default=no_route)
    fixed = {
        (method, start + path): handler
        for path, methods in paths.items()
        for method, handler in methods.handlers.items()
        for start in ("", prefix)
        if "{" not in path
    }

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        """A path with no parameter needs no matching."""
        await fixed.get((scope["method"], scope["path"]), router)(scope, receive, send)

    return app
