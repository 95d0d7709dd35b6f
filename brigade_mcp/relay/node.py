"""One running relay: its store, its open streams, and the chores that it does by itself."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Collection
from functools import partial
from typing import cast

from brigade_mcp.relay.hub import Hub
from brigade_mcp.relay.services import access, invites, overview, retention, rules, sending, streams
from brigade_mcp.relay.services.context import ACCESS, Caller
from brigade_mcp.relay.store.base import Store
from brigade_mcp.wire import api
from brigade_mcp.wire.admin import Join, Me
from brigade_mcp.wire.api import Endpoint, Q, R
from brigade_mcp.wire.errors import BrigadeError
from brigade_mcp.wire.limits import Limits
from brigade_mcp.wire.messages import Send
from brigade_mcp.wire.sessions import AsSession

log = logging.getLogger(__name__)

_SWEEP_SECONDS = 300
_RENEWALS_A_WRITE = 500


class Node:
    def __init__(self, store: Store, limits: Limits) -> None:
        self.store, self.limits, self.hub = store, limits, Hub()
        self.tickets: dict[str, streams.Ticket] = {}
        self.callers: dict[
            str, Caller
        ] = {}  # by token; emptied before any change of access is answered
        self.headcounts = overview.Headcounts()
        store.on_wake = self._wake

    async def identify(self, token: str, version: str | None = None) -> Caller:
        caller = await self.store.read(lambda tx: access.authenticate(tx, token, self.limits))
        if not caller.last_used_at:
            await self.store.write(lambda tx: access.record_use(tx, caller))
        return caller

    async def call(self, endpoint: Endpoint[Q, R], caller: Caller, request: Q) -> R:
        access.authorize(caller, endpoint.access)
        if isinstance(request, Send):
            draft = sending.Draft(caller, request, recheck_token=True)
            return cast(R, await self.store.write(draft.send, draft.foresee))
        transact = self.store.read if endpoint.method == "GET" else self.store.write
        return cast(R, await transact(lambda tx: rules.RULES[endpoint](tx, caller, request)))

    async def join(self, request: Join) -> Me:
        return await self.store.write(lambda tx: invites.join(tx, self.limits, request))

    async def open_stream(self, caller: Caller, session: AsSession | None) -> streams.Ticket:
        access.authorize(caller, api.STREAM.access)
        return await self.store.write(lambda tx: streams.open_stream(tx, caller, session))

    async def close_stream(self, ticket: streams.Ticket, linger: float = 0) -> None:
        await self.store.write(lambda tx: streams.close_stream(tx, ticket))

    def _wake(self, topics: Collection[str] | None) -> None:
        if topics is None or any(topic.startswith(ACCESS) for topic in topics):
            self.callers.clear()
        self.hub.wake(topics)

    async def run_chores(self) -> None:
        await asyncio.gather(
            self.store.listen(),
            _repeat(self._sweep, min(_SWEEP_SECONDS, self.limits.retention_seconds / 4)),
            _repeat(self._renew_streams, self.limits.heartbeat),
        )

    async def _sweep(self) -> None:
        while await self.store.write(partial(retention.expire, limits=self.limits)):
            pass
        after: int | None = 0
        while after is not None:
            after = await self.store.write(
                partial(retention.forget_messages, limits=self.limits, after=after)
            )
        await self.store.write(partial(retention.forget_the_rest, limits=self.limits))

    async def _renew_streams(self) -> None:
        holders = list(self.tickets)
        for start in range(0, len(holders), _RENEWALS_A_WRITE):
            if tickets := [
                self.tickets[key]
                for key in holders[start : start + _RENEWALS_A_WRITE]
                if key in self.tickets
            ]:
                await self.store.write(partial(streams.renew, tickets=tickets))


async def _repeat(chore: Callable[[], Awaitable[None]], seconds: float) -> None:
    while True:
        try:
            await chore()
        except BrigadeError as error:
            log.warning(
                "chore failed", extra={"fields": {"chore": chore.__name__, "error": error.message}}
            )
        except Exception:
            log.exception("chore crashed")
        await asyncio.sleep(seconds)
