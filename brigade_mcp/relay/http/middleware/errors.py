"""Turning an exception into a reply."""

import logging

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from brigade_mcp.relay.http import codec
from brigade_mcp.relay.http.metrics import Metrics
from brigade_mcp.wire.errors import BrigadeError, Unavailable

log = logging.getLogger(__name__)


def client_address(scope: Scope) -> str:
    """The client's IP address, or that which a trusted proxy forwarded."""
    client = scope.get("client")
    return str(client[0]) if client else ""


class ErrorMiddleware:
    """Answers a `BrigadeError` with its code, and any other exception with `unavailable`.

    Each is also counted and logged.
    """

    def __init__(self, app: ASGIApp, *, metrics: Metrics) -> None:
        self.app = app
        self._metrics = metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        has_started = False

        async def send_and_note(message: Message) -> None:
            nonlocal has_started
            has_started = True
            await send(message)

        try:
            await self.app(scope, receive, send_and_note)
            return
        except BrigadeError as error:
            response = self._report(error, scope)
        except Exception:
            log.exception("request crashed", extra={"fields": {"route": _route(scope)}})
            crash = Unavailable("The relay failed unexpectedly. Its log says where.")
            response = self._report(crash, scope)
        # The server closes the connection of a response that was left unfinished.
        if not has_started:
            await response(scope, receive, send)

    def _report(self, error: BrigadeError, scope: Scope) -> ASGIApp:
        self._metrics.count_error(_route(scope), error.code)
        fields = {"route": _route(scope), "code": error.code, "client": client_address(scope)}
        if isinstance(error, Unavailable):
            log.warning("failed", extra={"fields": {**fields, "error": error.message}})
        else:
            log.info("refused", extra={"fields": fields})
        return codec.failure(error)


def _route(scope: Scope) -> str:
    return str(scope.get(codec.ROUTE, "other"))
