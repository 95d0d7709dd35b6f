"""Moving mail that was meant for a person or a repository to a session that can take it."""

from collections.abc import Sequence

from brigade_mcp.relay.services import deliveries, online, repositories, screening, traits
from brigade_mcp.relay.services.deliveries import Copy
from brigade_mcp.relay.store.base import Tx
from brigade_mcp.relay.store.batch import Batch
from brigade_mcp.relay.store.tables import SessionRow
from brigade_mcp.relay.store.views import Party
from brigade_mcp.wire import reasons
from brigade_mcp.wire.limits import Limits
from brigade_mcp.wire.text import fold

# Posted mail stays, as its session has probably read it.
_MAY_MOVE = "(d.movable = 1 OR d.repo IS NOT NULL) AND d.status <> 'posted'"
_HAS_WAITED = "d.repo IS NOT NULL AND d.movable = 1 AND d.created_at <= ?"


def pass_on(tx: Batch, team_id: str, session_id: str) -> None:
    """Give the session's movable mail to other sessions, or leave it for the next that opens."""
    copies = deliveries.waiting(tx, f"d.inbox = ? AND {_MAY_MOVE}", session_id)
    if not copies:
        return
    candidates = [party for party in online.in_team(tx, team_id) if party.id != session_id]
    _move_on(tx, copies, candidates)


def _move_on(tx: Batch, copies: Sequence[Copy], candidates: Sequence[Party]) -> None:
    for copy in copies:
        successor = _successor(tx, copy, candidates)
        if successor:
            deliveries.move(tx, copy, inbox=successor.id, member_id=successor.member_id)
        elif copy.repo is None and copy.inbox != copy.member_id:
            deliveries.move(tx, copy, inbox=copy.member_id, member_id=copy.member_id)


def _able(copy: Copy, candidates: Sequence[Party]) -> list[Party]:
    """The sessions that could take a copy, with those of its sender's member last."""
    able = [party for party in candidates if _suits(copy, party)]
    return sorted(able, key=lambda party: party.member_id == copy.from_member_id)


def _suits(copy: Copy, session: Party | SessionRow) -> bool:
    if session.id == copy.sender or not traits.can_show(session.shows, copy.traits):
        return False
    return copy.repo is None or fold(session.repo or "") == copy.repo


def _successor(tx: Batch, copy: Copy, candidates: Sequence[Party]) -> Party | None:
    for party in _able(copy, candidates):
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
        if _suits(copy, session):
            deliveries.move(tx, copy, inbox=session.id, member_id=session.member_id)
    if session.repo:
        retry(tx, session.team_id)


def retry(tx: Batch, team_id: str) -> None:
    """Try again to pass on a repository's mail that had nowhere to go."""
    stranded_in = tx.texts(
        "SELECT d.inbox FROM deliveries d CROSS JOIN sessions s "
        "WHERE d.repo IS NOT NULL AND d.stage IS NOT NULL "
        "AND s.id = d.inbox AND s.team_id = ? AND s.lapses_at IS NULL",
        team_id,
    )
    for session_id in set(stranded_in):
        pass_on(tx, team_id, session_id)
    unclaimed = deliveries.waiting(
        tx, "d.repo IS NOT NULL AND d.inbox LIKE ?", f"{repositories.PREFIX}{team_id}:%"
    )
    candidates = online.in_team(tx, team_id) if unclaimed else []
    for copy in unclaimed:
        _claim(tx, copy, candidates)


def _claim(tx: Batch, copy: Copy, candidates: Sequence[Party]) -> None:
    """Give mail that no member has had yet to a session in its repository.

    It passes over those who refuse it, and is held for someone who holds their mail.
    """
    able = [party for party in _able(copy, candidates) if party.inbound != "refuse"]
    muted_by = screening.muted_by(tx, copy.from_member_id) if able else frozenset()
    for party in able:
        if party.member_id not in muted_by:
            moved = deliveries.move(tx, copy, inbox=party.id, member_id=party.member_id)
            if party.inbound == "hold":
                deliveries.mark(tx, [moved], stage="held", status="held", reason=reasons.HELD)
            return


def teams_with_long_waits(tx: Tx, limits: Limits) -> list[str]:
    return tx.texts(
        "SELECT DISTINCT p.team_id FROM deliveries d CROSS JOIN members p "
        f"WHERE p.id = d.member_id AND d.stage IS NOT NULL AND {_HAS_WAITED}",
        tx.now - limits.repository_wait_seconds,
    )


def end_long_waits(tx: Batch, limits: Limits, team_id: str) -> None:
    """Let any of a member's sessions have the mail that has waited long for one repository."""
    copies = deliveries.waiting(
        tx,
        f"{_HAS_WAITED} AND d.member_id || '' IN (SELECT id FROM members WHERE team_id = ?)",
        tx.now - limits.repository_wait_seconds,
        team_id,
    )
    for copy in copies:
        tx.run("UPDATE deliveries SET repo = NULL WHERE seq = ? AND lane = ?", copy.seq, copy.lane)
    leased = "SELECT id FROM sessions WHERE team_id = ? AND lapses_at IS NOT NULL"
    with_session = set(tx.texts(leased, team_id))
    without_session = [
        copy._replace(repo=None)
        for copy in copies
        if copy.inbox not in with_session and copy.status != "posted"
    ]
    _move_on(tx, without_session, online.in_team(tx, team_id))
