"""Refusing a body that is too large, before anything parses it."""

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from brigade_mcp.relay.http.reader import is_body_streamed
from brigade_mcp.wire.errors import TooLarge


class BodyLimitMiddleware:
    """Refuses by the declared length if there is one, else as soon as the limit is passed."""

    def __init__(self, app: ASGIApp, *, max_bytes: int) -> None:
        self.app = app
        self._max_bytes = max_bytes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        declared = int(dict(scope.get("headers", ())).get(b"content-length", 0))
        received = 0

        async def receive_within_limit() -> Message:
            nonlocal received
            if is_body_streamed(scope):
                return await receive()
            self._check(declared)
            message = await receive()
            received += len(message.get("body", b""))
            self._check(received)
            return message

        await self.app(scope, receive_within_limit, send)

    def _check(self, size: int) -> None:
        if size > self._max_bytes:
            raise TooLarge(
                f"The request is larger than {self._max_bytes} bytes, more than any body within "
                "body_bytes needs. Send long text as a file: `brigade send --attach FILE`, or "
                "POST /v1/files."
            )
