"""What stops a flood or a loop. Each check refuses with the name of its limit."""

import math

from brigade_mcp.relay.services import deliveries, ledger
from brigade_mcp.relay.services.context import Caller
from brigade_mcp.relay.services.ledger import MINUTE, NO_LANE, Window
from brigade_mcp.relay.store.base import Tx
from brigade_mcp.wire.errors import LoopDetected, RateLimited
from brigade_mcp.wire.limits import Limits


def check_rates(tx: Tx, caller: Caller, sender: str, echo: int | None) -> None:
    limits = caller.limits
    if echo is not None and tx.get(ledger.echoes, echo) >= limits.identical_per_minute:
        raise LoopDetected(
            f"This very message has gone to this recipient {limits.identical_per_minute} times within a minute "
            "(identical_per_minute), so it was not sent again. Stop, and tell the user."
        )
    session, member = ledger.windows(tx, sender, caller.member_id)
    _check_window(tx, session, limits.session_sends_per_minute, "session_sends_per_minute")
    _check_window(tx, member, limits.member_sends_per_minute, "member_sends_per_minute")


def _check_window(tx: Tx, window: Window, limit: int, setting: str) -> None:
    if window.sends >= limit and tx.now < window.opened_at + MINUTE:
        wait = math.ceil(window.opened_at + MINUTE - tx.now)
        raise RateLimited(
            f"The limit is {limit} sends a minute ({setting}). Retry in {wait} s.", retry_after=wait
        )


def admit(tx: Tx, limits: Limits, sender: str, inbox: str, *, automatic: bool) -> int:
    """Check the backlog and the loop limit for one recipient. Returns this message's turn in the exchange.

    A turn is counted each time that the direction changes, whatever the messages say or reply to.
    """
    inward = tx.get(ledger.lanes, inbox)
    own = inward.get(sender, NO_LANE)
    turn = (
        max(own.turn, tx.get(ledger.lanes, sender).get(inbox, NO_LANE).turn + 1) if automatic else 1
    )
    if turn - 1 > limits.automatic_replies:
        raise LoopDetected(
            f"These two sessions have traded {limits.automatic_replies} replies with no human prompt "
            "(automatic_replies), so this one was not sent. Stop, and tell the user: any prompt resets the count."
        )
    if own.waiting >= limits.backlog_per_sender and not _make_room(tx, inbox, sender):
        raise _full(
            f"{limits.backlog_per_sender} unread messages from this session (backlog_per_sender)"
        )
    total = sum(lane.waiting for lane in inward.values())
    if total >= limits.backlog_per_recipient and not _make_room(tx, inbox, None):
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


def forget_turns(tx: Tx, session_id: str) -> None:
    """A person has taken part in this session, and so in all of its exchanges."""
    for side in ("inbox", "sender"):
        tx.run(f"UPDATE lanes SET turn = 0 WHERE {side} = ? AND turn > 0", session_id)
