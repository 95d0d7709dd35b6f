"""How shared edits and claims are renewed, and how they end."""

from collections.abc import Sequence

from brigade_mcp.relay.services import edit_changes
from brigade_mcp.relay.store.base import Tx
from brigade_mcp.relay.store.batch import Batch
from brigade_mcp.relay.store.edit_tables import CLAIMS, EDIT_SETS, EditSetRow
from brigade_mcp.relay.store.tables import SessionRow
from brigade_mcp.wire.limits import CLOCK_SKEW, Limits

# Each renewal must reach every copy, so there is one only after this part of a life has passed.
_RENEWAL_STEP = 1 / 24
_TABLES = ("edit_sets", "claims")


def renewal_due_before(tx: Tx, limits: Limits) -> float:
    return tx.now + limits.claim_seconds * (1 - _RENEWAL_STEP)


def follow_session(tx: Batch, limits: Limits, session: SessionRow) -> None:
    """Renew what a session holds, if the presence that it has just reported shows it at work."""
    is_working = session.active_at == tx.now or (session.busy and not session.blocked)
    if not is_working:
        return
    due = "session_id = ? AND expires_at > ? AND expires_at < ?"
    values = (session.id, tx.now, renewal_due_before(tx, limits))
    until = tx.now + limits.claim_seconds
    sets = EDIT_SETS.all(tx, f"WHERE {due}", *values)
    if sets:
        tx.run(f"UPDATE edit_sets SET expires_at = ? WHERE {due}", until, *values)
    claims = CLAIMS.all(tx, f"WHERE renews = 1 AND {due}", *values)
    if claims:
        tx.run(
            f"UPDATE claims SET expires_at = ?, version = ? WHERE renews = 1 AND {due}",
            until,
            edit_changes.new_version(),
            *values,
        )
    edit_changes.announce(tx, session.team_id, [*(row for row in sets if row.path_count), *claims])


def end_sets(tx: Batch, sets: Sequence[EditSetRow]) -> None:
    """End some sets of one team."""
    for row in sets:
        tx.run("DELETE FROM edit_notes WHERE set_id = ?", row.id)
        tx.run("DELETE FROM edit_paths WHERE set_id = ?", row.id)
        tx.run("DELETE FROM edit_sets WHERE id = ?", row.id)
    if sets:
        edit_changes.announce(tx, sets[0].team_id, [row for row in sets if row.path_count])


def _end(tx: Batch, team_id: str, condition: str, value: object) -> None:
    clauses = f"WHERE team_id = ? AND {condition}"
    end_sets(tx, EDIT_SETS.all(tx, clauses, team_id, value))
    if tx.run(f"DELETE FROM claims {clauses}", team_id, value):
        edit_changes.announce_to_all(tx, team_id)


def _team_of(tx: Tx, member_id: str) -> str:
    return tx.texts("SELECT team_id FROM members WHERE id = ?", member_id)[0]


def end_for_member(tx: Batch, member_id: str) -> None:
    _end(tx, _team_of(tx, member_id), "member_id = ?", member_id)


def end_for_token(tx: Batch, member_id: str, token_id: str) -> None:
    """End what a revoked token made. If it was only rotated, the new token takes that over."""
    team_id = _team_of(tx, member_id)
    successors = tx.texts(
        "SELECT id FROM tokens WHERE member_id = ? AND replaces = ? AND revoked_at IS NULL",
        member_id,
        token_id,
    )
    if not successors:
        _end(tx, team_id, "token_id = ?", token_id)
        return
    for table in _TABLES:
        tx.run(
            f"UPDATE {table} SET token_id = ? WHERE team_id = ? AND token_id = ?",
            successors[0],
            team_id,
            token_id,
        )


def _latest_end(tx: Tx, limits: Limits) -> float:
    return tx.now + limits.claim_seconds + CLOCK_SKEW


def teams_with_expired(tx: Tx, limits: Limits) -> list[str]:
    found: set[str] = set()
    for table in _TABLES:
        sql = f"SELECT DISTINCT team_id FROM {table} WHERE expires_at <= ? OR expires_at > ?"
        found.update(tx.texts(sql, tx.now, _latest_end(tx, limits)))
    return sorted(found)


def expire(tx: Batch, limits: Limits, team_id: str) -> None:
    """End what has run out, and shorten what was given its end while the clock was ahead."""
    _end(tx, team_id, "expires_at <= ?", tx.now)
    shortened = 0
    for table in _TABLES:
        shortened += tx.run(
            f"UPDATE {table} SET expires_at = ?, version = ? WHERE team_id = ? AND expires_at > ?",
            tx.now + limits.claim_seconds,
            edit_changes.new_version(),
            team_id,
            _latest_end(tx, limits),
        )
    if shortened:
        edit_changes.announce_to_all(tx, team_id)
