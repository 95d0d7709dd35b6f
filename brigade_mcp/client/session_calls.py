"""Which session a `Team` acts as, and putting that session online. `Team` inherits it."""

import logging
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TypeVar

import anyio
from anyio.abc import TaskGroup

from brigade_mcp.client.listener import Listener
from brigade_mcp.client.named_session import NamedSession
from brigade_mcp.client.outbox import Outbox
from brigade_mcp.client.relay import RelayClient, backoff
from brigade_mcp.client.team_calls import TeamCalls
from brigade_mcp.wire.errors import NotFound, RateLimited, Unavailable

log = logging.getLogger("brigade_mcp")

T = TypeVar("T")

_DEFAULT_NAME = "python"


class SessionCalls(TeamCalls):
    """What the calls that come from a session have in common."""

    def __init__(
        self,
        client: RelayClient,
        background: TaskGroup,
        *,
        name: str | None,
        folder: Path,
        attended: bool,
    ) -> None:
        super().__init__(client, attended=attended)
        self._background = background
        self._name = name
        self._folder = folder
        self._outbox = Outbox(client)
        self._listener: Listener | None = None
        self._starting = anyio.Lock()

    async def _member_id(self) -> str:
        known = self._client.credentials.membership or await self._whoami()
        return known.member_id

    async def _named_session(self) -> NamedSession:
        member_id = await self._member_id()
        return NamedSession(self._client, member_id=member_id, name=self._name or _DEFAULT_NAME)

    async def _acting_session_id(self) -> str | None:
        """The named session's id, or None where requests come from the member's terminal."""
        if self._listener or (self._name and not (await self._whoami()).send_only):
            return (await self._named_session()).session_id
        return None

    async def _from_session(self, request: Callable[[], Awaitable[T]]) -> T:
        """Make a request that names the session, which the relay may not have heard of yet."""
        try:
            return await request()
        except NotFound:
            if await self._acting_session_id() is None:
                raise
        session = await self._named_session()
        await session.create_if_missing()
        return await request()

    async def _listen(self) -> Listener:
        """Start the listener once, waiting for a relay that is down."""
        async with self._starting:
            waits = backoff()
            has_warned = False
            while self._listener is None:
                try:
                    self._listener = await Listener.start(self._client, await self._named_session())
                except (Unavailable, RateLimited) as error:
                    if not has_warned:
                        log.warning("%s Trying again.", error.message)
                    has_warned = True
                    await anyio.sleep(next(waits))
                else:
                    self._background.start_soon(self._listener.run)
            return self._listener
