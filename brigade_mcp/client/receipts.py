"""Telling the relay which of a session's messages a program has dealt with."""

from collections.abc import Iterable
from contextlib import suppress

from brigade_mcp.client.relay import ATTEMPTS, RelayClient
from brigade_mcp.wire import api
from brigade_mcp.wire.errors import BrigadeError, RateLimited, Unavailable
from brigade_mcp.wire.messages import ACK_BATCH, Ack
from brigade_mcp.wire.sessions import AsSession

# This is several times what a relay lets wait for one session.
_IDS_REMEMBERED = 10_000


class Receipts:
    """The acknowledgements of one session. One that cannot be sent now stays owed."""

    def __init__(self, client: RelayClient, session: AsSession) -> None:
        self.session = session
        self._client = client
        self._owed: set[str] = set()
        self._answered: set[str] = set()
        # A new stream repeats whatever the relay has yet to hear about, and this filters it out.
        # It is a dict because that keeps the ids in order of age.
        self._done: dict[str, None] = {}

    def is_done(self, message_id: str) -> bool:
        return message_id in self._done

    def note_reply(self, message_id: str) -> None:
        """Have the message settled as `answered`, and not as `delivered`."""
        self._answered.add(message_id)

    def record(self, message_ids: Iterable[str]) -> None:
        """Count messages as dealt with. `flush` tells the relay."""
        for message_id in message_ids:
            if message_id not in self._done:
                self._done[message_id] = None
                self._owed.add(message_id)
        while len(self._done) > _IDS_REMEMBERED:
            del self._done[next(iter(self._done))]

    async def acknowledge(self, message_id: str) -> None:
        """Record one message, and tell the relay if it can be reached at once."""
        self.record([message_id])
        with suppress(Unavailable, RateLimited):
            await self.flush(attempts=1)

    async def flush_quietly(self) -> None:
        """Flush from a background task, which has nobody to raise an error in."""
        with suppress(BrigadeError):
            await self.flush()

    async def flush(self, *, attempts: int = ATTEMPTS) -> None:
        while self._owed:
            answered = self._owed & self._answered
            message_ids = list(answered or self._owed)[:ACK_BATCH]
            ack = Ack(
                session_id=self.session.session_id,
                epoch=self.session.epoch,
                shows=self.session.shows,
                message_ids=message_ids,
                answered=bool(answered),
            )
            await self._client.call(api.ACK, ack, attempts=attempts)
            self._owed.difference_update(message_ids)
            self._answered.difference_update(message_ids)
