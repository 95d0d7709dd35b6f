"""A message's way into an inbox and out of it. A lane's count of waiting mail changes only here."""

from collections import defaultdict
from collections.abc import Sequence
from operator import itemgetter
from typing import NamedTuple

from brigade_mcp.relay.services import repositories, topics, traits
from brigade_mcp.relay.services.loops import Turn
from brigade_mcp.relay.store.base import Tx
from brigade_mcp.relay.store.batch import Batch
from brigade_mcp.relay.store.lookup import Lookup
from brigade_mcp.relay.store.select import Select
from brigade_mcp.relay.store.tables import MEMBERS, DeliveryRow, LaneRow, MessageRow
from brigade_mcp.wire.ids import new_id

# The kinds of message that someone wrote. The rest are pings, pongs and the relay's notices.
WRITTEN = ("message", "question")
IS_WRITTEN = "m.kind IN ('message', 'question')"

# This takes a member's id twice. It goes by inbox so that the index of waiting mail serves it.
IN_MEMBERS_INBOXES = (
    "d.inbox IN (SELECT id FROM sessions WHERE member_id = ? UNION ALL SELECT CAST(? AS TEXT))"
)

# The `sender` of the copies of posts and pins. No lane counts them, and nobody is sent a notice
# when one is not read.
BOARD = "board"

_RELAY = "relay"
_IDS_A_NOTICE = 10
_NO_TURN = Turn(0)
_FIRST_STAGE = {"accepted": "ready", "held": "held", "refused": None}
_UNANSWERABLE = ("held", "refused", "expired")


class Copy(NamedTuple):
    """One recipient's copy of a message, without its text."""

    seq: int
    lane: str
    inbox: str
    member_id: str
    sender: str
    movable: int
    repo: str | None
    stage: str | None
    status: str
    message_id: str
    kind: str
    for_person: int
    from_member_id: str
    traits: int
    created_at: float


COPIES = Select(
    Copy,
    "deliveries d JOIN messages m ON m.seq = d.seq",
    message_id="m.id",
    kind="m.kind",
    for_person="m.for_person",
    from_member_id="m.from_member_id",
    traits="m.traits",
)
# A member's copies are found among the message's own, unless it may have thousands. The empty
# string keeps the planner from starting with all that the member was ever sent.
_IS_FOR_MANY = f"((m.traits & {traits.POST | traits.PIN}) <> 0 OR lower(m.address) = '@all')"
_NAMED = "WHERE m.id IN ({message_id}) AND "
_OF_MEMBER: Lookup[tuple[str, str], list[Copy]] = Lookup(
    COPIES,
    f"{_NAMED} NOT {_IS_FOR_MANY} AND d.member_id || '' IN ({{member_id}})",
    list,
    about=itemgetter(0),
)
_OF_MEMBER_AMONG_MANY: Lookup[tuple[str, str], list[Copy]] = Lookup(
    COPIES,
    f"{_NAMED} {_IS_FOR_MANY} AND d.lane IN "
    "(SELECT lane FROM deliveries WHERE seq = m.seq AND member_id IN ({member_id})) "
    "AND d.member_id || '' IN ({member_id})",
    list,
    about=itemgetter(0),
)


def expect_of_member(tx: Batch, member_id: str, message_ids: Sequence[str]) -> None:
    keys = [(message_id, member_id) for message_id in message_ids]
    _OF_MEMBER.expect(tx, *keys)
    _OF_MEMBER_AMONG_MANY.expect(tx, *keys)


def of_member(tx: Batch, member_id: str, message_id: str) -> list[Copy]:
    """The member's copies of a message."""
    copies = []
    key = (message_id, member_id)
    for copy in _OF_MEMBER.get(tx, key) or _OF_MEMBER_AMONG_MANY.get(tx, key):
        changed = tx.changed_status(copy.seq, copy.lane)
        copies.append(copy._replace(stage=changed[0], status=changed[1]) if changed else copy)
    return copies


def waiting(tx: Tx, condition: str, *values: object) -> list[Copy]:
    """The copies that are not settled and meet the condition, oldest first."""
    # With ORDER BY, SQLite may walk every copy ever made, and not an index of the waiting ones.
    copies = COPIES.all(tx, f"WHERE d.stage IS NOT NULL AND {condition}", *values)
    return sorted(copies, key=lambda copy: (copy.seq, copy.lane))


def waiting_for_member(tx: Tx, member_id: str) -> list[Copy]:
    return waiting(tx, IN_MEMBERS_INBOXES, member_id, member_id)


def enqueue(
    tx: Batch,
    message: MessageRow,
    *,
    inbox: str,
    member_id: str,
    status: str = "accepted",
    reason: str | None = None,
    movable: bool = False,
    repo: str | None = None,
    turn: Turn | None = None,
    count_in_lane: bool = True,
) -> None:
    """Put a copy in an inbox. A refused one is only recorded, and its sender is told.

    `turn` is the message's place in an exchange, for the loop guard. Without `count_in_lane`, the
    caller must write what `lane_after` gives.
    """
    sender = message.from_session_id
    stage = _FIRST_STAGE[status]
    delivery = DeliveryRow(
        seq=message.seq,
        lane=inbox,
        inbox=inbox,
        member_id=member_id,
        sender=sender,
        movable=int(movable),
        repo=repo,
        stage=stage,
        status=status,
        reason=reason,
        created_at=tx.now,
        settled_at=None if stage else tx.now,
    )
    tx.add_delivery(delivery)
    if stage is None:
        tx.wake(topics.traffic(member_id))
        if message.kind in WRITTEN:
            lost = _Loss(sender, message.from_member_id, member_id)
            _send_notice(tx, lost, [message.id], f"{status} ({reason})")
        return
    if count_in_lane:
        tx.set_lane(lane_after(tx.lanes(inbox).get(sender), inbox, message, turn, tx.now))
    tx.wake(inbox, topics.traffic(member_id))
    if stage == "held" or message.for_person:
        tx.wake(topics.overview(member_id))


