"""One session's pump: the only reader of its inbox at the relay."""

import logging
from collections.abc import Sequence
from contextlib import aclosing, suppress

import anyio
import anyio.lowlevel

from brigade_mcp.client.outbox import Outbox
from brigade_mcp.client.relay import RelayClient, backoff
from brigade_mcp.host.protocol import Host
from brigade_mcp.local.identity import Identity
from brigade_mcp.pump.attention import Attention, Link
from brigade_mcp.pump.delivery import Delivery
from brigade_mcp.pump.intake import IntakeLimits
from brigade_mcp.pump.presence import PresenceReporter
from brigade_mcp.pump.receipts import Receipts
from brigade_mcp.pump.sharing import Sharing
from brigade_mcp.pump.signal import Signal
from brigade_mcp.pump.tasks import SessionTasks
from brigade_mcp.pump.warnings import Warnings
from brigade_mcp.pump.work_mode import WorkMode
from brigade_mcp.wire import api, features
from brigade_mcp.wire.errors import BrigadeError, Conflict, Unauthenticated, Unavailable
from brigade_mcp.wire.messages import InboxQuery, Mail, StreamEvent
from brigade_mcp.wire.sessions import AsSession
from brigade_mcp.wire.tasks import Task, TasksQuery

log = logging.getLogger(__name__)

_GOODBYE_SECONDS = 1.5
_STEADY_SECONDS = 2  # A stream that lasted this long starts the backoff afresh.
_REFUSED_SECONDS = 30
_TASKS_FETCHED = 200


