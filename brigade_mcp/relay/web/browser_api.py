"""The API as a browser has it: the same handlers, less all that belongs to a session."""

from typing import Any

from starlette.types import Receive, Scope, Send

from brigade_mcp.relay.http import codec
from brigade_mcp.relay.http.endpoints import api_handlers
from brigade_mcp.relay.http.handler import Handler
from brigade_mcp.relay.node import Node
from brigade_mcp.wire import api
from brigade_mcp.wire.errors import Unauthorized
from brigade_mcp.wire.ids import terminal_id
from brigade_mcp.wire.secrets import refuse_secrets
from brigade_mcp.wire.sessions import AsSession

# The fields whose text reaches teammates, by what an error calls them.
_WRITTEN = {
    "body": "body",
    "summary": "summary",
    "title": "title",
    "text": "text",
    "recipient": "to",
}


def browser_handlers(node: Node) -> list[Handler]:
    handlers = api_handlers(node)
    return [_AsPerson(handler) for handler in handlers if handler.endpoint is not api.JOIN]


class _AsPerson(Handler):
    """Passes a request on to the API's handler, as that of a person at their terminal.

    It also does what Brigade's other clients do before they send: it looks for secrets.
    """

    def __init__(self, handler: Handler) -> None:
        super().__init__(handler.node, handler.endpoint)
        self.has_json_body = handler.has_json_body
        self._handler = handler

    async def answer(self, request: Any, scope: Scope, receive: Receive, send: Send) -> None:
        terminal = terminal_id(scope[codec.CALLER].member_id)
        sender = getattr(request, "from_session_id", None) or terminal
        # So no page can take mail away from a session, or speak in its name.
        if isinstance(request, AsSession) or sender != terminal:
            raise Unauthorized("A browser cannot act as a session. It acts as its member.")
        if hasattr(request, "prompted"):
            request.prompted = True
            texts = {name: getattr(request, field, None) for name, field in _WRITTEN.items()}
            refuse_secrets(**texts)
        await self._handler.answer(request, scope, receive, send)
