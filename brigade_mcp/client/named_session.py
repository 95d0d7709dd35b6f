"""The session of a program that has a name.

Its id follows from the member and the name, and its epoch is learnt from the relay. So nothing is
kept on disk, and the program finds its mail again in a new container or with a new token.
"""

import secrets
from contextlib import suppress

from brigade_mcp import __version__
from brigade_mcp.client.relay import RelayClient
from brigade_mcp.wire import api, features
from brigade_mcp.wire.errors import Conflict, NotFound
from brigade_mcp.wire.ids import digest
from brigade_mcp.wire.messages import Ack
from brigade_mcp.wire.sessions import Departure, Presence
from brigade_mcp.wire.text import fold

_HOST = "python"
_EPOCH_SPREAD = 16


class NamedSession:
    """Opens, renews and closes the session that a member's program has under one name."""

    def __init__(self, client: RelayClient, *, member_id: str, name: str) -> None:
        # Changing this formula would cut every running program off from its waiting mail.
        self.session_id = f"ses_{digest('named session', member_id, fold(name))[:16]}"
        self._client = client
        self._name = name
        # A program that works through tasks sets these, and each report carries them.
        self.repo: str | None = None
        self.takes_tasks = False
        self.is_busy = False

    async def report(self, epoch: int) -> float:
        """Put the session online, or keep it so. Returns the seconds until this is due again."""
        presence = Presence(
            session_id=self.session_id,
            epoch=epoch,
            shows=features.SHOWN,
            name=self._name,
            repo=self.repo,
            busy=self.is_busy,
            takes_tasks=self.takes_tasks,
            version=__version__,
            host=_HOST,
        )
        lease = await self._client.call(api.PRESENCE, presence)
        return lease.heartbeat_seconds

    async def depart(self, epoch: int) -> None:
        departure = Departure(session_id=self.session_id, epoch=epoch, pass_on=True)
        await self._client.call(api.DEPART, departure, attempts=2)

    async def create_if_missing(self) -> bool:
        """Make the session, offline, so that it can send and collect replies.

        Returns whether it was missing. A process that listens under the name is never disturbed.
        """
        try:
            await self._is_stale(0)
        except NotFound:
            with suppress(Conflict):
                await self.report(epoch=0)
                await self.depart(epoch=0)
            return True
        return False

    async def next_epoch(self) -> int:
        """An epoch above the session's, with which this process takes it over.

        The relay only says whether an epoch is stale, so the current one is found by bisection.
        """
        stale = -1
        current = 0
        with suppress(NotFound):
            while await self._is_stale(current):
                stale = current
                current = 4 * current + _EPOCH_SPREAD
            while current - stale > _EPOCH_SPREAD:
                middle = (stale + current) // 2
                if await self._is_stale(middle):
                    stale = middle
                else:
                    current = middle
        # Two processes that start in the same instant should not pick the same one.
        return current + 1 + secrets.randbelow(_EPOCH_SPREAD)

    async def _is_stale(self, epoch: int) -> bool:
        """An acknowledgement of nothing changes nothing, but its epoch is checked."""
        probe = Ack(session_id=self.session_id, epoch=epoch, shows=features.SHOWN, message_ids=[])
        try:
            await self._client.call(api.ACK, probe)
        except Conflict:
            return True
        return False
