"""Reading an inbox, and acknowledging what is in it."""

from collections.abc import Sequence
from typing import NamedTuple

from brigade_mcp.relay.services import (
    deliveries,
    details,
    pages,
    pin_ending,
    sessions,
    task_loops,
    traits,
)
from brigade_mcp.relay.services.context import Caller
from brigade_mcp.relay.services.deliveries import COPIES, Copy
from brigade_mcp.relay.services.directory import TERMINAL
from brigade_mcp.relay.services.pages import StoredMail
from brigade_mcp.relay.store.base import Tx, marks
from brigade_mcp.relay.store.batch import Batch
from brigade_mcp.relay.store.lookup import Lookup
from brigade_mcp.relay.store.select import Select
from brigade_mcp.wire import reasons
from brigade_mcp.wire.ids import normal_id, terminal_id
from brigade_mcp.wire.messages import Ack, Changed, Inbox, InboxQuery, Mail

_MESSAGES_AN_EVENT = 100


class Unread(NamedTuple):
    """A message in an inbox, without its text."""

    seq: int
    id: str
    inbox: str
    member_id: str
    traits: int
    text_bytes: int


UNREAD = Select(
    Unread,
    "deliveries d JOIN messages m ON m.seq = d.seq",
    id="m.id",
    traits="m.traits",
    text_bytes=pages.TEXT_BYTES,
)
# These two are for reads. A batch would not keep their answers in step with its deferred writes.
_IN_INBOX = "WHERE d.stage IS NOT NULL AND d.stage = 'ready' AND d.inbox IN ({inbox})"
_READY: Lookup[str, list[Unread]] = Lookup(UNREAD, _IN_INBOX, list)
# The zero keeps the planner on the reader's waiting mail, and off a broadcast's many copies.
_TEXT: Lookup[tuple[str, int], list[StoredMail]] = Lookup(
    pages.MAIL, f"{_IN_INBOX} AND d.seq + 0 IN ({{seq}})", list
)


def inboxes(caller: Caller, session_id: str) -> tuple[str, ...]:
    """At a terminal the person also sees the mail that waits for their next session."""
    if session_id == terminal_id(caller.member_id):
        return (session_id, caller.member_id)
    return (session_id,)


def _ready_in(boxes: Sequence[str]) -> str:
    return f"d.stage = 'ready' AND d.inbox IN ({marks(boxes)})"


def _shown(shows: int) -> str:
    """The condition for mail that a client can show. The rest stays in the inbox, unseen."""
    return f"(m.traits & {traits.unshown(shows)}) = 0"


def _unread(tx: Tx, boxes: Sequence[str]) -> list[Unread]:
    return sorted(unread for box in boxes for unread in _READY.get(tx, box))


def expect_waiting(tx: Tx, boxes: Sequence[str]) -> None:
    """Say what `waiting` will read."""
    _READY.expect(tx, *boxes)


def waiting(tx: Tx, boxes: Sequence[str], shows: int) -> dict[str, int]:
    """The unacknowledged set: each message's id and number, oldest first."""
    unshown = traits.unshown(shows)
    return {unread.id: unread.seq for unread in _unread(tx, boxes) if not unread.traits & unshown}


def fetch(tx: Tx, boxes: Sequence[str], seqs: Sequence[int]) -> list[Mail]:
    return pages.load(tx, seqs, _ready_in(boxes), *boxes)


def expect_page(
    tx: Tx, boxes: Sequence[str], seqs: Sequence[int], max_bytes: int
) -> list[tuple[str, int]]:
    """Say what `page` will read. Return the inbox and number of each copy whose text fits."""
    by_seq = {unread.seq: unread for unread in _unread(tx, boxes)}
    wanted = [by_seq[seq] for seq in seqs[:_MESSAGES_AN_EVENT]]
    fitting = wanted[: pages.how_many_fit((unread.text_bytes for unread in wanted), max_bytes)]
    for unread in fitting:
        if unread.traits:
            details.expect(tx, unread.member_id, unread.seq, unread.traits)
    copies = [(unread.inbox, unread.seq) for unread in fitting]
    _TEXT.expect(tx, *copies)
    return copies


