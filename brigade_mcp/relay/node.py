"""One running relay: its store, its open streams, and the chores that it does by itself."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Collection
from functools import partial

from brigade_mcp.relay.hub import Hub
from brigade_mcp.relay.services import retention, streams
from brigade_mcp.relay.services.context import ACCESS, Caller
from brigade_mcp.relay.store.base import Store
from brigade_mcp.wire.errors import BrigadeError
from brigade_mcp.wire.limits import Limits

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
        store.on_wake = self._wake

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
