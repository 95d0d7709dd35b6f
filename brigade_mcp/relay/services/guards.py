"""What keeps a message out: a recipient's controls, or a limit, which the refusal names."""

import math

from brigade_mcp.relay.services import deliveries, tokens
from brigade_mcp.relay.services.context import Caller
from brigade_mcp.relay.store.batch import Batch, Window
from brigade_mcp.relay.store.views import Party
from brigade_mcp.wire import reasons
from brigade_mcp.wire.errors import LoopDetected, RateLimited
from brigade_mcp.wire.limits import CLOCK_SKEW, MINUTE, Limits

# A session's sends in this minute, and its member's.
Windows = tuple[Window, Window]


def refusal(tx: Batch, party: Party, muted_by: frozenset[str], *, is_written: bool) -> str | None:
    """Why this recipient takes no copy, if they do not. `muted_by` have muted the sender."""
    if party.member_id in muted_by or (is_written and party.inbound == "refuse"):
        return reasons.REFUSED
    if party.role == "bot" and tokens.can_only_send(tx, party.member_id):
        return reasons.SEND_ONLY
    return None


def check_duplicates(tx: Batch, limits: Limits, duplicate_hash: int) -> None:
    if tx.duplicates(duplicate_hash) >= limits.identical_per_minute:
        raise LoopDetected(
            f"This very message has gone to this recipient {limits.identical_per_minute} times "
            "within a minute (identical_per_minute), so it was not sent again. "
            "Stop, and tell the user."
        )


def check_rates(tx: Batch, caller: Caller, sender: str) -> Windows:
    """Return the session's and the member's windows as they will be with one more send."""
    limits = caller.limits
    session, member = tx.windows(sender, caller.token_id)
    return (
        _one_more(session, tx.now, limits.session_sends_per_minute, "session_sends_per_minute"),
        _one_more(member, tx.now, limits.member_sends_per_minute, "member_sends_per_minute"),
    )


def _one_more(window: Window, now: float, limit: int, setting: str) -> Window:
    opened_at, sends = window
    age = now - opened_at
    # A window that opened in the future was stamped by a wrong clock.
    if not -CLOCK_SKEW <= age < MINUTE:
        return now, 1
    if sends >= limit:
        wait = min(math.ceil(MINUTE - age), MINUTE)
        raise RateLimited(
            f"The limit is {limit} sends a minute ({setting}). Retry in {wait} s.", retry_after=wait
        )
    return opened_at, sends + 1


def check_backlog(tx: Batch, limits: Limits, sender: str, inbox: str) -> None:
    lanes = tx.lanes(inbox)
    own = lanes.get(sender)
    if own and own.waiting >= limits.backlog_per_sender:
        if not _make_room(tx, inbox, sender):
            raise _full(
                f"{limits.backlog_per_sender} unread messages from this session "
                "(backlog_per_sender)"
            )
        return
    total = 0
    for lane in lanes.values():
        total += lane.waiting
    if total >= limits.backlog_per_recipient and not _make_room(tx, inbox, None):
        raise _full(f"{limits.backlog_per_recipient} unread messages (backlog_per_recipient)")


def _full(what: str) -> RateLimited:
    return RateLimited(f"The recipient already has {what}. Retry once they have read some.")


def _make_room(tx: Batch, inbox: str, sender: str | None) -> bool:
    """Settle the oldest posted message, if there is one. History keeps it.

    A host that confirms nothing never acknowledges, so its inbox would otherwise stay full.
    """
    oldest = deliveries.COPIES.all(
        tx,
        "WHERE d.stage IS NOT NULL AND d.inbox = ? AND d.status = 'posted' "
        "AND d.sender = coalesce(?, d.sender) ORDER BY d.seq LIMIT 1",
        inbox,
        sender,
    )
    deliveries.mark(tx, oldest, stage=None, status="posted")
    return bool(oldest)
