"""Expiring unread mail and forgetting old records.

Each step works on one team and is bounded, so that it holds up no send for long. A step returns
whether it has more to do.
"""

from collections import defaultdict
from typing import NamedTuple

from brigade_mcp.relay.services import (
    deliveries,
    files,
    post_retention,
    search_indexing,
    task_marks,
)
from brigade_mcp.relay.services.directory import TERMINAL
from brigade_mcp.relay.store.base import Tx, marks
from brigade_mcp.relay.store.batch import Batch
from brigade_mcp.relay.store.select import Select
from brigade_mcp.wire import reasons
from brigade_mcp.wire.limits import HOUR, Limits

_STEP = 500
_WAKEUP_SECONDS = 300
_MEMBERS_OF_TEAM = "(SELECT id FROM members WHERE team_id = ?)"

# A notice is the sender's only warning, so it waits for as long as history shows the expiry.
_IS_OVERDUE = (
    "d.stage IS NOT NULL AND d.created_at <= ? AND (m.kind <> 'notice' OR d.created_at <= ?)"
)


class Age(NamedTuple):
    """When a message was sent, and in which team."""

    seq: int
    created_at: float
    team_id: str


AGES = Select(Age, "messages m JOIN members p ON p.id = m.from_member_id", team_id="p.team_id")


def _history_cutoff(tx: Tx, limits: Limits) -> float:
    # Even with a very short retention, a sender can see for a while what has expired.
    return tx.now - max(limits.retention_seconds, HOUR)


def _expiry_cutoffs(tx: Tx, limits: Limits) -> tuple[float, float]:
    return tx.now - limits.retention_seconds, _history_cutoff(tx, limits)


def teams_with_overdue_mail(tx: Tx, limits: Limits) -> list[str]:
    return tx.texts(
        "SELECT DISTINCT p.team_id FROM deliveries d CROSS JOIN messages m CROSS JOIN members p "
        f"WHERE m.seq = d.seq AND p.id = d.member_id AND {_IS_OVERDUE}",
        *_expiry_cutoffs(tx, limits),
    )


def expire(tx: Batch, limits: Limits, team_id: str) -> bool:
    overdue = deliveries.COPIES.all(
        tx,
        # The empty string keeps the planner on the index of waiting mail, which is the smaller.
        f"WHERE {_IS_OVERDUE} AND d.member_id || '' IN {_MEMBERS_OF_TEAM} LIMIT ?",
        *_expiry_cutoffs(tx, limits),
        team_id,
        _STEP,
    )
    deliveries.give_up(tx, overdue, status="expired", reason=reasons.EXPIRED)
    return len(overdue) == _STEP


def old_messages(tx: Tx, limits: Limits, after: int) -> tuple[dict[str, list[int]], int | None]:
    """The numbers of some old messages by team, and the number to go on after, if any."""
    cutoff = _history_cutoff(tx, limits)
    is_kept = f"({post_retention.KEPT} OR {task_marks.IS_ROOT})"
    clauses = f"WHERE m.seq > ? AND NOT {is_kept} ORDER BY m.seq LIMIT ?"
    ages = AGES.all(tx, clauses, after, _STEP)
    by_team: defaultdict[str, list[int]] = defaultdict(list)
    for age in ages:
        if age.created_at <= cutoff:
            by_team[age.team_id].append(age.seq)
    has_more = len(ages) == _STEP and bool(by_team)
    return by_team, ages[-1].seq if has_more else None


def forget_messages(tx: Batch, limits: Limits, seqs: list[int]) -> None:
    """Delete those of these old messages whose copies were all settled a retention period ago."""
    cutoff = _history_cutoff(tx, limits)
    unneeded = tx.numbers(
        f"SELECT seq FROM messages m WHERE seq IN ({marks(seqs)}) AND created_at <= ? "
        "AND NOT EXISTS (SELECT 1 FROM deliveries d "
        "WHERE d.seq = m.seq AND (d.settled_at IS NULL OR d.settled_at > ?))",
        *seqs,
        cutoff,
        cutoff,
    )
    if unneeded:
        files.detach(tx, unneeded)
        search_indexing.forget(tx, unneeded)
        for table in ("deliveries", "reviews", "task_mail", "messages"):
            tx.run(f"DELETE FROM {table} WHERE seq IN ({marks(unneeded)})", *unneeded)


def forget_sessions(tx: Batch, limits: Limits, team_id: str) -> bool:
    """Delete long gone sessions that have no mail and no task, and streams that have ended."""
    cutoff = _history_cutoff(tx, limits)
    stale = tx.texts(
        "SELECT id FROM sessions s "
        "WHERE team_id = ? AND delivery <> ? AND active_at <= ? AND lease_until <= ? "
        "AND NOT EXISTS (SELECT 1 FROM deliveries WHERE inbox = s.id AND stage IS NOT NULL) "
        "AND NOT EXISTS (SELECT 1 FROM lanes WHERE (inbox = s.id OR sender = s.id) AND waiting > 0)"
        " AND NOT EXISTS (SELECT 1 FROM tasks WHERE status = 'taken' AND holder_session_id = s.id)"
        " LIMIT ?",
        team_id,
        TERMINAL,
        cutoff,
        cutoff,
        _STEP,
    )
    for session_id in stale:
        tx.run("DELETE FROM sessions WHERE id = ?", session_id)
        tx.run("DELETE FROM task_offers WHERE session_id = ?", session_id)
        tx.run("DELETE FROM lanes WHERE inbox = ? OR sender = ?", session_id, session_id)
    tx.run(
        f"DELETE FROM streams WHERE member_id IN {_MEMBERS_OF_TEAM} AND lease_until <= ?",
        team_id,
        tx.now,
    )
    return len(stale) == _STEP


def forget_wakeups(tx: Batch) -> None:
    """The newest stays, since each node checks that the last one which it read is still there."""
    tx.run(
        "DELETE FROM wakeups WHERE at <= ? AND seq < (SELECT max(seq) FROM wakeups)",
        tx.now - _WAKEUP_SECONDS,
    )
