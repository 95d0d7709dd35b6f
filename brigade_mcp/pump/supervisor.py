"""Keeps the right pump running, or none, as the user joins, leaves, moves or resumes."""

import logging
import os
import time
from dataclasses import dataclass
from pathlib import Path

import anyio
from anyio import to_thread
from anyio.abc import TaskGroup

from brigade_mcp.client import membership
from brigade_mcp.client.relay import RelayClient, backoff
from brigade_mcp.client.scope import identify
from brigade_mcp.host.protocol import Host
from brigade_mcp.local.credentials import Credentials, find_credentials
from brigade_mcp.local.identity import Identity
from brigade_mcp.pump.attention import Attention, Link
from brigade_mcp.pump.checkout import SettingsStamp, settings_stamp
from brigade_mcp.pump.pump import Pump
from brigade_mcp.pump.signal import Signal
from brigade_mcp.pump.work_mode import WorkMode
from brigade_mcp.wire import features
from brigade_mcp.wire.address import Invite
from brigade_mcp.wire.errors import (
    BrigadeError,
    Conflict,
    Unauthenticated,
    Unauthorized,
    Unavailable,
)

log = logging.getLogger(__name__)

TICK_SECONDS = 1.0
_RETRY_SECONDS = 10
_SLEPT_SECONDS = 10  # If a tick took this long by the wall clock, the machine was asleep.


@dataclass(frozen=True, kw_only=True)
class _Circumstances:
    """All that decides which pump should run."""

    settings_stamp: SettingsStamp
    conversation: str | None
    folder: Path


def _invite_from_plugin() -> str:
    """Another host that reads Claude Code's manifest passes on the placeholder unfilled."""
    invite = os.environ.get("BRIGADE_INVITE", "").strip()
    return "" if invite == "${user_config.invite}" else invite


def _is_same_member_and_relay(first: Credentials, second: Credentials) -> bool:
    """Whether a running pump can go from one to the other, as it can when a token is rotated."""
    return (
        first.scope == second.scope
        and first.address == second.address
        and first.allow_http == second.allow_http
    )


