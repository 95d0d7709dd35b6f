"""Records what became of mail: on disk at once, and at the relay as soon as it can be reached."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress

import anyio

from brigade_mcp.client.relay import RelayClient, backoff
from brigade_mcp.local.identity import Identity
from brigade_mcp.pump.signal import Signal
from brigade_mcp.pump.unsaved import Unsaved
from brigade_mcp.wire import api, features
from brigade_mcp.wire.errors import (
    BrigadeError,
    NotFound,
    RateLimited,
    Unauthenticated,
    Unavailable,
)
from brigade_mcp.wire.messages import ACK_BATCH, Ack, Mail, Obstacle, Outcome, Send

GATHER_SECONDS = 0.04
"""A pause that lets a reply on its way out go first, and one request carry many receipts."""

_REFUSED_SECONDS = 30
_REST_IN_REQUESTS = 4
_LONGEST_REST_SECONDS = 0.25


def rest_after(seconds: float) -> float:
    """The pause after an acknowledgement that took this long. A busy relay so gets fewer."""
    return min(_REST_IN_REQUESTS * seconds, _LONGEST_REST_SECONDS)


class Receipts:
    """The acknowledgements, and the answers to pings, that this session owes the relay."""

    def __init__(
        self,
        client: RelayClient,
        identity: Identity,
        has_saved: Callable[[str], bool] = lambda trace: True,
    ) -> None:
        """`has_saved` is the host's."""
        self.relay_features: Collection[str] = ()
        self.unsaved = Unsaved(has_saved)
        self._client = client
        self._identity = identity
        self._owed: dict[str, tuple[Outcome, Obstacle | None]] = {}
        self._pings: list[Mail] = []
        self._work = Signal()

    def report(
        self, message_ids: Sequence[str], outcome: Outcome, obstacle: Obstacle | None = None
    ) -> None:
        if outcome == "waiting" and features.WAITING not in self.relay_features:
            return
        seen = self._identity.seen
        undelivered = [each for each in message_ids if seen.status(each) != "delivered"]
        if undelivered and outcome in ("delivered", "posted"):
            seen.record(undelivered, outcome)
        # The relay may have missed an earlier `delivered`, so that one is always repeated.
        for message_id in message_ids if outcome == "delivered" else undelivered:
            self._owed[message_id] = (outcome, obstacle)
        self._work.set()

    def owes_delivery(self, message_id: str) -> bool:
        """Whether the relay has yet to learn of this delivery, however long ago it was."""
        return self._owed.get(message_id) == ("delivered", None)

    def answer_ping(self, ping: Mail) -> None:
        self._pings.append(ping)
        self._work.set()

    def take_back_unsaved(self) -> None:
        """The session is ending, so mail that the host has not saved must come again."""
        lost = [each for each in self.unsaved.look() if self.owes_delivery(each)]
        if lost:
            self._identity.seen.take_back(lost)
        for message_id in lost:
            del self._owed[message_id]

    async def flush(self, *, only_saved: bool = False) -> None:
        while due := self._due(only_saved=only_saved):
            await self._acknowledge_some(due)

    async def _flush_present(self) -> None:
        """Send the receipts that are due now. Those that come meanwhile gather for later."""
        due = self._due(only_saved=True)
        present = set(due)
        while due:
            await self._acknowledge_some(due)
            due = [each for each in self._due(only_saved=True) if each in present]

    async def _acknowledge_some(self, due: list[str]) -> None:
        """Send the first of these receipts, with the others that say the same."""
        report = self._owed[due[0]]
        alike = [message_id for message_id in due if self._owed[message_id] == report]
        outcome, obstacle = report
        ack = Ack(
            session_id=self._identity.session_id,
            epoch=self._identity.epoch,
            shows=features.SHOWN,
            message_ids=alike[:ACK_BATCH],
            status=outcome,
            obstacle=obstacle,
        )
        await self._client.call(api.ACK, ack, attempts=1)
        for message_id in ack.message_ids:
            if self._owed.get(message_id) == report:
                del self._owed[message_id]

    async def run(self) -> None:
        waits = backoff()
        retry_in = None
        rest_until = 0.0
        while True:
            await self._work.wait(retry_in)
            try:
                await self._answer_pings()
                await anyio.sleep(max(GATHER_SECONDS, rest_until - anyio.current_time()))
                started = anyio.current_time()
                await self._flush_present()
                ended = anyio.current_time()
                rest_until = ended + rest_after(ended - started)
            except BrigadeError as error:
                may_pass_soon = isinstance(error, Unavailable | Unauthenticated)
                retry_in = next(waits) if may_pass_soon else _REFUSED_SECONDS
                self._pings.clear()  # The next stream brings them again.
            else:
                waits = backoff()
                # What is still owed waits for the host to save it.
                retry_in = GATHER_SECONDS if self._owed else None

    def _due(self, *, only_saved: bool) -> list[str]:
        unsaved = self.unsaved.look()
        return [each for each in self._owed if not (only_saved and each in unsaved)]

    async def _answer_pings(self) -> None:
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
            # Whoever pinged may have gone, or may read nothing.
            with suppress(NotFound, RateLimited):
                await self._client.call(api.SEND, pong, attempts=1)
            self._pings = [ping for ping in self._pings if ping.message_id != ping_id]
            self.report([ping_id], "delivered")