def lane_after(
    before: LaneRow | None, inbox: str, message: MessageRow, turn: Turn | None, now: float
) -> LaneRow:
    """The lane from a message's sender into an inbox, once a copy waits there."""
    count = before.waiting + 1 if before else 1
    if turn is None and before:
        return before._replace(waiting=count)
    number, trail, circle, ring_turns = turn or _NO_TURN
    return LaneRow(
        waiting=count,
        turn=number,
        turn_at=now,
        last_seq=message.seq,
        trail=trail,
        circle=circle,
        ring_turns=ring_turns,
        inbox=inbox,
        sender=message.from_session_id,
    )


def mark(
    tx: Batch, copies: Sequence[Copy], *, stage: str | None, status: str, reason: str | None = None
) -> None:
    """Give each copy a new status. With no stage it is settled, and leaves its inbox for good."""
    for copy in copies:
        tx.set_status(copy.seq, copy.lane, stage=stage, status=status, reason=reason)
        if copy.stage and not stage:
            tx.leave_lane(copy.lane, copy.sender)
        _announce(tx, copy, stage, status)


def _announce(tx: Batch, copy: Copy, stage: str | None, status: str) -> None:
    tx.wake(topics.traffic(copy.member_id), topics.traffic(copy.from_member_id))
    # The reader that delivered it needs no telling.
    if stage != copy.stage and status != "delivered":
        tx.wake(copy.inbox)
    if copy.for_person or "held" in (stage, copy.stage):
        tx.wake(topics.overview(copy.member_id))
    if copy.kind == "question" and (status in _UNANSWERABLE or copy.status in _UNANSWERABLE):
        tx.wake(topics.questions(copy.sender))


def move(tx: Batch, copy: Copy, *, inbox: str, member_id: str) -> Copy:
    """Put a copy in another inbox. What its last session said of it no longer holds."""
    tx.run(
        "UPDATE deliveries SET inbox = ?, member_id = ? WHERE seq = ? AND lane = ?",
        inbox,
        member_id,
        copy.seq,
        copy.lane,
    )
    moved = copy._replace(inbox=inbox, member_id=member_id)
    if copy.stage == "ready":
        mark(tx, [moved], stage="ready", status="accepted")
    tx.wake(copy.inbox, inbox, topics.traffic(copy.member_id))
    if copy.kind == "question":
        tx.wake(topics.questions(copy.sender))
    return moved


class _Loss(NamedTuple):
    sender: str
    from_member_id: str
    to_member_id: str
    # No member had it yet, as it waited for a repository.
    unclaimed: bool = False


def give_up(tx: Batch, copies: Sequence[Copy], *, status: str, reason: str) -> None:
    """Settle mail that will never be read, and tell each sender in a note that wakes nobody."""
    # Posted mail went to a host that confirms nothing. It was probably read, so it is not lost.
    mark(tx, [copy for copy in copies if copy.status == "posted"], stage=None, status="posted")
    unread = [copy for copy in copies if copy.status != "posted"]
    mark(tx, unread, stage=None, status=status, reason=reason)
    losses: defaultdict[_Loss, list[str]] = defaultdict(list)
    for copy in unread:
        if copy.kind in WRITTEN and copy.sender != BOARD:
            loss = _Loss(
                sender=copy.sender,
                from_member_id=copy.from_member_id,
                to_member_id=copy.member_id,
                unclaimed=repositories.is_inbox(copy.inbox),
            )
            losses[loss].append(copy.message_id)
    for loss, message_ids in losses.items():
        _send_notice(tx, loss, message_ids, f"{status} ({reason})")


def _send_notice(tx: Batch, loss: _Loss, message_ids: list[str], outcome: str) -> None:
    """A notice passes every control, so it may hold no text that a teammate can choose."""
    name = "a repository"
    if not loss.unclaimed:
        name = MEMBERS.only(tx, "WHERE id = ?", loss.to_member_id).name
    shown = ", ".join(message_ids[:_IDS_A_NOTICE])
    if len(message_ids) > _IDS_A_NOTICE:
        shown += f" and {len(message_ids) - _IDS_A_NOTICE} more"
    body = f"Your mail to {name} was not delivered. Status: {outcome}. Messages: {shown}."
    notice = MessageRow(
        seq=tx.next_seq(),
        id=new_id("msg"),
        from_session_id=_RELAY,
        from_member_id=loss.to_member_id,
        from_name=_RELAY,
        address=loss.sender,
        kind="notice",
        wake=0,
        for_person=0,
        reply_to=message_ids[0],
        thread_id=None,
        created_at=tx.now,
        fingerprint=0,
        echo=0,
        summary=None,
        body=body.encode(),
    )
    tx.add_message(notice)
    enqueue(tx, notice, inbox=loss.sender, member_id=loss.from_member_id)
