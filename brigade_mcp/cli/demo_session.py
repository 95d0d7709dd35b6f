"""A scripted session for `brigade demo --web`."""

from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from typing import Any

import anyio

from brigade_mcp import __version__
from brigade_mcp.client.relay import RelayClient
from brigade_mcp.wire import api, features
from brigade_mcp.wire.errors import BrigadeError
from brigade_mcp.wire.ids import new_id, new_key
from brigade_mcp.wire.messages import Ack, Mail, Send, Sent
from brigade_mcp.wire.sessions import AsSession, Presence

_THINKING_SECONDS = 1.5


class DemoSession:
    """Stays online, takes its mail, and answers what a person sends it, unless it is blocked."""

    def __init__(self, client: RelayClient, *, repo: str, **presence: Any) -> None:
        self.client = client
        self.id = new_id("ses")
        self.identity: dict[str, Any] = {"session_id": self.id, "epoch": 1, "shows": features.SHOWN}
        self.presence = Presence(
            **self.identity,
            **presence,
            name=repo,
            repo=repo,
            delivery="socket",
            version=__version__,
        )

    async def report(self) -> float:
        """Open or renew the session. Returns how soon to do so again."""
        lease = await self.client.call(api.PRESENCE, self.presence)
        return lease.heartbeat_seconds

    async def change(self, **presence: Any) -> None:
        self.presence = self.presence.model_copy(update=presence)
        await self.report()

    async def stay_online(self) -> None:
        with suppress(BrigadeError):
            while True:
                await anyio.sleep(await self.report())

    async def send(self, body: str, **fields: Any) -> Sent:
        request = Send(idempotency_key=new_key(), from_session_id=self.id, body=body, **fields)
        return await self.client.call(api.SEND, request)

    async def mail(self) -> AsyncGenerator[Mail]:
        async with aclosing(self.client.events(api.STREAM, AsSession(**self.identity))) as events:
            async for event in events:
                for mail in event.messages:
                    yield mail

    async def take(self, mail: Mail) -> None:
        if self.presence.blocked:
            return
        await self.client.call(api.ACK, Ack(**self.identity, message_ids=[mail.message_id]))
        is_from_person = mail.from_session_id.startswith("cli_")
        if is_from_person and mail.wake and mail.kind in ("message", "question") and not mail.task:
            await anyio.sleep(_THINKING_SECONDS)
            await self.send(self._answer(), reply_to=mail.message_id)

    def _answer(self) -> str:
        presence = self.presence
        return (
            "I am a script, so this is all that I know. A real session would answer from its work."
            f"\n\n```\nrepository  {presence.repo}\nbranch      {presence.branch}\n"
            f"status      {presence.status}\n```"
        )
