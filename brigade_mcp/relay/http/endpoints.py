"""The routes of the API, made from the endpoint table. Each is read and authenticated alike."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from starlette.exceptions import HTTPException
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from brigade_mcp.relay.http import codec
from brigade_mcp.relay.http.feed import Subscription
from brigade_mcp.relay.http.files import file_handlers
from brigade_mcp.relay.http.handler import FunctionHandler, Handler
from brigade_mcp.relay.http.polls import ChangeMarks, poll_changes, poll_session
from brigade_mcp.relay.http.reader import reader_of
from brigade_mcp.relay.http.streams import stream_events
from brigade_mcp.relay.node import Node
from brigade_mcp.relay.services import rules
from brigade_mcp.wire import api, polling, transfers
from brigade_mcp.wire.api import Endpoint

POLLS: list[Endpoint[Any, Any]] = [polling.POLL, polling.POLL_CHANGES]
ENDPOINTS: list[Endpoint[Any, Any]] = [
    *rules.ENDPOINTS,
    api.ROSTER_CHANGES,
    *POLLS,
    *transfers.ENDPOINTS,
]


class Call(Handler):
    """Runs the endpoint's rule, and replies with its result."""

    async def answer(self, request: Any, scope: Scope, receive: Receive, send: Send) -> None:
        body = codec.encode(await self.node.call(self.endpoint, scope[codec.CALLER], request))
        await codec.reply(send, body)


class Join(Handler):
    """Trades an invite for membership. It is the one call that has no caller yet."""

    async def answer(self, request: Any, scope: Scope, receive: Receive, send: Send) -> None:
        await codec.reply(send, codec.encode(await self.node.join(request)))


class Stream(Handler):
    """Sends events until the reader leaves."""

    async def answer(self, request: Any, scope: Scope, receive: Receive, send: Send) -> None:
        session = request if self.endpoint is api.STREAM else None
        ticket = await self.node.open_stream(scope[codec.CALLER], session)
        async with Subscription(self.node, ticket, receive) as subscription:
            await stream_events(subscription, reader_of(scope), send)


class Poll(Handler):
    """Replies with one event. For as long as it waits, it counts as an open stream."""

    def __init__(self, node: Node, endpoint: Endpoint[Any, Any]) -> None:
        super().__init__(node, endpoint)
        self._marks = ChangeMarks(node.hub)

    async def answer(self, request: Any, scope: Scope, receive: Receive, send: Send) -> None:
        session = request if self.endpoint is polling.POLL else None
        ticket = await self.node.open_stream(scope[codec.CALLER], session)
        async with Subscription(self.node, ticket, receive) as subscription:
            if session is None:
                polled = await poll_changes(subscription, request, self._marks)
            else:
                polled = await poll_session(subscription, request)
            subscription.expect_another()
            await codec.reply(send, codec.encode(polled))


class _ByMethod:
    """The handlers of one path. With a `Route` for each, a 405 would allow only the first."""

    def __init__(self) -> None:
        self.handlers: dict[str, ASGIApp] = {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        handler = self.handlers.get(scope["method"])
        if handler is None:
            raise HTTPException(405, headers={"allow": ", ".join(self.handlers)})
        await handler(scope, receive, send)


def api_handlers(node: Node) -> list[Handler]:
    """A handler for each endpoint, in the order of the table, which has the busiest first."""
    return [
        *(Call(node, endpoint) for endpoint in rules.CALLS),
        *(Stream(node, endpoint) for endpoint in rules.STREAMS),
        *(Poll(node, endpoint) for endpoint in POLLS),
        FunctionHandler(node, api.ROSTER_CHANGES, node.roster_changes),
        Join(node, api.JOIN),
        *file_handlers(node),
    ]


def routes_of(handlers: Iterable[Handler]) -> list[Route]:
    """One route for each path."""
    paths: defaultdict[str, _ByMethod] = defaultdict(_ByMethod)
    for handler in handlers:
        paths[handler.endpoint.path].handlers[handler.endpoint.method] = handler
    return [Route(path, by_method) for path, by_method in paths.items()]
