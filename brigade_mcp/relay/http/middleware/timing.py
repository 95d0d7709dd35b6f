"""Measuring how long the API takes to answer."""

import time

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from brigade_mcp.relay.http import codec
from brigade_mcp.relay.http.metrics import Metrics


class TimingMiddleware:
    """Records the time until a response starts, so a stream counts only until it is open."""

    def __init__(self, app: ASGIApp, *, metrics: Metrics) -> None:
        self.app = app
        self._metrics = metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started = time.perf_counter()

        async def send_and_time(message: Message) -> None:
            if message["type"] == "http.response.start" and codec.ROUTE in scope:
                record = self._metrics.timer(scope[codec.ROUTE])
                record(time.perf_counter() - started)
            await send(message)

        await self.app(scope, receive, send_and_time)
