"""One session's pump: the only reader of its inbox."""

import logging
from contextlib import aclosing, suppress

import anyio

from brigade_mcp.client.outbox import Outbox
from brigade_mcp.client.relay import RelayClient, backoff
from brigade_mcp.host.session import HostSession
from brigade_mcp.local.identity import Identity
from brigade_mcp.pump.courier import Courier, host_rules
from brigade_mcp.pump.mailbox import Mailbox
from brigade_mcp.pump.policy import Policy
from brigade_mcp.pump.presence import Reporter
from brigade_mcp.pump.receipts import Receipts
from brigade_mcp.pump.signal import Signal
from brigade_mcp.wire import api
from brigade_mcp.wire.errors import BrigadeError, Conflict, Unavailable
from brigade_mcp.wire.messages import InboxQuery
from brigade_mcp.wire.sessions import AsSession

log = logging.getLogger(__name__)

_GOODBYE_SECONDS = 1.5
_STEADY_SECONDS = 2  # a stream that lasted this long starts the backoff afresh
_REFUSED_SECONDS = 30


class Pump:
    def __init__(self, client: RelayClient, identity: Identity, host: HostSession) -> None:
        policy = Policy(host_rules(), has_socket=host.inbox is not None)
        self.client, self.identity, self.host = client, identity, host
        self.outbox = Outbox(client)
        self.receipts = Receipts(client, identity)
        self.mailbox = Mailbox(policy, identity.seen, self.receipts)
        self.courier = Courier(host, policy, self.mailbox, self.receipts)
        self.presence = Reporter(client, identity, host)
        self.superseded: Conflict | None = None
        self._session = AsSession(session_id=identity.session_id, epoch=identity.epoch)
        self._retry_now, self._stream = Signal(), anyio.CancelScope()
        self._scope, self.stopped = anyio.CancelScope(), anyio.Event()

    async def run(self) -> None:
        """Until stopped, cancelled or superseded. Then it says goodbye."""
        async with self.client:
            try:
                with self._scope:
                    await self.host.until_connected()
                    async with anyio.create_task_group() as tasks:
                        for part in (
                            self._follow,
                            self.courier.run,
                            self.receipts.run,
                            self.presence.run,
                        ):
                            tasks.start_soon(part)
            finally:
                with anyio.move_on_after(_GOODBYE_SECONDS, shield=True), suppress(BrigadeError):
                    await self.receipts.flush()
                    await self.presence.depart(
                        pass_on=True
                    )  # safe only once the relay has every receipt
                self.identity.release()
                self.stopped.set()

    def stop(self) -> None:
        self._scope.cancel()

    def reconnect(self, *, even_if_connected: bool = False) -> None:
        self._retry_now.set()
        if even_if_connected:
            self._stream.cancel()

    async def _follow(self) -> None:
        waits, last_problem = backoff(), ""
        while True:
            started, self._retry_now = anyio.current_time(), Signal()
            try:
                with anyio.CancelScope() as self._stream:
                    await self.presence.report(attempts=1)
                    await self._drain()
            except Conflict as error:
                self.superseded = error
                return self.stop()
            except BrigadeError as error:
                if str(error) != last_problem:
                    log.warning("%s", last_problem := str(error))
                if anyio.current_time() > started + _STEADY_SECONDS:
                    waits = backoff()
                await self._retry_now.wait(
                    next(waits) if isinstance(error, Unavailable) else _REFUSED_SECONDS
                )

    async def _drain(self) -> None:
        async with aclosing(self.client.events(api.STREAM, self._session)) as events:
            async for event in events:
                if event.waiting is not None:
                    self.mailbox.keep_only(event.waiting)
                if event.gone:
                    self.mailbox.forget(event.gone)
                self.mailbox.receive(event.messages)

    async def fetch(self) -> None:
        """Ask the relay outright, so that "no mail" is never said while the stream is down."""
        await self.presence.settle()
        self.mailbox.receive(
            (await self.client.call(api.INBOX, InboxQuery(**self._session.model_dump()))).messages
        )
