"""What a node does by itself: ending leases and offers, renewing streams, forgetting old records.

A chore finds its work with a read, and then does each team's part as a write of that team. So no
chore needs a lock on the whole relay, and a team that is stuck holds up only its own part.
"""

import asyncio
import logging
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable, Mapping
from functools import partial

from brigade_mcp.relay.services import (
    edit_life,
    file_cleanup,
    forwarding,
    leases,
    pin_ending,
    post_retention,
    repositories,
    retention,
    search_indexer,
    spreading,
    streams,
    task_absence,
    task_offers,
    task_retention,
    teams,
)
from brigade_mcp.relay.services.streams import Ticket
from brigade_mcp.relay.store.base import Tx
from brigade_mcp.relay.store.batch import Batch
from brigade_mcp.relay.store.interface import Store
from brigade_mcp.wire.errors import BrigadeError
from brigade_mcp.wire.limits import Limits

log = logging.getLogger(__name__)

_SWEEP_SECONDS = 300
_LEASE_CHECK_SECONDS = 2
_PIN_CHECK_SECONDS = 2
_SPREAD_CHECK_SECONDS = 2
_RENEWALS_A_WRITE = 500

# A longer gap between two checks of the leases means that the relay itself was away.
_OUTAGE_SECONDS = 20

FindTeams = Callable[[Tx, Limits], list[str]]
# A step returns true if it has more to do.
TeamStep = Callable[[Batch, Limits, str], bool | None]


class Chores:
    """The repeated work of one node. Any number of nodes may do it at once."""

    def __init__(self, store: Store, limits: Limits, tickets: Mapping[str, Ticket]) -> None:
        self._store = store
        self._limits = limits
        self._tickets = tickets
        self._checked_at = 0.0
        self._reachable_since = 0.0

    async def run(self) -> None:
        await asyncio.gather(
            _repeat(self.finish_spreads, _SPREAD_CHECK_SECONDS),
            _repeat(self.sweep, min(_SWEEP_SECONDS, self._limits.retention_seconds / 4)),
            _repeat(self.check_leases, min(_LEASE_CHECK_SECONDS, self._limits.heartbeat)),
            _repeat(self.expire_pins, _PIN_CHECK_SECONDS),
            _repeat(self.expire_edits, self._limits.heartbeat),
            _repeat(self.renew_streams, self._limits.heartbeat),
            _repeat(partial(file_cleanup.sweep, self._store), self._limits.heartbeat),
            _repeat(search_indexer.Indexer(self._store).run, search_indexer.CHORE_SECONDS),
        )

    async def check_leases(self) -> None:
        await self._in_teams(leases.teams_ahead_of_the_clock, leases.correct_times)
        await self._in_teams(task_offers.teams_with_stale_offers, task_offers.move_on)
        # After a start, an outage or a sleep, every lease has run out through no fault of its
        # session. Each gets one lease in which to come back before its mail moves on.
        if abs(time.time() - self._checked_at) > _OUTAGE_SECONDS:
            self._reachable_since = time.monotonic()
        self._checked_at = time.time()
        if time.monotonic() - self._reachable_since >= self._limits.lease_seconds:
            await self._in_teams(leases.teams_with_lapses, leases.lapse)
            await self._in_teams(forwarding.teams_with_long_waits, forwarding.end_long_waits)
            await self._in_teams(task_absence.teams_with_lost_holders, task_absence.check_holders)

    async def finish_spreads(self) -> None:
        """Give out the rest of any large send whose node was stopped in the middle of it."""
        team_ids = await self._store.read(spreading.teams_that_owe_copies)
        await _side_by_side(
            spreading.finish(self._store, self._limits, team_id) for team_id in team_ids
        )

    async def expire_pins(self) -> None:
        await self._in_teams(pin_ending.teams_with_expired_pins, pin_ending.expire)

    async def expire_edits(self) -> None:
        await self._in_teams(edit_life.teams_with_expired, edit_life.expire)

    async def sweep(self) -> None:
        await self._in_teams(retention.teams_with_overdue_mail, retention.expire)
        await self._in_teams(lambda tx, _: teams.team_ids(tx), post_retention.forget)
        await self._in_teams(lambda tx, _: teams.team_ids(tx), task_retention.forget)
        await self._forget_messages()
        await self._in_teams(lambda tx, _: teams.team_ids(tx), retention.forget_sessions)
        await self._in_teams(repositories.teams_with_too_many, repositories.forget_oldest)
        await self._store.write(retention.forget_wakeups)

    async def renew_streams(self) -> None:
        by_team: defaultdict[str, list[Ticket]] = defaultdict(list)
        for ticket in self._tickets.values():
            by_team[ticket.caller.team_id].append(ticket)

        def renew(tx: Batch, tickets: list[Ticket]) -> None:
            still_open = [ticket for ticket in tickets if ticket.holder in self._tickets]
            if still_open:
                streams.renew(tx, still_open)

        async def renew_team(team_id: str, tickets: list[Ticket]) -> None:
            for start in range(0, len(tickets), _RENEWALS_A_WRITE):
                some = tickets[start : start + _RENEWALS_A_WRITE]
                await self._store.write(partial(renew, tickets=some), team_id)

        await _side_by_side(renew_team(*team) for team in by_team.items())

    async def _forget_messages(self) -> None:
        after: int | None = 0
        while after is not None:
            find = partial(retention.old_messages, limits=self._limits, after=after)
            by_team, after = await self._store.read(find)
            forget = partial(retention.forget_messages, limits=self._limits)
            await _side_by_side(
                self._store.write(partial(forget, seqs=seqs), team_id)
                for team_id, seqs in by_team.items()
            )

    async def _in_teams(self, find: FindTeams, step: TeamStep) -> None:
        async def finish(team_id: str) -> None:
            while await self._store.write(lambda tx: step(tx, self._limits, team_id), team_id):
                pass

        team_ids = await self._store.read(lambda tx: find(tx, self._limits))
        await _side_by_side(finish(team_id) for team_id in team_ids)


async def _side_by_side(parts: Iterable[Awaitable[None]]) -> None:
    await asyncio.gather(*map(_logging_failure, parts))


async def _logging_failure(work: Awaitable[None]) -> None:
    try:
        await work
    except BrigadeError as error:
        log.warning("chore failed", extra={"fields": {"error": error.message}})
    except Exception:
        log.exception("chore crashed")


async def _repeat(chore: Callable[[], Awaitable[None]], seconds: float) -> None:
    while True:
        await _logging_failure(chore())
        await asyncio.sleep(seconds)
