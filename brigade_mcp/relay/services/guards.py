"""What stops a flood or a loop. Each check refuses with the name of its limit."""

import math

from brigade_mcp.relay.services import deliveries
from brigade_mcp.relay.store.base import Tx
from brigade_mcp.wire.errors import LoopDetected, RateLimited
from brigade_mcp.wire.limits import Limits

MINUTE = 60


def count_send(tx: Tx, opened_at: float, sends: int, limit: int, setting: str) -> tuple[float, int]:
    """The window with one more send in it. A minute starts at the first send, so all may come at once."""
    if tx.now >= opened_at + MINUTE:
        return tx.now, 1
    if sends >= limit:
        wait = math.ceil(opened_at + MINUTE - tx.now)
        raise RateLimited(f"The limit is {limit} sends a minute ({setting}). Retry in {wait} s.", retry_after=wait)
    return opened_at, sends + 1


def check_echo(tx: Tx, limits: Limits, sender: str, echo: int) -> None:
    recent = "SELECT count(*) FROM messages WHERE from_session_id = ? AND echo = ? AND created_at > ?"
    if tx.value(recent, sender, echo, tx.now - MINUTE) >= limits.identical_per_minute:
        raise LoopDetected(
            f"This very message has gone to this recipient {limits.identical_per_minute} times within a minute "
            "(identical_per_minute), so it was not sent again. Stop, and tell the user."
        )


def admit(tx: Tx, limits: Limits, sender: str, inbox: str, *, automatic: bool) -> int:
    """Check the backlog and the loop limit for one recipient. Returns this message's turn in the exchange.

    A turn is counted each time that the direction changes, whatever the messages say or reply to.
    """
    ((own, own_turn, their_turn, total),) = tx.all(
        "SELECT (SELECT waiting FROM lanes WHERE inbox = ? AND sender = ?), "
        "(SELECT turn FROM lanes WHERE inbox = ? AND sender = ?), "
        "(SELECT turn FROM lanes WHERE inbox = ? AND sender = ?), "
        "(SELECT sum(waiting) FROM lanes WHERE inbox = ?)",
        *(inbox, sender, inbox, sender, sender, inbox, inbox),
    )
    turn: int = max(own_turn or 0, (their_turn or 0) + 1) if automatic else 1
    if turn - 1 > limits.automatic_replies:
        raise LoopDetected(
            f"These two sessions have traded {limits.automatic_replies} replies with no human prompt "
            "(automatic_replies), so this one was not sent. Stop, and tell the user: any prompt resets the count."
        )
    if (own or 0) >= limits.backlog_per_sender and not _make_room(tx, inbox, sender):
        raise _full(f"{limits.backlog_per_sender} unread messages from this session (backlog_per_sender)")
    if (total or 0) >= limits.backlog_per_recipient and not _make_room(tx, inbox, None):
        raise _full(f"{limits.backlog_per_recipient} unread messages (backlog_per_recipient)")
    return turn


def _full(what: str) -> RateLimited:
    return RateLimited(f"The recipient already has {what}. Retry once they have read some.")


def _make_room(tx: Tx, inbox: str, sender: str | None) -> bool:
    """Where hooks never fire nothing is ever acknowledged, so the oldest posted message gives way. History keeps it."""
    oldest = tx.all(
        f"{deliveries.WAITING} AND d.inbox = ? AND d.status = 'posted' AND d.sender = coalesce(?, d.sender) "
        "ORDER BY d.seq LIMIT 1",
        *(inbox, sender),
    )
    deliveries.mark(tx, oldest, None, "posted")
    return bool(oldest)


def forget_turns(tx: Tx, session_id: str, peer: str | None = None) -> None:
    """A person has taken part: in all of this session's exchanges, or in the one with `peer`."""
    for side, other in (("inbox", "sender"), ("sender", "inbox")):
        tx.run(
            f"UPDATE lanes SET turn = 0 WHERE {side} = ? AND {other} = coalesce(?, {other}) AND turn > 0",
            session_id,
            peer,
        )
