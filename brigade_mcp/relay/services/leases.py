"""The end of a session's time online: by its own word, by silence, or with its token."""

from collections.abc import Sequence

from brigade_mcp.relay.services import forwarding, online, questions, topics
from brigade_mcp.relay.services.directory import TERMINAL
from brigade_mcp.relay.store.base import Tx
from brigade_mcp.relay.store.batch import Batch
from brigade_mcp.relay.store.lookup import Lookup
from brigade_mcp.relay.store.tables import SESSIONS, SessionRow
from brigade_mcp.wire.limits import CLOCK_SKEW, Limits

_LEASED = "WHERE lapses_at IS NOT NULL"

LAPSED: Lookup[str, list[SessionRow]] = Lookup(
    SESSIONS, "WHERE member_id IN ({member_id}) AND lapses_at <= {now}", list
)


def announce(tx: Batch, session: SessionRow) -> None:
    """Wake whoever should see that this session has come or gone."""
    tx.wake(topics.roster(session.team_id))
    questions.wake_askers(tx, session.id)
    if session.delivery == TERMINAL:
        return
    if all(other.id == session.id for other in online.of_member(tx, session.member_id)):
        tx.wake(topics.headcount(session.team_id))


def end(tx: Batch, sessions: Sequence[SessionRow]) -> None:
    """Take sessions offline now, and pass their mail on."""
    for session in sessions:
        tx.run("UPDATE sessions SET lease_until = 0 WHERE id = ?", session.id)
    _let_go(tx, sessions)


def end_for_token(tx: Batch, member_id: str, token_id: str) -> None:
    held = SESSIONS.all(tx, f"{_LEASED} AND member_id = ? AND token_id = ?", member_id, token_id)
    end(tx, held)


def end_for_member(tx: Batch, member_id: str) -> None:
    end(tx, SESSIONS.all(tx, f"{_LEASED} AND member_id = ?", member_id))


def _let_go(tx: Batch, sessions: Sequence[SessionRow]) -> None:
    for session in sessions:
        tx.run("UPDATE sessions SET lapses_at = NULL WHERE id = ?", session.id)
        forwarding.pass_on(tx, session.team_id, session.id)
        announce(tx, session)


def teams_with_lapses(tx: Tx, limits: Limits) -> list[str]:
    return tx.texts(f"SELECT DISTINCT team_id FROM sessions {_LEASED} AND lapses_at <= ?", tx.now)


def lapse(tx: Batch, limits: Limits, team_id: str) -> None:
    """Pass on the mail of the team's sessions whose leases have run out."""
    lapsed = SESSIONS.all(tx, f"{_LEASED} AND team_id = ? AND lapses_at <= ?", team_id, tx.now)
    _let_go(tx, lapsed)


def lapse_for_member(tx: Batch, member_id: str) -> None:
    """Do the same for one member now, so that a new message does not overtake older ones."""
    _let_go(tx, LAPSED.get(tx, member_id))


def teams_ahead_of_the_clock(tx: Tx, limits: Limits) -> list[str]:
    return tx.texts(
        f"SELECT DISTINCT team_id FROM sessions {_LEASED} AND (lapses_at > ? OR active_at > ?)",
        tx.now + limits.lease_seconds + CLOCK_SKEW,
        tx.now + CLOCK_SKEW,
    )


def correct_times(tx: Batch, limits: Limits, team_id: str) -> None:
    """Bring back times that were written while the clock was ahead.

    A dead session would stay online, and count as the most recently active, until they came true.
    """
    latest = {
        "lease_until": tx.now + limits.lease_seconds,
        "lapses_at": tx.now + limits.lease_seconds,
        "active_at": tx.now,
    }
    for column, time in latest.items():
        tx.run(
            f"UPDATE sessions SET {column} = ? WHERE team_id = ? AND {column} > ?",
            time,
            team_id,
            time + CLOCK_SKEW,
        )
