"""Keeps this session's lease alive and its row in the roster true."""

import os
from contextlib import suppress

import anyio

from brigade_mcp.client.relay import ATTEMPTS, RelayClient
from brigade_mcp.host.session import HostSession
from brigade_mcp.local.identity import Identity
from brigade_mcp.local.repository import repository_and_branch
from brigade_mcp.pump.receipts import GATHER_SECONDS
from brigade_mcp.pump.signal import Signal
from brigade_mcp.wire import api
from brigade_mcp.wire.errors import BrigadeError
from brigade_mcp.wire.limits import Limits
from brigade_mcp.wire.sessions import Departure, Presence, Session
from brigade_mcp.wire.text import one_line, shorten


def _fit(text: str | None, length: int) -> str | None:
    """For names that Brigade finds by itself. One that the user chose is refused if too long, never cut."""
    return shorten(one_line(text or ""), length) or None


class Reporter:
    def __init__(self, client: RelayClient, identity: Identity, host: HostSession) -> None:
        self._client, self._identity, self._host = client, identity, host
        self._place = repository_and_branch(host.folder)
        self._reported: Presence | None = None
        self._prompts = self._prompts_reported = 0
        self._heartbeat = Limits().heartbeat
        self._changed, self._one_at_a_time = Signal(), anyio.Lock()

    def _now(self) -> Presence:
        host, limits, (repo, branch) = self._host, Limits(), self._place
        chosen = one_line(os.environ.get("BRIGADE_SESSION_NAME", ""))
        pushed, pulled = ("socket", "hooks") if host.hooks_fire else ("socket-unconfirmed", "inbox")
        return Presence(
            session_id=self._identity.session_id,
            epoch=self._identity.epoch,
            name=chosen
            or _fit(host.name or repo or host.folder.name, limits.name_chars)
            or "session",
            repo=_fit(repo, limits.summary_chars),
            branch=_fit(branch, limits.summary_chars),
            status=self._identity.status,
            busy=host.busy,
            delivery=pushed if host.inbox else pulled,
        )

    def observe(self, *, look_at_repository: bool = False) -> None:
        if look_at_repository:
            self._place = repository_and_branch(self._host.folder)
        if self._reported and self._now() != self._reported:
            self._changed.set()

    def note_prompt(self) -> None:
        self._prompts += 1
        self._changed.set()

    async def _report(self, attempts: int, **changes: object) -> Session:
        presence, prompts = self._now().model_copy(update=changes), self._prompts
        request = presence.model_copy(update={"prompted": prompts > self._prompts_reported})
        lease = await self._client.call(api.PRESENCE, request, attempts=attempts)
        self._reported, self._prompts_reported = presence, prompts
        if lease.heartbeat_seconds != self._heartbeat:
            self._heartbeat = lease.heartbeat_seconds
            self._changed.set()
        return lease.session

    async def report(self, *, attempts: int = ATTEMPTS) -> Session:
        async with self._one_at_a_time:
            return await self._report(attempts)

    async def settle(self) -> None:
        """Before a send, the relay must know the session, and of any prompt that resets the loop count."""
        if self._reported is None or self._prompts > self._prompts_reported:
            await self.report()

    async def set_status(self, status: str | None) -> Session:
        async with self._one_at_a_time:
            session = await self._report(ATTEMPTS, status=status)
            self._identity.save_status(status)
        return session

    async def run(self) -> None:
        while True:
            await self._changed.wait(self._heartbeat)
            await anyio.sleep(GATHER_SECONDS)
            with suppress(BrigadeError):  # the stream fails too, and reports as it comes back
                await self.report(attempts=2)

    async def depart(self, *, pass_on: bool) -> None:
        departure = Departure(
            session_id=self._identity.session_id, epoch=self._identity.epoch, pass_on=pass_on
        )
        await self._client.call(api.DEPART, departure, attempts=1)