class Supervisor:
    """Owns the server's pump, and watches the host for what no event reports."""

    def __init__(self, host: Host, tasks: TaskGroup) -> None:
        self.host = host
        self.attention = Attention()
        self.work = WorkMode(command=host.wording.work_command, tell_user=self.attention.tell)
        self.pump: Pump | None = None
        self._pumps_conversation: str | None = None
        self._tasks = tasks
        self._problem: BrigadeError = Unavailable("Brigade is starting. Try again.")
        self._invite = _invite_from_plugin()
        self._invite_problem: BrigadeError | None = None
        self._checked: _Circumstances | None = None
        self._retry_at: float | None = None
        self._retry_waits = backoff(first=TICK_SECONDS, most=_RETRY_SECONDS)
        self._was_idle_in_doubt = False
        self._owes_pins = False
        self._owes_prompt = False
        self._accepted_mail: bool | None = None
        self._one_at_a_time = anyio.Lock()
        self._look_now = Signal()

    async def current(self) -> Pump:
        """The pump, for a tool call. If there is none, this raises the reason."""
        if self.pump is None or self._checked != self._circumstances():
            await self._reconcile(retry=self.pump is None)
        if self.pump is None:
            raise self._problem.with_traceback(None)
        if self.pump.superseded:
            remedy = f"To use Brigade here, {self.host.wording.reconnect}."
            raise Conflict(f"{self.pump.superseded.message} {remedy}")
        self.pump.reconnect()
        return self.pump

    def running(self) -> Pump | None:
        """The pump, for a hook, which must not wait."""
        if self.pump is None or self.pump.superseded or self._has_left_session():
            return None
        return self.pump

    def _has_left_session(self) -> bool:
        """Whether the host has turned to a conversation that the pump's mail is not meant for."""
        if not self.host.limits.session_per_conversation:
            return False
        state = self.host.state
        if self._pumps_conversation == state.conversation:
            return False
        return self._pumps_conversation not in (None, state.moved_from)

    def notice_move(self) -> bool:
        """Look soon if the session has moved. Return whether its folder's rules are yet unknown."""
        if self._checked is None:
            return False
        state = self.host.state
        has_left_folder = state.folder != self._checked.folder
        if has_left_folder or state.conversation != self._checked.conversation:
            self._look_now.set()
        return has_left_folder

    def notice_departure(self) -> None:
        """Stop at once if the host has said that it is leaving, as it may be waiting for that."""
        if self.host.is_gone:
            self._look_now.set()

    def notice_new_settings(self) -> bool:
        """Look soon if Brigade's settings have changed, and return whether they have."""
        has_changed = bool(self._checked and self._checked.settings_stamp != settings_stamp())
        if has_changed:
            self._look_now.set()
        return has_changed

    def note_conversation_lost(self) -> None:
        """The conversation was cleared or compacted while no pump ran. The next one is told."""
        self._owes_pins = True

    def note_prompt(self) -> None:
        """A person gave a prompt while no pump ran. The next one tells the relay."""
        self._owes_prompt = True

    def accepts_mail(self) -> bool:
        """The host's setting as of the last tick, so that the hook before an edit reads no file."""
        return self.host.accepts_mail() if self._accepted_mail is None else self._accepted_mail

    def why_no_work(self) -> str | None:
        """What keeps this session from being offered tasks, if anything is known to."""
        if self.host.state.one_shot:
            return "A one-shot run is offered no tasks."
        if self.host.post_address is None:
            return "An offer could not start a turn in this session."
        if self.pump is None:
            return None if self._checked is None else self._problem.message
        if self.pump.superseded:
            return "This session is open elsewhere."
        if self.pump.presence.relay_lacks(features.TASKS):
            return "This relay is too old for tasks. Ask your admin to upgrade the relay."
        return None

    async def run(self) -> None:
        """Return when the host has gone."""
        self._tasks.start_soon(self.host.watch)
        await self.host.until_identified()
        self._tell_attention()
        self._tasks.start_soon(self.attention.run)
        while not self.host.is_gone:
            is_retry_due = self._retry_at is not None and anyio.current_time() >= self._retry_at
            await self._reconcile(retry=is_retry_due)
            self._look_after_work_mode()
            self._look_after_pump()
            self._tell_attention()

            before = time.time()
            await self._look_now.wait(TICK_SECONDS)
            if self.pump and time.time() - before > _SLEPT_SECONDS:
                self.pump.reconnect(even_if_connected=True)
            self.host.refresh()

    def _look_after_work_mode(self) -> None:
        self.work.follow(self.host.state.folder)
        obstacle = self.why_no_work() if self.work.is_on else None
        if obstacle:
            self.work.end(obstacle)

    def _look_after_pump(self) -> None:
        pump = self.running()
        may_warn = pump is not None and pump.sharing.overlap.has_any
        self._accepted_mail = self.host.accepts_mail() if may_warn else None
        if pump is None:
            return
        # The host may say that it is idle just before it records how the turn ended.
        is_idle_in_doubt = pump.delivery.is_in_doubt() and not self.host.state.busy
        if is_idle_in_doubt and self._was_idle_in_doubt:
            pump.delivery.note_interruption()
        self._was_idle_in_doubt = is_idle_in_doubt

        pump.tasks.observe()
        pump.sharing.observe()
        pump.delivery.observe()
        pump.delivery.courier.check_host_settings()
        pump.presence.look_at_repository()
        pump.delivery.reminders.note_repository(pump.presence.repo)
        pump.delivery.reminders.offer()
        pump.presence.observe()

    def _tell_attention(self) -> None:
        state = self.host.state
        self.attention.note_session(
            conversation=state.conversation,
            blocked=state.blocked,
            withheld=self.pump.mailbox.count_withheld() if self.pump else 0,
            is_watched=not state.one_shot,
        )
        self.attention.note_work(
            takes_tasks=self.work.is_on,
            held_tasks=self.pump.tasks.held_count if self.pump else 0,
            overlapping=self.pump.sharing.overlap.count if self.pump else 0,
        )

    def _circumstances(self) -> _Circumstances:
        return _Circumstances(
            settings_stamp=settings_stamp(),
            conversation=self.host.state.conversation,
            folder=self.host.state.folder,
        )

    async def _reconcile(self, *, retry: bool) -> None:
        async with self._one_at_a_time:
            is_worth_retrying = retry and (self.pump is None or self._retry_at is not None)
            if self._checked == self._circumstances() and not is_worth_retrying:
                return
            self._retry_at = None
            await self._join_with_invite()
            circumstances = self._circumstances()
            try:
                credentials = await to_thread.run_sync(
                    find_credentials, circumstances.folder, abandon_on_cancel=True
                )
            except (BrigadeError, OSError) as error:
                await self._note_problem(error, has_credentials=False)
            else:
                try:
                    await self._switch_to(await identify(credentials))
                except (BrigadeError, OSError) as error:
                    await self._note_problem(error, has_credentials=True)
            self._checked = circumstances

    async def _note_problem(self, error: BrigadeError | OSError, *, has_credentials: bool) -> None:
        is_relay_down = has_credentials and isinstance(error, Unavailable)
        if isinstance(error, OSError):
            error = Unavailable(f"Cannot use Brigade's files: {error}.")
        self._problem = self._invite_problem or error
        # A keyring, a disk or a relay may come back. Until then a pump stays only in its folder.
        may_pass = isinstance(error, Unavailable)
        if may_pass:
            self._retry_at = anyio.current_time() + next(self._retry_waits)
        if not may_pass or self.notice_move() or self._has_left_session():
            await self._stop()
        if self.pump:
            return

        if self._invite_problem:
            self.attention.note_link(Link.BROKEN, self._problem.message)
        elif is_relay_down:
            self.attention.note_link(Link.CUT_OFF)
        elif isinstance(error, Unauthenticated):
            self.attention.note_link(Link.REVOKED if has_credentials else Link.NOT_JOINED)
        elif isinstance(error, Unauthorized) and not has_credentials:
            self.attention.note_link(Link.KEPT_OUT)
        else:
            self.attention.note_link(Link.BROKEN, error.message)

    async def _join_with_invite(self) -> None:
        """Use the invite that was pasted when the plugin was installed."""
        if not self._invite:
            return
        try:
            invite = Invite.parse(self._invite)
            if not membership.was_used(invite):
                await membership.join(invite)
        except (BrigadeError, OSError) as error:
            cause = error if isinstance(error, BrigadeError) else Unavailable(str(error))
            self._invite_problem = type(cause)(
                f"The invite in the plugin's settings did not work. {cause.message}"
            )
            log.warning("%s", self._invite_problem)
            if isinstance(cause, Unavailable):
                self._retry_at = anyio.current_time() + _RETRY_SECONDS
                return
        else:
            self._invite_problem = None
        self._invite = ""

    async def _switch_to(self, credentials: Credentials) -> None:
        if self.pump and self.pump.superseded:
            # Claiming the same conversation's session again would start a tug of war.
            if self._checked and self._checked.conversation == self.host.state.conversation:
                return
        elif self.pump and self._can_keep(self.pump, credentials):
            self._pumps_conversation = self.host.state.conversation
            self.pump.client.credentials = credentials
            self.pump.reconnect()
            return
        await self._stop()
        self.attention.note_link(Link.CONNECTING)
        self._pumps_conversation = self.host.state.conversation
        self.pump = await self._make_pump(credentials)
        if self._owes_pins:
            self._owes_pins = False
            self.pump.delivery.reminders.note_conversation_lost()
        if self._owes_prompt:
            self._owes_prompt = False
            self.pump.presence.note_prompt()
        self._tasks.start_soon(self.pump.run)

    def _can_keep(self, pump: Pump, credentials: Credentials) -> bool:
        if not _is_same_member_and_relay(pump.client.credentials, credentials):
            return False
        if self._has_left_session():
            return False
        conversation = self.host.state.conversation
        return not conversation or pump.identity.adopt(conversation)

    async def _make_pump(self, credentials: Credentials) -> Pump:
        state = self.host.state
        client = RelayClient(credentials)
        identity = None
        try:
            identity = Identity(
                credentials.scope,
                conversation=state.conversation,
                moved_from=state.moved_from,
                workplace=f"{state.folder}\0{os.environ.get('BRIGADE_SESSION_NAME', '')}",
            )
            return Pump(
                client=client,
                identity=identity,
                host=self.host,
                attention=self.attention,
                work=self.work,
            )
        except BaseException:
            # Only a pump that runs closes these.
            async with client:
                if identity:
                    identity.release()
            raise

    async def _stop(self) -> None:
        pump = self.pump
        if pump is None:
            return
        self.pump = None
        self.work.end("The session that it was for has left its team, or has been replaced.")
        pump.stop()
        with anyio.CancelScope(shield=True):
            await pump.stopped.wait()
