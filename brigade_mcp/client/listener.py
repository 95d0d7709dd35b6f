"""A program's presence on the roster: it keeps a lease, answers pings, and hands over mail."""

import logging
from contextlib import suppress

import anyio

from brigade_mcp.client.named_session import NamedSession
from brigade_mcp.client.receipts import Receipts
from brigade_mcp.client.receiver import Receiver
from brigade_mcp.client.relay import RelayClient
from brigade_mcp.wire import api, features
from brigade_mcp.wire.errors import BrigadeError, Conflict, RateLimited, Unavailable
from brigade_mcp.wire.messages import Mail, Send
from brigade_mcp.wire.sessions import AsSession
from brigade_mcp.wire.text import one_line

log = logging.getLogger("brigade_mcp")

_SIGNALS = ("ping", "pong")


def _is_offer(mail: Mail) -> bool:
    return mail.task is not None and mail.task.event == "offered"


class Listener:
    """Holds a named session online, in tasks that go on while the program handles a message."""

    def __init__(
        self, client: RelayClient, session: NamedSession, *, epoch: int, heartbeat: float
    ) -> None:
        acting_as = AsSession(session_id=session.session_id, epoch=epoch, shows=features.SHOWN)
        self.receipts = Receipts(client, acting_as)
        self.receiver = Receiver(client, self.receipts, attended=False)
        self._client = client
        self._session = session
        self._epoch = epoch
        self._heartbeat = heartbeat
        self._current_loop: object = None
        self._handed_over: str | None = None
        self._current_worker: object = None
        self._report_now = anyio.Event()
        self._one_report_at_a_time = anyio.Lock()

    @classmethod
    async def start(cls, client: RelayClient, session: NamedSession) -> "Listener":
        """Take the session over from any earlier process, and put it online."""
        epoch = await session.next_epoch()
        heartbeat = await session.report(epoch)
        return cls(client, session, epoch=epoch, heartbeat=heartbeat)

    async def run(self) -> None:
        """Run until the session is lost. The receiver then raises the cause in its readers."""
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(self._keep_lease)
            tasks.start_soon(self._answer_pings)
            await self.receiver.run(before_connecting=self._check_in)
            tasks.cancel_scope.cancel()

    async def leave(self) -> None:
        """Go offline. Unread mail is passed on only if the relay knows what was read."""
        await self.receipts.flush()
        await self._session.depart(self._epoch)

    async def _check_in(self) -> None:
        await self.receipts.flush()
        async with self._one_report_at_a_time:
            self._heartbeat = await self._session.report(self._epoch)

    async def _keep_lease(self) -> None:
        while True:
            with anyio.move_on_after(self._heartbeat):
                await self._report_now.wait()
            self._report_now = anyio.Event()
            # Whatever goes wrong here also ends the stream, which is where it is dealt with.
            with suppress(BrigadeError):
                await self._check_in()

    def _next_signal(self) -> Mail | None:
        for mail in self.receiver.unread():
            if mail.kind in _SIGNALS and not self.receiver.is_reserved(mail):
                return mail
        return None

    async def _answer_pings(self) -> None:
        with suppress(BrigadeError):
            while True:
                signal = await self.receiver.wait_for(self._next_signal)
                # A ping that gets no pong is as good as answered: its sender has timed out.
                self.receipts.record([signal.message_id])
                with suppress(BrigadeError):
                    if signal.kind == "ping":
                        await self._client.call(api.SEND, self._pong(signal), attempts=2)
                    await self.receipts.flush(attempts=1)

    def _pong(self, ping: Mail) -> Send:
        return Send(
            idempotency_key=ping.message_id,
            from_session_id=self._session.session_id,
            reply_to=ping.message_id,
            kind="pong",
            body="pong",
            wake=False,
        )

    def begin_loop(self) -> object:
        """Start a loop over the mail, in place of any earlier one. Returns the loop's handle."""
        self._current_loop = object()
        self.receiver.notify()
        return self._current_loop

    async def next_mail(self, loop: object, *, notices: bool) -> Mail:
        """Wait for the oldest message that is not acknowledged, nor the answer to an open `ask`."""

        def find() -> Mail | None:
            if loop is not self._current_loop:
                raise Conflict("Another loop over `messages()` has taken this one's place.")
            for mail in self.receiver.unread():
                is_for_loop = mail.kind not in _SIGNALS and not _is_offer(mail)
                if is_for_loop and not self.receiver.is_reserved(mail):
                    return mail
            return None

        while True:
            mail = await self.receiver.wait_for(find)
            # A notice may be the outcome of a task that the program has added.
            if notices or mail.kind != "notice" or mail.task:
                self._handed_over = mail.message_id
                return mail
            log.warning("%s", one_line(mail.body))
            await self.receipts.acknowledge(mail.message_id)

    def begin_work(self, worker: object, repo: str | None) -> None:
        """Have the session offered tasks, for this worker in place of any earlier one."""
        self._current_worker = worker
        self._session.repo = repo
        self._session.takes_tasks = True
        self._session.is_busy = True
        self.receiver.notify()

    def end_work(self, worker: object) -> None:
        """Stop the offers. This runs as a loop is torn down, so it must not wait for the relay."""
        if worker is self._current_worker:
            self._session.takes_tasks = False
            self._session.is_busy = False
            self._report_now.set()

    async def set_busy(self, is_busy: bool) -> None:
        self._session.is_busy = is_busy
        # A relay that is down is told when the stream comes back.
        with suppress(Unavailable, RateLimited):
            await self._check_in()

    async def next_offer(self, worker: object) -> Mail:
        """Wait for the offer of a task."""

        def find() -> Mail | None:
            if worker is not self._current_worker:
                raise Conflict("Another loop over `work()` has taken this one's place.")
            return next(filter(_is_offer, self.receiver.unread()), None)

        return await self.receiver.wait_for(find)

    def is_handling(self, message_id: str) -> bool:
        """Whether the loop's body has this message, and has yet to finish with it."""
        return message_id == self._handed_over and not self.receipts.is_done(message_id)
