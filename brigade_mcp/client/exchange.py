"""Sending from a terminal, and waiting there for the reply."""

from collections.abc import Callable
from contextlib import aclosing

import anyio

from brigade_mcp.client.outbox import Outbox
from brigade_mcp.client.relay import RelayClient, backoff
from brigade_mcp.wire import api
from brigade_mcp.wire.errors import Unavailable
from brigade_mcp.wire.ids import message_id
from brigade_mcp.wire.messages import Ack, Mail, Sent, why_no_answer_soon
from brigade_mcp.wire.sessions import AsSession


class Exchange:
    """Any number can share one terminal's inbox, as each takes only the reply to its own message."""

    def __init__(self, client: RelayClient, terminal: AsSession, **message: object) -> None:
        self._client, self._terminal, self._outbox = client, terminal, Outbox(client)
        self._request = self._outbox.prepare(**message)
        self._id = message_id(terminal.session_id, self._request.idempotency_key)
        self.sent: Sent | None = None
        self.sent_at = 0.0

    async def run(self, seconds: float, use: Callable[[Mail], None]) -> Sent:
        """Send, and give the reply to `use` if one comes in time. It is acknowledged only after that."""
        waits, reply = backoff(), None
        with anyio.CancelScope() as patience:
            while True:
                try:
                    reply = await self._listen(patience, seconds)
                    break
                except Unavailable:
                    if self.sent is None:
                        raise
                    await anyio.sleep(next(waits))
        if reply:
            use(reply)
            await self._client.call(
                api.ACK, Ack(session_id=self._terminal.session_id, message_ids=[reply.message_id])
            )
        assert self.sent
        return self.sent

    async def _listen(self, patience: anyio.CancelScope, seconds: float) -> Mail | None:
        # The stream opens first, so that the recipient sees the asker as online.
        async with aclosing(self._client.events(api.STREAM, self._terminal)) as events:
            async for event in events:
                if self.sent is None:
                    self.sent_at = anyio.current_time()
                    self.sent = await self._outbox.send(self._request)
                    patience.deadline = anyio.current_time() + seconds
                    if why_no_answer_soon(self.sent.recipients):
                        break
                for mail in event.messages:
                    if self._id in (
                        mail.reply_to,
                        mail.message_id,
                    ):  # a ping to oneself is its own reply
                        return mail
        return None
