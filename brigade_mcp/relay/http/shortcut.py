"""The one way round the middleware, for the two requests that every message needs.

Starlette's routing and the middleware would add over half to the CPU time that HTTP costs a send.
"""

import re
import time
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

from starlette.middleware import Middleware
from starlette.types import ASGIApp, Receive, Scope, Send

from brigade_mcp.relay.http import codec
from brigade_mcp.relay.http.metrics import Metrics
from brigade_mcp.relay.http.reader import reader_of
from brigade_mcp.relay.node import Node
from brigade_mcp.wire import api
from brigade_mcp.wire.api import Endpoint

_FAILURE = "brigade.failure"


class _Route:
    """An endpoint that the short-cut answers, with or without the relay's prefix."""

    def __init__(self, endpoint: Endpoint[Any, Any], prefix: str, metrics: Metrics) -> None:
        path = endpoint.path.replace("{session_id}", "(?P<session_id>[^/]+)")
        self.pattern = re.compile(f"(?:{re.escape(prefix)})?{path}")
        self.endpoint = endpoint
        self.name = codec.route_name(endpoint)
        self._metrics = metrics

    @cached_property
    def record_time(self) -> Callable[[float], None]:
        """Like any other route, it appears in the metrics once it has been answered."""
        return self._metrics.timer(self.name)


class SendShortcut:
    """Answers sends and acknowledgements, and passes every other request to the application.

    It takes the same steps as `endpoints.Call`. A request that fails is handed to the `refusals`
    middleware, so that it is worded, counted and logged like any other.
    """

    def __init__(
        self,
        app: ASGIApp,
        *,
        node: Node,
        metrics: Metrics,
        prefix: str,
        refusals: Sequence[Middleware],
    ) -> None:
        self.app = app
        self._node = node
        self._routes = [_Route(endpoint, prefix, metrics) for endpoint in (api.SEND, api.ACK)]
        self._max_bytes = node.limits.request_bytes
        self._refuse: ASGIApp = _raise_failure
        for middleware in reversed(refusals):
            self._refuse = middleware.cls(self._refuse, *middleware.args, **middleware.kwargs)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") == "POST":
            for route in self._routes:
                match = route.pattern.fullmatch(scope["path"])
                if match:
                    await self._answer(route, match.groupdict(), scope, receive, send)
                    return
        await self.app(scope, receive, send)

    async def _answer(
        self, route: _Route, path_params: dict[str, str], scope: Scope, receive: Receive, send: Send
    ) -> None:
        headers = dict(scope["headers"])
        length = headers.get(b"content-length")
        if length is None or int(length) > self._max_bytes:
            # Only the middleware can bound this body.
            await self.app(scope, receive, send)
            return

        started = time.perf_counter()
        try:
            body = await codec.read_body(receive)
            caller = await self._node.identify(codec.token(headers), codec.version(headers))
            request = codec.parse_body(route.endpoint, body, path_params)
            reply = await self._node.call(route.endpoint, caller, request)
        except Exception as error:
            scope[codec.ROUTE] = route.name
            scope[_FAILURE] = error
            await self._refuse(scope, receive, send)
            return
        route.record_time(time.perf_counter() - started)
        reader_of(scope).join_head_and_body()
        await codec.reply(send, codec.encode(reply))


async def _raise_failure(scope: Scope, receive: Receive, send: Send) -> None:
    raise scope.pop(_FAILURE)