def page(tx: Tx, boxes: Sequence[str], seqs: Sequence[int], max_bytes: int) -> list[Mail]:
    """The oldest of these waiting messages that fit in one event: at least one, and at most 100."""
    copies = expect_page(tx, boxes, seqs, max_bytes)
    rows = [row for copy in copies for row in _TEXT.get(tx, copy)]
    return pages.fitting(pages.as_page(tx, rows), max_bytes)


def read(tx: Tx, caller: Caller, query: InboxQuery) -> Inbox:
    sessions.own(tx, caller, query)
    boxes = inboxes(caller, query.session_id)
    condition = f"{_ready_in(boxes)} AND {_shown(traits.shown_by(query.shows))}"
    return pages.page(tx, query.after, caller.limits.page_bytes, condition, *boxes)


def expect_ack(tx: Batch, caller: Caller, ack: Ack) -> None:
    """Say what `acknowledge` will read."""
    tx.expect_caller(caller.token_id, ack.session_id)
    deliveries.expect_of_member(tx, caller.member_id, _ids_in(ack))


def acknowledge(tx: Batch, caller: Caller, ack: Ack) -> Changed:
    session = sessions.check_owner(caller, tx.party(ack.session_id))
    sessions.check_epoch(session.epoch, ack.epoch)
    shows = traits.shown_by(ack.shows)
    if session.delivery == TERMINAL and session.shows != shows:
        sessions.note_shows(tx, sessions.own(tx, caller, ack), ack)
    boxes = inboxes(caller, ack.session_id)
    copies = [
        copy
        for copy in _copies_named(tx, caller, ack)
        if copy.status not in ("delivered", "answered") and traits.can_show(shows, copy.traits)
    ]
    own = [copy for copy in copies if copy.inbox in boxes]
    if ack.status in ("delivered", "posted") and any(
        copy.traits & traits.OF_A_TASK for copy in own
    ):
        task_loops.record_news(tx, sessions.own(tx, caller, ack))
    if ack.status == "delivered":
        for copy in copies:
            if copy.inbox not in boxes and _has_moved_on(copy, caller, ack.session_id):
                own.append(
                    deliveries.move(tx, copy, inbox=ack.session_id, member_id=caller.member_id)
                )
        # The model has it, so the record says so even if it was held or expired a moment ago.
        deliveries.mark(tx, own, stage=None, status="answered" if ack.answered else "delivered")
        pin_ending.notify_late_readers(tx, own)
        return Changed(count=len(own))

    own = [copy for copy in own if copy.stage == "ready"]
    status: str = ack.status
    if ack.status == "waiting":
        # Clients know this as `accepted` with a reason. Posted mail has already come further.
        status = "accepted"
        own = [copy for copy in own if copy.status != "posted"]
    reason = reasons.acknowledged(ack.status, ack.obstacle)
    deliveries.mark(tx, own, stage="ready", status=status, reason=reason)
    return Changed(count=len(own))


def _ids_in(ack: Ack) -> list[str]:
    return list(dict.fromkeys(map(normal_id, ack.message_ids)))


def _copies_named(tx: Batch, caller: Caller, ack: Ack) -> list[Copy]:
    """The copies of these messages that the member has, or that have left this session."""
    message_ids = _ids_in(ack)
    deliveries.expect_of_member(tx, caller.member_id, message_ids)
    copies = []
    with_others = []
    for message_id in message_ids:
        own = deliveries.of_member(tx, caller.member_id, message_id)
        copies += own
        if not own:
            with_others.append(message_id)
    # A repository's mail may have moved on to another member.
    return copies + COPIES.among(tx, "WHERE d.lane = ? AND m.id IN", with_others, ack.session_id)


def _has_moved_on(copy: Copy, caller: Caller, session_id: str) -> bool:
    """Whether the session may have had this copy before it was passed on.

    A session that lost its link reports late. Taking the copy back saves a second delivery.
    """
    if copy.lane == copy.inbox:
        return False
    return copy.lane == session_id or copy.member_id == caller.member_id