class Pump:
    """Follows the relay's stream for one session, and passes its mail to the host."""

    def __init__(
        self,
        *,
        client: RelayClient,
        identity: Identity,
        host: Host,
        attention: Attention,
        work: WorkMode,
    ) -> None:
        self.client = client
        self.identity = identity
        self.host = host
        self.attention = attention
        self.outbox = Outbox(client)
        self.receipts = Receipts(client, identity, host.has_saved)
        self.delivery = Delivery(
            host, identity.seen, self.receipts, IntakeLimits.from_environment()
        )
        self.mailbox = self.delivery.mailbox
        self.calls = self.delivery.calls
        self.presence = PresenceReporter(
            client, identity, host, work=work, is_over_intake=self.delivery.is_over_hourly_limit
        )
        self.receipts.relay_features = self.presence.relay_features
        self.tasks = SessionTasks(
            session_id=identity.session_id,
            work=work,
            mailbox=self.mailbox,
            tell_user=attention.tell,
        )
        self.sharing = Sharing(
            client=client,
            identity=identity,
            state=host.state,
            presence=self.presence,
            attention=attention,
        )
        self.warnings = Warnings(self.sharing.overlap)

        self.superseded: Conflict | None = None
        """The relay's refusal, once a newer process has taken the session over."""

        self.stopped = anyio.Event()
        self._retry_now = Signal()
        self._stream_scope = anyio.CancelScope()
        self._run_scope = anyio.CancelScope()

    def pushes_mail(self) -> bool:
        """Whether new mail starts a turn with no tool call. This may read the host's settings."""
        state = self.host.state
        can_post = self.host.post_address is not None and state.takes_posts and not state.one_shot
        return can_post and self.host.accepts_mail()

    async def run(self) -> None:
        """Run until stopped, cancelled or superseded, and then say goodbye to the relay."""
        async with self.client:
            try:
                with self._run_scope:
                    await self.host.until_ready()
                    async with anyio.create_task_group() as tasks:
                        tasks.start_soon(self._follow)
                        tasks.start_soon(self.delivery.courier.run)
                        tasks.start_soon(self.receipts.run)
                        tasks.start_soon(self.presence.run)
                        tasks.start_soon(self.delivery.reminders.run, self._fetch_pins)
                        tasks.start_soon(self.tasks.run, self._fetch_taken_tasks)
                        tasks.start_soon(self.sharing.run)
            finally:
                self.receipts.take_back_unsaved()
                with anyio.move_on_after(_GOODBYE_SECONDS, shield=True), suppress(BrigadeError):
                    # Mail can be passed on safely only once the relay has every receipt.
                    await self.receipts.flush()
                    with suppress(BrigadeError):
                        await self.sharing.depart()
                    await self.presence.depart(pass_on=True)
                self.identity.release()
                self.stopped.set()

    def stop(self) -> None:
        self.calls.end_waits()
        self._run_scope.cancel()

    def reconnect(self, *, even_if_connected: bool = False) -> None:
        self._retry_now.set()
        if even_if_connected:
            self._stream_scope.cancel()

    async def fetch(self) -> None:
        """Ask the relay outright, so that "no mail" is never said while the stream is down."""
        await self.presence.settle()
        after = None
        while True:
            query = InboxQuery(
                session_id=self.identity.session_id,
                epoch=self.identity.epoch,
                shows=features.SHOWN,
                after=after,
            )
            page = await self.client.call(api.INBOX, query)
            self._receive(page.messages)
            after = page.next
            # A page may hold only mail that was delivered and is not yet acknowledged.
            if after is None or self.mailbox:
                return

    def _as_session(self) -> AsSession:
        return AsSession(
            session_id=self.identity.session_id,
            epoch=self.identity.epoch,
            shows=features.SHOWN,
        )

    async def _fetch_pins(self) -> list[Mail]:
        # The relay's answer depends on where the session is, and on which pins it has had.
        await self.presence.report_changes()
        await self.receipts.flush()
        page = await self.client.call(api.SESSION_PINS, self._as_session(), attempts=1)
        self.identity.seen.catch_up()
        return page.messages

    async def _fetch_taken_tasks(self) -> list[Task]:
        await self.presence.settle()
        query = TasksQuery(status="taken", member=self.presence.member, limit=_TASKS_FETCHED)
        page = await self.client.call(api.TASKS, query)
        return page.tasks

    async def _follow(self) -> None:
        waits = backoff()
        last_problem = ""
        while True:
            started = anyio.current_time()
            self._retry_now = Signal()
            try:
                with anyio.CancelScope() as self._stream_scope:
                    await self.presence.report(attempts=1)
                    await self._read_stream()
            except Conflict as error:
                self.superseded = error
                self.attention.note_link(Link.REPLACED)
                self.stop()
                return
            except BrigadeError as error:
                self._note_failure(error)
                if str(error) != last_problem:
                    last_problem = str(error)
                    log.warning("%s", last_problem)
                if anyio.current_time() > started + _STEADY_SECONDS:
                    waits = backoff()
                seconds = next(waits) if isinstance(error, Unavailable) else _REFUSED_SECONDS
                await self._retry_now.wait(error.retry_after or seconds)

    def _note_failure(self, error: BrigadeError) -> None:
        if isinstance(error, Unavailable):
            self.attention.note_link(Link.CUT_OFF)
        elif isinstance(error, Unauthenticated):
            self.attention.note_link(Link.REVOKED)
        else:
            self.attention.note_link(Link.BROKEN, error.message)

    async def _read_stream(self) -> None:
        try:
            async with aclosing(self.client.events(api.STREAM, self._as_session())) as events:
                async for event in events:
                    self.attention.note_link(Link.ONLINE)
                    self._take_in(event)
                    if event.messages:
                        # The courier posts them before the next read is set up.
                        await anyio.lowlevel.checkpoint()
        finally:
            # With no stream, nothing would say that a pin, an offer or a claim has ended.
            self.delivery.reminders.note_stamp(None)
            self.tasks.withdraw_offers()
            self.sharing.note_cut_off()

    def _take_in(self, event: StreamEvent) -> None:
        if event.waiting is not None:
            self.mailbox.keep_only(event.waiting)
        if event.gone:
            self.mailbox.forget(event.gone)
        if event.overview:
            self.delivery.reminders.note_stamp(event.overview.pins_stamp)
            self.sharing.note_stamp(event.overview.edits_stamp)
        self._receive(event.messages)
        self.calls.note_updates(event.updates)
        if event.overview:
            self.attention.note_overview(event.overview)

    def _receive(self, mails: Sequence[Mail]) -> None:
        for mail in self.mailbox.receive(self.tasks.screen(mails)):
            self.delivery.reminders.note_arrival(mail)
            self.attention.note_arrival(mail)
