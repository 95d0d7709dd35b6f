"""How a team's roster differs from the one that a client has.

A node keeps a team's last few rosters, each under a digest of its content, and a cursor names one
of them. Any node that has seen that roster can answer with the difference. One that has not sends
the whole roster, so a restart or another node costs only time.
"""

import hashlib
import threading
import time
from typing import NamedTuple

from pydantic_core import to_json

from brigade_mcp.relay.services import sessions
from brigade_mcp.relay.services.context import Caller
from brigade_mcp.relay.services.screening import screen_of
from brigade_mcp.relay.services.sessions import Listing
from brigade_mcp.relay.store.base import Tx
from brigade_mcp.wire.sessions import RosterChanges, RosterCursor

# Some changes wake nobody, such as a lease that runs out, so a roster is shared only this long.
_SHARED_SECONDS = 1
_ROSTERS_KEPT = 16
_UNASKED_SECONDS = 300

Listings = dict[str, Listing]


class _History(NamedTuple):
    """A team's last rosters by their digests. The newest, which is last, was read at `read_at`."""

    rosters: dict[str, Listings]
    read_at: float


class Rosters:
    """The recent rosters of each team. All who follow a team share one reading of it."""

    def __init__(self) -> None:
        self._histories: dict[str, _History] = {}
        self._changed_at: dict[str, float] = {}
        # On PostgreSQL, reads run in several threads.
        self._lock = threading.Lock()

    def expire(self, team_id: str) -> None:
        """Make the next request read the team's roster again."""
        self._changed_at[team_id] = time.time()

    def changes(self, tx: Tx, caller: Caller, request: RosterCursor) -> RosterChanges:
        rosters = self._history(tx, caller.team_id).rosters
        digest, listings = next(reversed(rosters.items()))
        screen = screen_of(tx, caller.member_id)
        # Other controls hide other rows, so a cursor holds only under those that it was made with.
        controls = _digest([screen.member_id, screen.inbound, sorted(screen.muted)])
        old_digest, _, old_controls = (request.cursor or "").partition(".")
        before = rosters.get(old_digest) if old_controls == controls else None
        known = before or {}
        return RosterChanges(
            sessions=[
                sessions.describe(listing, hidden=screen.hides(listing.member_id))
                for listing in listings.values()
                if listing != known.get(listing.id)
            ],
            gone=sorted(known.keys() - listings.keys()),
            is_whole=before is None,
            cursor=f"{digest}.{controls}",
        )

    def _history(self, tx: Tx, team_id: str) -> _History:
        history = self._histories.get(team_id)
        # A roster is dated by the start of its transaction, whose snapshot may miss a later change.
        is_current = history and history.read_at > self._changed_at.get(team_id, 0)
        if history and is_current and abs(tx.now - history.read_at) < _SHARED_SECONDS:
            return history
        rows = sorted(sessions.listings(tx, team_id))
        with self._lock:
            history = _with_roster(self._histories.get(team_id), rows, tx.now)
            self._histories = {
                other_id: other
                for other_id, other in self._histories.items()
                if abs(tx.now - other.read_at) < _UNASKED_SECONDS
            }
            self._histories[team_id] = history
        return history


def _with_roster(history: _History | None, rows: list[Listing], read_at: float) -> _History:
    digest = _digest(rows)
    earlier = list(history.rosters.items()) if history else []
    last = earlier[-1][1] if earlier else {}
    # Rosters share the rows that have not changed, so that keeping several takes little memory.
    shared = [last[row.id] if row == last.get(row.id) else row for row in rows]
    rosters = {name: roster for name, roster in earlier[1 - _ROSTERS_KEPT :] if name != digest}
    rosters[digest] = {row.id: row for row in shared}
    return _History(rosters, read_at)


def _digest(value: object) -> str:
    return hashlib.blake2b(to_json(value), digest_size=12).hexdigest()
