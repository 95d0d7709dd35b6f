"""Forgetting old posts and ended pins.

Ordinary retention passes over a message for as long as it has a row in `posts` or `pins`. These
steps delete those rows, and the message then goes the way of any other.
"""

from brigade_mcp.relay.services import channels
from brigade_mcp.relay.store.base import marks
from brigade_mcp.relay.store.batch import Batch
from brigade_mcp.wire.limits import HOUR, Limits

# This is a condition on a message `m`.
KEPT = (
    "(EXISTS (SELECT 1 FROM posts o WHERE o.seq = m.seq) "
    "OR EXISTS (SELECT 1 FROM pins n WHERE n.seq = m.seq))"
)

# Each may have a copy for every member of the team, so a step takes few.
_MESSAGES_A_STEP = 8

_IS_NO_PIN = "NOT EXISTS (SELECT 1 FROM pins n WHERE n.seq = o.seq)"


def forget(tx: Batch, limits: Limits, team_id: str) -> bool:
    """Do one bounded step for one team, and return whether there is more to do."""
    counts = [
        _forget_pins(tx, limits, team_id),
        _forget_copies(tx, limits, team_id),
        _forget_posts(tx, limits, team_id),
    ]
    return _MESSAGES_A_STEP in counts


def _receipt_cutoff(tx: Batch, limits: Limits) -> float:
    return tx.now - max(limits.retention_seconds, HOUR)


def _delete(tx: Batch, table: str, seqs: list[int]) -> None:
    if seqs:
        tx.run(f"DELETE FROM {table} WHERE seq IN ({marks(seqs)})", *seqs)


def _forget_pins(tx: Batch, limits: Limits, team_id: str) -> int:
    seqs = tx.numbers(
        "SELECT seq FROM pins WHERE team_id = ? AND ended_at <= ? LIMIT ?",
        team_id,
        _receipt_cutoff(tx, limits),
        _MESSAGES_A_STEP,
    )
    for seq in seqs:
        tx.run(
            "DELETE FROM reviews WHERE seq = ? AND NOT EXISTS (SELECT 1 FROM posts WHERE seq = ?)",
            seq,
            seq,
        )
    _delete(tx, "pins", seqs)
    return len(seqs)


def _forget_copies(tx: Batch, limits: Limits, team_id: str) -> int:
    """A post outlives its receipts, which would take far more room than it does."""
    cutoff = _receipt_cutoff(tx, limits)
    seqs = tx.numbers(
        "SELECT seq FROM posts o WHERE team_id = ? AND has_copies = 1 AND created_at <= ? "
        f"AND {_IS_NO_PIN} AND NOT EXISTS "
        "(SELECT 1 FROM deliveries d WHERE d.seq = o.seq AND d.settled_at IS NULL) LIMIT ?",
        team_id,
        cutoff,
        _MESSAGES_A_STEP,
    )
    _delete(tx, "deliveries", seqs)
    for seq in seqs:
        tx.run("UPDATE posts SET has_copies = 0 WHERE seq = ?", seq)
    return len(seqs)


def _forget_posts(tx: Batch, limits: Limits, team_id: str) -> int:
    seqs = tx.numbers(
        "SELECT seq FROM posts o WHERE team_id = ? AND has_copies IN (0, 1) AND created_at <= ? "
        f"AND {_IS_NO_PIN} LIMIT ?",
        team_id,
        tx.now - limits.post_retention_seconds,
        _MESSAGES_A_STEP,
    )
    if seqs:
        for table in ("deliveries", "reviews", "posts"):
            _delete(tx, table, seqs)
        channels.forget_unused(tx, team_id)
    return len(seqs)
