"""Moving mail that was meant for a person or a repository out of a session that has gone."""

from collections.abc import Sequence

from brigade_mcp.relay.services import deliveries, online, screening, traits
from brigade_mcp.relay.services.deliveries import Copy
from brigade_mcp.relay.store.batch import Batch
from brigade_mcp.relay.store.tables import SessionRow
from brigade_mcp.relay.store.views import Party
from brigade_mcp.wire.text import fold

# Posted mail stays, as its session has probably read it.
_MAY_MOVE = "(d.movable = 1 OR d.repo IS NOT NULL) AND d.status <> 'posted'"


def pass_on(tx: Batch, team_id: str, session_id: str) -> None:
    """Give the session's movable mail to other sessions, or leave it for the next that opens."""
    copies = deliveries.waiting(tx, f"d.inbox = ? AND {_MAY_MOVE}", session_id)
    if not copies:
        return
    candidates = [party for party in online.in_team(tx, team_id) if party.id != session_id]
    for copy in copies:
        successor = _successor(tx, copy, candidates)
        if successor:
            deliveries.move(tx, copy, inbox=successor.id, member_id=successor.member_id)
        elif copy.repo is None:
            deliveries.move(tx, copy, inbox=copy.member_id, member_id=copy.member_id)


def _successor(tx: Batch, copy: Copy, candidates: Sequence[Party]) -> Party | None:
    for party in candidates:
        if party.id == copy.sender or not traits.can_show(party.shows, copy.traits):
            continue
        if copy.repo is not None and fold(party.repo or "") != copy.repo:
            continue
        if party.member_id == copy.member_id or _may_change_member(tx, copy, party):
            return party
    return None


def _may_change_member(tx: Batch, copy: Copy, party: Party) -> bool:
    """Only a repository's mail goes to another member, and it must not pass anyone's controls."""
    if copy.movable or copy.stage == "held" or party.inbound != "accept":
        return False
    return party.member_id not in screening.muted_by(tx, copy.from_member_id)


def collect(tx: Batch, session: SessionRow) -> None:
    """Give a session that has just arrived the mail that waits for its member or repository."""
    for copy in deliveries.waiting(tx, "d.inbox = ?", session.member_id):
        if copy.sender != session.id and traits.can_show(session.shows, copy.traits):
            deliveries.move(tx, copy, inbox=session.id, member_id=session.member_id)
    if session.repo:
        retry(tx, session.team_id)


def retry(tx: Batch, team_id: str) -> None:
    """Try again to pass on a repository's mail that had nowhere to go when its session went."""
    stranded_in = tx.texts(
        "SELECT d.inbox FROM deliveries d CROSS JOIN sessions s "
        "WHERE d.repo IS NOT NULL AND d.stage IS NOT NULL "
        "AND s.id = d.inbox AND s.team_id = ? AND s.lapses_at IS NULL",
        team_id,
    )
    for session_id in set(stranded_in):
        pass_on(tx, team_id, session_id)
