"""The calls that only the Conversations screen makes. For the rest it uses the API's own."""

from collections.abc import Callable
from typing import Any

from starlette.types import Receive, Scope, Send

from brigade_mcp.relay.http import codec
from brigade_mcp.relay.http.handler import Handler
from brigade_mcp.relay.node import Node
from brigade_mcp.relay.services import access, conversations, conversations_unread
from brigade_mcp.relay.services.context import Caller
from brigade_mcp.relay.store.base import Tx
from brigade_mcp.relay.store.batch import Batch
from brigade_mcp.wire.api import Endpoint, Q, R
from brigade_mcp.wire.conversations import CONVERSATION, MARK_READ, THREADS, UNREAD, Reading
from brigade_mcp.wire.model import Empty, Model


def conversation_handlers(node: Node) -> list[Handler]:
    return [
        _Read(node, UNREAD, conversations_unread.unread),
        _Read(node, THREADS, conversations.list_threads),
        _Read(node, CONVERSATION, conversations.conversation),
        _MarkRead(node, MARK_READ),
    ]


class _Read(Handler):
    """Answers with the result of a rule that only reads."""

    def __init__(
        self, node: Node, endpoint: Endpoint[Q, R], rule: Callable[[Tx, Caller, Q], R]
    ) -> None:
        super().__init__(node, endpoint)
        self._rule: Callable[[Tx, Caller, Any], Model] = rule

    async def answer(self, request: Any, scope: Scope, receive: Receive, send: Send) -> None:
        def read(tx: Tx) -> Model:
            caller = access.recheck(tx, scope[codec.CALLER], self.endpoint.access)
            return self._rule(tx, caller, request)

        await codec.reply(send, codec.encode(await self.node.store.read(read)))


class _MarkRead(Handler):
    """Records what the person has seen."""

    async def answer(self, request: Reading, scope: Scope, receive: Receive, send: Send) -> None:
        caller: Caller = scope[codec.CALLER]

        def write(tx: Batch) -> Empty:
            checked = access.recheck(tx, caller, self.endpoint.access)
            return conversations_unread.mark_read(tx, checked, request)

        await codec.reply(send, codec.encode(await self.node.store.write(write, caller.team_id)))
