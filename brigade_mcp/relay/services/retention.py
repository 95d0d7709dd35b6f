"""Expiring unread mail and forgetting old records. Each step is bounded, so that it holds up no send for long."""

from brigade_mcp.relay.services import deliveries
from brigade_mcp.relay.services.sessions import TERMINAL
from brigade_mcp.relay.store.base import Tx, marks
from brigade_mcp.wire.limits import Limits

_STEP = 500
_HISTORY_AT_LEAST = 3600  # seconds; even with a very short retention a sender can see what expired
_WAKEUP_SECONDS = 300


def expire(tx: Tx, limits: Limits) -> bool:
    """Returns whether there is more to expire."""
    # A notice is the sender's only warning, so it waits for as long as history shows the expiry.
    rows = tx.all(
        f"{deliveries.WAITING} AND d.created_at <= ? AND (m.kind <> 'notice' OR d.created_at <= ?) LIMIT ?",
        *(tx.now - limits.retention_seconds, _history_cutoff(tx, limits), _STEP),
    )
    deliveries.give_up(tx, rows, "expired", "nobody read it in time")
    return len(rows) == _STEP


def _history_cutoff(tx: Tx, limits: Limits) -> float:
    return tx.now - max(limits.retention_seconds, _HISTORY_AT_LEAST)


def forget_messages(tx: Tx, limits: Limits, after: int) -> int | None:
    """Delete messages that were settled a retention period ago. Returns the number to go on after, if any."""
    cutoff = _history_cutoff(tx, limits)
    rows = tx.all(
        "SELECT seq, created_at, EXISTS (SELECT 1 FROM deliveries d WHERE d.seq = m.seq AND "
        "(d.settled_at IS NULL OR d.settled_at > ?)) FROM messages m WHERE seq > ? ORDER BY seq LIMIT ?",
        *(cutoff, after, _STEP),
    )
    if old := [seq for seq, created_at, needed in rows if created_at <= cutoff and not needed]:
        for table in ("deliveries", "messages"):
            tx.run(f"DELETE FROM {table} WHERE seq IN ({marks(old)})", *old)
    return int(rows[-1][0]) if len(rows) == _STEP and rows[-1][1] <= cutoff else None


def forget_the_rest(tx: Tx, limits: Limits) -> None:
    cutoff = _history_cutoff(tx, limits)
    stale = tx.all(
        f"SELECT id FROM sessions s WHERE delivery <> '{TERMINAL}' AND active_at <= ? AND lease_until <= ? "
        "AND NOT EXISTS (SELECT 1 FROM deliveries WHERE inbox = s.id AND stage IS NOT NULL) "
        "AND NOT EXISTS (SELECT 1 FROM lanes WHERE (inbox = s.id OR sender = s.id) AND waiting > 0) LIMIT ?",
        *(cutoff, cutoff, _STEP),
    )
    for (session_id,) in stale:
        tx.run("DELETE FROM sessions WHERE id = ?", session_id)
        tx.run("DELETE FROM lanes WHERE inbox = ? OR sender = ?", session_id, session_id)
    tx.run("DELETE FROM streams WHERE lease_until <= ?", tx.now)
    tx.run("DELETE FROM wakeups WHERE at <= ?", tx.now - _WAKEUP_SECONDS)
