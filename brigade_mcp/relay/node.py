"""One running relay, as the HTTP routes see it."""

import asyncio
import time
from collections.abc import Awaitable, Collection
from contextlib import suppress

from brigade_mcp.relay.chores import Chores
from brigade_mcp.relay.hub import Hub
from brigade_mcp.relay.services import access, invites, rules, streams, topics
from brigade_mcp.relay.services.context import Caller
from brigade_mcp.relay.services.file_transfers import FileTransfers
from brigade_mcp.relay.services.names import identifier
from brigade_mcp.relay.services.overview import Headcounts
from brigade_mcp.relay.services.roster_changes import Rosters
from brigade_mcp.relay.services.streams import Ticket
from brigade_mcp.relay.store.base import Tx
from brigade_mcp.relay.store.batch import Batch
from brigade_mcp.relay.store.interface import Store
from brigade_mcp.relay.store.shared_reads import SharedReads
from brigade_mcp.wire import api
from brigade_mcp.wire.admin import Join, Me
from brigade_mcp.wire.api import Endpoint, Q, R
from brigade_mcp.wire.errors import Unavailable
from brigade_mcp.wire.limits import Limits
from brigade_mcp.wire.sessions import AsSession, RosterChanges, RosterCursor

# Every stream of a team looks again when its headcount changes. In a large team that happens all
# the time, so the wake-up is put off in proportion to the team's streams, and covers many changes.
_HEADCOUNT_DELAY_A_STREAM = 0.005

# A roster's first change is told at once. Those that follow within a pause are told as one, and the
# pause grows with the team's streams, as does the cost of reading its roster.
_ROSTER_PAUSE_A_STREAM = 0.0005
_SHORTEST_ROSTER_PAUSE = 0.1

_SPECIAL_TOPICS = (topics.ACCESS, topics.HEADCOUNT, topics.ROSTER)


class Node:
    """A store with its open streams. Whatever serves requests reaches the rules through this."""

    def __init__(self, store: Store, limits: Limits) -> None:
        self.store = store
        self.limits = limits
        self.hub = Hub()
        self.reads = SharedReads(store)
        self.headcounts = Headcounts()
        self.rosters = Rosters()
        # The API and the web app share this, so that the limit on a member's transfers holds.
        self.files = FileTransfers(store)
        # This node's open streams, by holder. Their leases are renewed for as long as they stay.
        self.tickets: dict[str, Ticket] = {}
        self._callers: dict[str, Caller] = {}
        self._delayed_topics: set[str] = set()
        # The teams in such a pause, and whether each one's roster has changed in it.
        self._roster_pauses: dict[str, bool] = {}
        store.on_wake = self._wake

    async def identify(self, token: str, version: str | None = None) -> Caller:
        """Whose token this is. `version` is that of the Brigade which sent it, if one did.

        The answer may come from memory, so it grants nothing: each transaction checks it again.
        """
        caller = self._callers.get(token)
        if caller and access.use_is_recorded(caller, version, time.time()):
            return caller
        version = identifier(version)
        if caller is None:
            caller = await self.store.read(lambda tx: access.authenticate(tx, token, self.limits))
        if not access.use_is_recorded(caller, version, time.time()):
            # On a full disk, reading should still work.
            with suppress(Unavailable):
                caller = await self._record_use(caller, version)
        self._callers[token] = caller
        return caller

    async def _record_use(self, caller: Caller, version: str | None) -> Caller:
        """Every token in use comes here once a minute, so this shares its batch's statements."""
        return await self.store.write(
            lambda tx: access.record_use(tx, caller, version),
            caller.team_id,
            lambda tx: access.expect_use(tx, caller),
        )

    def call(self, endpoint: Endpoint[Q, R], caller: Caller, request: Q) -> Awaitable[R]:
        """Answer a request to any endpoint in `rules.CALLS`."""
        return rules.run(self.store, endpoint, caller, request)

    async def roster_changes(self, caller: Caller, request: RosterCursor) -> RosterChanges:
        def read(tx: Tx) -> RosterChanges:
            checked = access.recheck(tx, caller, api.ROSTER_CHANGES.access)
            return self.rosters.changes(tx, checked, request)

        return await self.store.read(read)

    async def join(self, request: Join) -> Me:
        invite = await self.store.read(lambda tx: invites.with_secret(tx, request.secret))
        return await self.store.write(
            lambda tx: invites.join(tx, self.limits, request), invite.team_id
        )

    async def open_stream(self, caller: Caller, session: AsSession | None) -> Ticket:
        def open_it(tx: Batch) -> Ticket:
            return streams.open_stream(tx, access.recheck(tx, caller, api.STREAM.access), session)

        return await self.store.write(open_it, caller.team_id)

    async def close_stream(self, ticket: Ticket, linger: float = 0) -> None:
        await self.store.write(
            lambda tx: streams.close_stream(tx, ticket, linger), ticket.caller.team_id
        )

    async def run_chores(self) -> None:
        """Follow other nodes and do the chores, until cancelled."""
        chores = Chores(self.store, self.limits, self.tickets)
        await asyncio.gather(self.store.listen(), chores.run())

    def _wake(self, woken: Collection[str] | None) -> None:
        if woken is None:
            self._callers.clear()
            self.hub.wake(None)
            return
        at_once = set(woken)
        for topic in woken:
            if topic.startswith(_SPECIAL_TOPICS):
                if topic.startswith(topics.ACCESS):
                    self._callers.clear()
                elif topic.startswith(topics.ROSTER):
                    if not self._tells_roster_now(topic.removeprefix(topics.ROSTER)):
                        at_once.remove(topic)
                else:
                    at_once.remove(topic)
                    self._headcount_changed(topic)
        self.hub.wake(at_once)

    def _tells_roster_now(self, team_id: str) -> bool:
        """Note a change of the roster. False means that the end of a pause will tell of it."""
        if team_id in self._roster_pauses:
            self._roster_pauses[team_id] = True
            return False
        self.rosters.expire(team_id)
        self._roster_pauses[team_id] = False
        streams_open = self.hub.followers(topics.headcount(team_id))
        pause = max(streams_open * _ROSTER_PAUSE_A_STREAM, _SHORTEST_ROSTER_PAUSE)
        asyncio.get_running_loop().call_later(pause, self._end_roster_pause, team_id)
        return True

    def _end_roster_pause(self, team_id: str) -> None:
        if self._roster_pauses.pop(team_id):
            self._wake([topics.roster(team_id)])

    def _headcount_changed(self, topic: str) -> None:
        self.headcounts.forget(topic.removeprefix(topics.HEADCOUNT))
        followers = self.hub.followers(topic)
        if followers and topic not in self._delayed_topics:
            self._delayed_topics.add(topic)
            delay = followers * _HEADCOUNT_DELAY_A_STREAM
            asyncio.get_running_loop().call_later(delay, self._wake_delayed, topic)

    def _wake_delayed(self, topic: str) -> None:
        self._delayed_topics.remove(topic)
        self.hub.wake([topic])
