"""Keeps the right pump running, or none, as the user joins, rotates, leaves or resumes another conversation."""

import logging
import math
import os
import time
from contextlib import suppress

import anyio
from anyio import to_thread
from anyio.abc import TaskGroup

from brigade_mcp.client import membership
from brigade_mcp.client.relay import RelayClient
from brigade_mcp.host.session import HostSession
from brigade_mcp.local.credentials import Credentials, find_credentials
from brigade_mcp.local.identity import Identity
from brigade_mcp.local.settings import settings_file
from brigade_mcp.pump.pump import Pump
from brigade_mcp.pump.signal import Signal
from brigade_mcp.wire.address import Invite
from brigade_mcp.wire.errors import BrigadeError, Conflict, Unavailable

log = logging.getLogger(__name__)

TICK_SECONDS = 1.0
_RETRY_SECONDS = 10
_SLEPT_SECONDS = (
    10  # a tick that the wall clock says took this long means that the machine was asleep
)


def _settings_stamp() -> tuple[int, int] | None:
    with suppress(OSError):
        status = settings_file().stat()
        return status.st_ino, status.st_mtime_ns
    return None


def _place(credentials: Credentials) -> tuple[object, ...]:
    """All that a running pump cannot change. The token is not part of it."""
    return credentials.scope, credentials.address, credentials.allow_http


class Keeper:
    def __init__(self, host: HostSession, tasks: TaskGroup) -> None:
        self.host, self._tasks = host, tasks
        self.pump: Pump | None = None
        self._problem: BrigadeError = Unavailable("Brigade is starting. Try again.")
        self._invite = os.environ.get("BRIGADE_INVITE", "").strip()
        self._invite_problem: BrigadeError | None = None
        self._checked: tuple[object, ...] | None = None
        self._retry_at: float | None = None
        self._lock, self._look = anyio.Lock(), Signal()

    async def current(self) -> Pump:
        """The pump, for a tool call; else the reason that there is none."""
        if self.pump is None or self._checked != self._circumstances():
            await self._reconcile(retry=self.pump is None)
        if self.pump is None:
            raise self._problem.with_traceback(None)
        if self.pump.superseded:
            raise Conflict(
                f"{self.pump.superseded.message} To use Brigade here, reconnect its server with /mcp."
            )
        self.pump.reconnect()
        return self.pump

    def note_hook(self, event: str, conversation: str) -> Pump | None:
        """Take in what a hook says of the host, without ever waiting. Returns the pump, if one is running."""
        if conversation and conversation != self.host.conversation:
            self._look.set()
        self.host.note_hook(event, conversation)
        if self.pump is None or self.pump.superseded:
            return None
        self.pump.courier.observe()
        self.pump.presence.observe()
        return self.pump

    async def run(self) -> None:
        """Returns when Claude Code has gone."""
        while not self.host.is_gone:
            await self._reconcile(retry=anyio.current_time() >= (self._retry_at or math.inf))
            before = time.time()
            await self._look.wait(TICK_SECONDS)
            self.host.refresh()
            if self.pump:
                if time.time() - before > _SLEPT_SECONDS:
                    self.pump.reconnect(even_if_connected=True)
                self.pump.courier.observe()
                self.pump.presence.observe(look_at_repository=True)

    def _circumstances(self) -> tuple[object, ...]:
        return _settings_stamp(), self.host.conversation

    async def _reconcile(self, *, retry: bool) -> None:
        async with self._lock:
            if self._checked == self._circumstances() and not (retry and self._retry_at):
                return
            self._retry_at = None
            await self._join_with_invite()
            circumstances = self._circumstances()
            try:
                credentials = await to_thread.run_sync(
                    find_credentials, self.host.folder, abandon_on_cancel=True
                )
                await self._switch_to(credentials)
            except (BrigadeError, OSError) as error:
                problem = (
                    error
                    if isinstance(error, BrigadeError)
                    else Unavailable(f"Cannot use Brigade's files: {error}.")
                )
                self._problem = self._invite_problem or problem
                if isinstance(problem, Unavailable):  # a keyring or a disk that may come back
                    self._retry_at = anyio.current_time() + _RETRY_SECONDS
                else:
                    await self._stop()
            self._checked = circumstances

    async def _join_with_invite(self) -> None:
        """The invite that was pasted when the plugin was installed."""
        if not self._invite:
            return
        try:
            if not membership.was_used(invite := Invite.parse(self._invite)):
                await membership.join(invite)
            self._invite, self._invite_problem = "", None
        except (BrigadeError, OSError) as error:
            kind = type(error) if isinstance(error, BrigadeError) else Unavailable
            self._invite_problem = kind(
                f"The invite in the plugin's settings did not work. {getattr(error, 'message', error)}"
            )
            log.warning("%s", self._invite_problem)
            if issubclass(kind, Unavailable):
                self._retry_at = anyio.current_time() + _RETRY_SECONDS
            else:
                self._invite = ""

    async def _switch_to(self, credentials: Credentials) -> None:
        pump, host = self.pump, self.host
        if pump and pump.superseded:
            return
        same_place = pump and _place(pump.client.credentials) == _place(credentials)
        if (
            pump
            and same_place
            and (not host.conversation or pump.identity.adopt(host.conversation))
        ):
            pump.client.credentials = credentials
            pump.reconnect()
            return
        await self._stop()
        client = RelayClient(credentials)
        workplace = f"{host.folder}\0{os.environ.get('BRIGADE_SESSION_NAME', '')}"
        self.pump = Pump(
            client,
            Identity(credentials.scope, conversation=host.conversation, workplace=workplace),
            host,
        )
        self._tasks.start_soon(self.pump.run)

    async def _stop(self) -> None:
        if pump := self.pump:
            self.pump = None
            pump.stop()
            with anyio.CancelScope(shield=True):
                await pump.stopped.wait()
