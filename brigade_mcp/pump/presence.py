"""Keeps this session's lease alive, and its row in the roster true."""

import os
from collections.abc import Callable
from contextlib import suppress
from typing import Literal

import anyio

from brigade_mcp import __version__
from brigade_mcp.client.relay import ATTEMPTS, RelayClient
from brigade_mcp.host.protocol import Host
from brigade_mcp.local.identity import Identity
from brigade_mcp.local.repository import repository_and_branch
from brigade_mcp.pump.receipts import GATHER_SECONDS
from brigade_mcp.pump.signal import Signal
from brigade_mcp.pump.work_mode import WorkMode
from brigade_mcp.wire import api, features
from brigade_mcp.wire.errors import BrigadeError
from brigade_mcp.wire.limits import Limits
from brigade_mcp.wire.sessions import Departure, Presence, Session
from brigade_mcp.wire.text import one_line, shorten

_LIMITS = Limits()


def _fit(text: str | None, length: int) -> str | None:
    """Cut a name that Brigade found by itself. One that the user chose is refused, never cut."""
    return shorten(one_line(text or ""), length) or None


class PresenceReporter:
    """Tells the relay how the session stands, whenever that changes and at each heartbeat."""

    def __init__(
        self,
        client: RelayClient,
        identity: Identity,
        host: Host,
        *,
        work: WorkMode,
        is_over_intake: Callable[[], bool],
    ) -> None:
        self.relay_features: set[str] = set()
        """What the relay's latest lease offers. The same set is updated in place."""

        self.member = ""
        """The member's name. It is empty until the relay has given a lease."""

        self._client = client
        self._work = work
        self._identity = identity
        self._host = host
        self._is_over_intake = is_over_intake
        self._repo, self._branch = repository_and_branch(host.state.folder)
        self._reported_facts: tuple[object, ...] | None = None
        self._prompts = 0
        self._prompts_reported = 0
        self._heartbeat_seconds = _LIMITS.heartbeat
        self._changed = Signal()
        self._one_at_a_time = anyio.Lock()

    @property
    def repo(self) -> str | None:
        return self._repo

    @property
    def shown_repo(self) -> str | None:
        return _fit(self._repo, _LIMITS.summary_chars)

    @property
    def shown_branch(self) -> str | None:
        return _fit(self._branch, _LIMITS.summary_chars)

    def look_at_repository(self) -> None:
        self._repo, self._branch = repository_and_branch(self._host.state.folder)

    def observe(self) -> None:
        """Report soon, if anything has changed. Every hook calls this, so it builds no model."""
        if self._reported_facts and self._facts() != self._reported_facts:
            self._changed.set()

    def note_prompt(self) -> None:
        """A person has typed a prompt, which resets the relay's count of automatic replies."""
        self._prompts += 1
        self._changed.set()

    def relay_lacks(self, feature: str) -> bool:
        """Whether the relay is known to be too old for the feature."""
        return bool(self.member) and feature not in self.relay_features

    async def report(self, *, attempts: int = ATTEMPTS) -> Session:
        async with self._one_at_a_time:
            return await self._send(self._describe(), attempts=attempts)

    async def report_changes(self) -> None:
        if self._facts() != self._reported_facts:
            await self.report(attempts=1)

    async def settle(self) -> None:
        """Before a send, the relay must know of the session and of the latest person's prompt."""
        if self._reported_facts is None or self._prompts > self._prompts_reported:
            await self.report()

    async def set_status(self, status: str | None) -> Session:
        async with self._one_at_a_time:
            presence = self._describe().model_copy(update={"status": status})
            session = await self._send(presence, attempts=ATTEMPTS)
            self._identity.save_status(status)
        return session

    async def run(self) -> None:
        while True:
            await self._changed.wait(self._heartbeat_seconds)
            await anyio.sleep(GATHER_SECONDS)
            # If this fails the stream fails too, and a report is made as that comes back.
            with suppress(BrigadeError):
                await self.report(attempts=2)

    async def depart(self, *, pass_on: bool) -> None:
        departure = Departure(
            session_id=self._identity.session_id,
            epoch=self._identity.epoch,
            pass_on=pass_on,
        )
        await self._client.call(api.DEPART, departure, attempts=1)

    def _facts(self) -> tuple[object, ...]:
        """All that `_describe` reads and that can change by itself."""
        state = self._host.state
        return (
            state.busy,
            state.hooks_fire,
            state.takes_posts,
            state.blocked,
            state.title,
            state.folder,
            self._repo,
            self._branch,
            self._is_over_intake(),
            self._work.is_on,
        )

    def _describe(self) -> Presence:
        state = self._host.state
        chosen_name = one_line(os.environ.get("BRIGADE_SESSION_NAME", ""))
        found_name = state.title or self._repo or state.folder.name
        return Presence(
            session_id=self._identity.session_id,
            epoch=self._identity.epoch,
            shows=features.SHOWN,
            name=chosen_name or _fit(found_name, _LIMITS.name_chars) or "session",
            repo=self.shown_repo,
            branch=self.shown_branch,
            status=self._identity.status,
            busy=state.busy,
            delivery=self._way_in(),
            version=__version__,
            host=self._host.name,
            blocked=state.blocked or ("intake" if self._is_over_intake() else None),
            one_shot=state.one_shot,
            takes_tasks=self._work.is_on,
        )

    def _way_in(self) -> Literal["socket", "socket-unconfirmed", "hooks", "inbox"]:
        state = self._host.state
        if state.one_shot:
            return "inbox"
        if self._host.post_address and state.takes_posts:
            return "socket" if state.hooks_fire else "socket-unconfirmed"
        return "hooks" if state.hooks_fire else "inbox"

    async def _send(self, presence: Presence, *, attempts: int) -> Session:
        facts = self._facts()
        prompts = self._prompts
        request = presence.model_copy(update={"prompted": prompts > self._prompts_reported})
        lease = await self._client.call(api.PRESENCE, request, attempts=attempts)
        self._reported_facts = facts
        self._prompts_reported = prompts
        self.member = lease.session.member
        self.relay_features.clear()
        self.relay_features.update(lease.features)
        if lease.heartbeat_seconds != self._heartbeat_seconds:
            self._heartbeat_seconds = lease.heartbeat_seconds
            self._changed.set()
        return lease.session
