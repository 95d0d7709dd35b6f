"""What every route of the API does first: read the request, and find out who made it."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from typing import Any

from starlette.types import Receive, Scope, Send

from brigade_mcp.relay.http import codec
from brigade_mcp.relay.node import Node
from brigade_mcp.relay.services.context import Caller
from brigade_mcp.wire.api import Endpoint, Q, R


class Handler(ABC):
    """An ASGI application that reads one endpoint's request, and leaves the answer to a subclass.

    The caller, if the endpoint needs one, is in the scope under `codec.CALLER`.
    """

    def __init__(self, node: Node, endpoint: Endpoint[Any, Any]) -> None:
        self.node = node
        self.endpoint = endpoint
        self.has_json_body = endpoint.has_body
        self._name = codec.route_name(endpoint)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        scope[codec.ROUTE] = self._name
        request = await self._read(scope, receive)
        await self.answer(request, scope, receive, send)

    async def _read(self, scope: Scope, receive: Receive) -> Any:
        # The body comes first, so that a slow upload cannot carry a token past its revocation.
        body = await codec.read_body(receive) if self.has_json_body else None
        if self.endpoint.access != "anyone":
            version = codec.version(dict(scope["headers"]))
            scope[codec.CALLER] = await self.node.identify(codec.token_in(scope), version)
        if body is None:
            return codec.parse_query(self.endpoint, scope["query_string"], scope["path_params"])
        return codec.parse_body(self.endpoint, body, scope["path_params"])

    @abstractmethod
    async def answer(self, request: Any, scope: Scope, receive: Receive, send: Send) -> None:
        """Send the response, or raise a `BrigadeError` before any of it."""


class FunctionHandler(Handler):
    """Answers with the result of a function of the caller and the request."""

    def __init__(
        self, node: Node, endpoint: Endpoint[Q, R], run: Callable[[Caller, Q], Awaitable[R]]
    ) -> None:
        super().__init__(node, endpoint)
        self._run: Callable[[Caller, Any], Awaitable[Any]] = run

    async def answer(self, request: Any, scope: Scope, receive: Receive, send: Send) -> None:
        await codec.reply(send, codec.encode(await self._run(scope[codec.CALLER], request)))
