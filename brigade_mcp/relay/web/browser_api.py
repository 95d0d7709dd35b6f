"""The API as a browser has it: the same handlers, less all that belongs to a session."""

from typing import Any

from starlette.types import Receive, Scope, Send

from brigade_mcp.relay.http import codec
from brigade_mcp.relay.http.endpoints import api_handlers
from brigade_mcp.relay.http.handler import Handler
from brigade_mcp.relay.node import Node
from brigade_mcp.relay.services import access, browser_mail, inbox
from brigade_mcp.relay.services.context import Caller
from brigade_mcp.relay.services.deliveries import COPIES
from brigade_mcp.relay.store.batch import Batch
from brigade_mcp.wire import api
from brigade_mcp.wire.errors import Unauthorized
from brigade_mcp.wire.ids import normal_id, terminal_id
from brigade_mcp.wire.messages import Ack, Changed
from brigade_mcp.wire.sessions import AsSession

_NOT_A_SESSION = "A browser cannot act as a session. It sends and reads as its member."


def browser_handlers(node: Node) -> list[Handler]:
    return [
        _AsPerson(_Acknowledge(node, api.ACK) if handler.endpoint is api.ACK else handler)
        for handler in api_handlers(node)
        if handler.endpoint is not api.JOIN
    ]


class _AsPerson(Handler):
    """Passes a request on to the API's handler, as that of a person at their terminal."""

    def __init__(self, handler: Handler) -> None:
        super().__init__(handler.node, handler.endpoint)
        self.has_json_body = handler.has_json_body
        self._handler = handler

    async def answer(self, request: Any, scope: Scope, receive: Receive, send: Send) -> None:
        terminal = terminal_id(scope[codec.CALLER].member_id)
        if isinstance(request, AsSession):
            is_own_inbox = self.endpoint in (api.INBOX, api.ACK) and request.session_id == terminal
            if not is_own_inbox:
                raise Unauthorized(_NOT_A_SESSION)
        if getattr(request, "from_session_id", None) not in (None, terminal):
            raise Unauthorized(_NOT_A_SESSION)
        if hasattr(request, "prompted"):
            request.prompted = True
        await self._handler.answer(request, scope, receive, send)


class _Acknowledge(Handler):
    """Marks mail as read by the person, unless it waits for one of their sessions."""

    async def answer(self, request: Ack, scope: Scope, receive: Receive, send: Send) -> None:
        caller: Caller = scope[codec.CALLER]

        def acknowledge(tx: Batch) -> Changed:
            checked = access.recheck(tx, caller, self.endpoint.access)
            own = request.model_copy(update={"message_ids": _for_person(tx, checked, request)})
            return inbox.acknowledge(tx, checked, own)

        changed = await self.node.store.write(acknowledge, caller.team_id)
        await codec.reply(send, codec.encode(changed))


def _for_person(tx: Batch, caller: Caller, ack: Ack) -> list[str]:
    """Those of the messages that no session of the caller's has, or is still to get."""
    boxes = [terminal_id(caller.member_id)]
    if browser_mail.has_only_browsers(tx, caller.member_id):
        boxes.append(caller.member_id)
    message_ids = [normal_id(message_id) for message_id in ack.message_ids]
    copies = COPIES.among(tx, "WHERE d.member_id = ? AND m.id IN", message_ids, caller.member_id)
    elsewhere = {copy.message_id for copy in copies if copy.inbox not in boxes}
    return [copy.message_id for copy in copies if copy.message_id not in elsewhere]
