"""Event streams: a session's mail as it comes, and the ticks that `brigade watch` follows."""

import asyncio
import json
import time
from collections.abc import AsyncIterator
from contextlib import suppress

from starlette.types import Receive, Scope, Send

from brigade_mcp.relay.http.codec import error_reply
from brigade_mcp.relay.hub import Bell
from brigade_mcp.relay.node import Node
from brigade_mcp.relay.services import inbox, streams
from brigade_mcp.relay.services.context import access_topic, roster_topic, traffic_topic
from brigade_mcp.relay.store.base import Tx
from brigade_mcp.wire.errors import BrigadeError
from brigade_mcp.wire.messages import StreamEvent
from brigade_mcp.wire.model import Model

_HEADERS = [
    (b"content-type", b"text/event-stream"),
    (b"cache-control", b"no-store"),
    (b"x-accel-buffering", b"no"),
]
_ALIVE = b"data: {}\n\n"
_MESSAGES_AN_EVENT = 100


def _encode(event: Model) -> bytes:
    """ASCII only, as some clients also end a line at U+2028."""
    text = event.model_dump_json(exclude_defaults=True)
    if not text.isascii():
        text = json.dumps(event.model_dump(exclude_defaults=True), separators=(",", ":"))
    return f"data: {text}\n\n".encode()


async def _until_disconnect(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass


class EventStream:
    """A response. Starlette's streaming one would cost each idle stream a task group and several times the memory."""

    __slots__ = ("_boxes", "_expires_at", "_node", "_sent", "_ticket")

    def __init__(self, node: Node, ticket: streams.Ticket) -> None:
        self._node, self._ticket = node, ticket
        self._boxes = inbox.inboxes(ticket.caller, ticket.session_id) if ticket.session_id else ()
        self._sent: frozenset[str] | None = None
        self._expires_at: float | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        node, ticket, caller = self._node, self._ticket, self._ticket.caller
        topics = self._boxes or (roster_topic(caller.team_id), traffic_topic(caller.member_id))
        bell = node.hub.subscribe(access_topic(caller.member_id), *topics)
        node.tickets[ticket.holder] = ticket
        watcher = asyncio.create_task(_until_disconnect(receive))
        watcher.add_done_callback(bell.close)
        try:
            await send({"type": "http.response.start", "status": 200, "headers": _HEADERS})
            last = b""
            try:
                await self._pour(bell, send)
            except BrigadeError as error:
                last = _encode(error_reply(error))
            await send({"type": "http.response.body", "body": last})
        finally:
            watcher.cancel()
            node.hub.unsubscribe(bell)
            del node.tickets[ticket.holder]
            with suppress(BrigadeError):  # its lease will run out instead
                await node.store.write(lambda tx: streams.close_stream(tx, ticket))

    async def _pour(self, bell: Bell, send: Send) -> None:
        rung, heartbeat = True, self._node.limits.heartbeat
        while not bell.closed:
            if rung or (self._expires_at and self._expires_at <= time.time()):
                async for data in self._news():
                    await send({"type": "http.response.body", "body": data, "more_body": True})
            else:
                await send({"type": "http.response.body", "body": _ALIVE, "more_body": True})
            rung = await bell.wait(
                min(heartbeat, self._expires_at - time.time()) if self._expires_at else heartbeat
            )

    def _look(self, tx: Tx) -> tuple[frozenset[str], StreamEvent, bool]:
        self._expires_at = streams.check(tx, self._ticket)
        waiting, sent = (
            inbox.waiting(tx, self._boxes) if self._boxes else {},
            self._sent or frozenset(),
        )
        new = [seq for message_id, seq in waiting.items() if message_id not in sent]
        messages = inbox.fetch(tx, self._boxes, new[:_MESSAGES_AN_EVENT]) if new else []
        event = StreamEvent(
            messages=messages, gone=[message_id for message_id in sent if message_id not in waiting]
        )
        if self._sent is None:
            event.waiting, event.heartbeat_seconds = list(waiting), self._node.limits.heartbeat
        sent = sent.intersection(waiting).union(mail.message_id for mail in messages)
        return sent, event, len(new) > _MESSAGES_AN_EVENT

    async def _news(self) -> AsyncIterator[bytes]:
        """How the unacknowledged set differs from what this stream has sent."""
        more = True
        while more:
            self._sent, event, more = await self._node.store.read(self._look)
            yield _encode(event)
