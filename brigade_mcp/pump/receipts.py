"""Recording what became of mail: on disk at once, and at the relay as soon as it can be reached."""

from contextlib import suppress

import anyio

from brigade_mcp.client.relay import RelayClient, backoff
from brigade_mcp.local.identity import Identity
from brigade_mcp.pump.signal import Signal
from brigade_mcp.wire import api
from brigade_mcp.wire.errors import (
    BrigadeError,
    NotFound,
    RateLimited,
    Unauthenticated,
    Unavailable,
)
from brigade_mcp.wire.messages import ACK_BATCH, Ack, Mail, Outcome, Send

GATHER_SECONDS = (
    0.04  # lets a reply that is on its way out go first, and one request carry many receipts
)


class Receipts:
    def __init__(self, client: RelayClient, identity: Identity) -> None:
        self._client, self._identity = client, identity
        self._owed: dict[str, Outcome] = {}
        self._pings: list[Mail] = []
        self._work = Signal()

    def report(self, message_ids: list[str], outcome: Outcome) -> None:
        seen = self._identity.seen
        fresh = [message_id for message_id in message_ids if seen.status(message_id) != "delivered"]
        if fresh and outcome != "held":
            seen.record(fresh, outcome)
        self._owed.update(dict.fromkeys(message_ids if outcome == "delivered" else fresh, outcome))
        self._work.set()

    def answer_ping(self, ping: Mail) -> None:
        self._pings.append(ping)
        self._work.set()

    async def _pong(self) -> None:
        while self._pings:
            ping_id = self._pings[0].message_id
            pong = Send(
                idempotency_key=ping_id,
                from_session_id=self._identity.session_id,
                reply_to=ping_id,
                kind="pong",
                body="pong",
                wake=False,
            )
            with suppress(NotFound, RateLimited):  # whoever pinged has gone, or reads nothing
                await self._client.call(api.SEND, pong, attempts=1)
            self._pings = [ping for ping in self._pings if ping.message_id != ping_id]
            self.report([ping_id], "delivered")

    async def flush(self) -> None:
        while self._owed:
            outcome = next(iter(self._owed.values()))
            ids = [message_id for message_id, owed in self._owed.items() if owed == outcome][
                :ACK_BATCH
            ]
            ack = Ack(
                session_id=self._identity.session_id,
                epoch=self._identity.epoch,
                message_ids=ids,
                status=outcome,
            )
            await self._client.call(api.ACK, ack, attempts=1)
            for message_id in ids:
                if self._owed.get(message_id) == outcome:
                    del self._owed[message_id]

    async def run(self) -> None:
        waits, retry_in = backoff(), None
        while True:
            await self._work.wait(retry_in)
            try:
                await self._pong()
                await anyio.sleep(GATHER_SECONDS)
                await self.flush()
                waits, retry_in = backoff(), None
            except BrigadeError as error:
                retry_in = next(waits) if isinstance(error, Unavailable | Unauthenticated) else 30
                self._pings.clear()  # the next stream brings them again
