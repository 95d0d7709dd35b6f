"""The one way round the middleware, for the request that comes most often.

Starlette's routing and the middleware would add over half to the CPU time that HTTP costs a send.
"""

import time
from collections.abc import Sequence

from starlette.middleware import Middleware
from starlette.types import ASGIApp, Receive, Scope, Send

from brigade_mcp.relay.http import codec
from brigade_mcp.relay.http.metrics import Metrics
from brigade_mcp.relay.node import Node
from brigade_mcp.wire import api

_ROUTE = codec.route_name(api.SEND)
_FAILURE = "brigade.failure"


class SendShortcut:
    """Answers `POST /v1/messages`, and passes every other request to the application.

    It takes the same steps as `endpoints.Call`. A send that fails is handed to the `refusals`
    middleware, so that it is worded, counted and logged like any other request.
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
        self._paths = {api.SEND.path, prefix + api.SEND.path}
        self._max_bytes = node.limits.request_bytes
        self._record_time = metrics.timer(_ROUTE)
        self._refuse: ASGIApp = _raise_failure
        for middleware in reversed(refusals):
            self._refuse = middleware.cls(self._refuse, *middleware.args, **middleware.kwargs)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") != "POST" or scope["path"] not in self._paths:
            await self.app(scope, receive, send)
            return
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
            request = codec.parse_body(api.SEND, body)
            sent = await self._node.call(api.SEND, caller, request)
        except Exception as error:
            scope[codec.ROUTE] = _ROUTE
            scope[_FAILURE] = error
            await self._refuse(scope, receive, send)
            return
        self._record_time(time.perf_counter() - started)
        await codec.reply(send, codec.encode(sent))


async def _raise_failure(scope: Scope, receive: Receive, send: Send) -> None:
    raise scope.pop(_FAILURE)
