"""What posts, pins and the notices of a pin's end share: they are notes for many readers.

Their copies are ordinary deliveries, but are written in bulk and counted in no lane. So they never
fill a backlog, and take no part in the loop guard.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from brigade_mcp.relay.services import topics
from brigade_mcp.relay.services.deliveries import BOARD, Copy
from brigade_mcp.relay.services.screening import Screen
from brigade_mcp.relay.store.base import Tx, Values, marks
from brigade_mcp.relay.store.batch import Batch
from brigade_mcp.relay.store.channel_tables import REVIEWS, ReviewRow
from brigade_mcp.relay.store.tables import DeliveryRow
from brigade_mcp.relay.store.writes import BulkWrite
from brigade_mcp.wire import reasons

_STAGES = {"accepted": "ready", "held": "held", "refused": None}
_REASONS = {"accepted": None, "held": reasons.HELD, "refused": reasons.REFUSED}

_KEY = ("seq", "lane")
_COPY_COLUMNS = tuple(name for name in DeliveryRow._fields if name not in _KEY)
_COPIES = BulkWrite("upsert", "deliveries", _COPY_COLUMNS, key=_KEY)
_SETTLEMENTS = BulkWrite(
    "update", "deliveries", ("stage", "status", "reason", "settled_at"), key=_KEY
)
_REVIEWS = BulkWrite("upsert", "reviews", ("released",), key=("seq", "member_id"))


class Reader(NamedTuple):
    """Where one copy goes, and with which status: accepted, held or refused."""

    inbox: str
    member_id: str
    status: str = "accepted"


def first_status(inbound: str, *, has_muted_author: bool) -> str:
    if has_muted_author or inbound == "refuse":
        return "refused"
    return "held" if inbound == "hold" else "accepted"


def give(tx: Batch, seq: int, readers: Sequence[Reader], *, movable: bool = False) -> None:
    """Put a copy in each inbox. It takes the place of any that was put there before."""
    rows = []
    for inbox, member_id, status in readers:
        stage = _STAGES[status]
        copy = DeliveryRow(
            seq=seq,
            lane=inbox,
            inbox=inbox,
            member_id=member_id,
            sender=BOARD,
            movable=int(movable),
            repo=None,
            stage=stage,
            status=status,
            reason=_REASONS[status],
            created_at=tx.now,
            settled_at=None if stage else tx.now,
        )
        # A bulk write takes the key last.
        rows.append(copy[len(_KEY) :] + copy[: len(_KEY)])
        tx.wake(topics.traffic(member_id))
        if stage == "ready":
            tx.wake(inbox)
        elif stage == "held":
            tx.wake(topics.overview(member_id))
    if rows:
        tx.write_rows(_COPIES, rows)


def withdraw(tx: Batch, copies: Sequence[Copy], *, reason: str) -> None:
    """Take waiting copies out of their inboxes. Nobody is sent a notice."""
    rows: list[Values] = []
    for copy in copies:
        # Posted mail went to a host that confirms nothing. It was probably read.
        if copy.status == "posted":
            rows.append((None, "posted", None, tx.now, copy.seq, copy.lane))
        else:
            rows.append((None, "expired", reason, tx.now, copy.seq, copy.lane))
        tx.wake(copy.inbox, topics.traffic(copy.member_id), topics.traffic(copy.from_member_id))
        if copy.stage == "held":
            tx.wake(topics.overview(copy.member_id))
    if rows:
        tx.write_rows(_SETTLEMENTS, rows)


def record_review(tx: Batch, copies: Sequence[Copy], *, released: bool) -> None:
    """Remember a decision on held mail, which also holds for the member's later sessions."""
    rows = {
        ReviewRow(released=int(released), seq=copy.seq, member_id=copy.member_id)
        for copy in copies
        if copy.sender == BOARD
    }
    if rows:
        tx.write_rows(_REVIEWS, list(rows))


def standings(tx: Tx, screen: Screen, authors: Mapping[int, str]) -> dict[int, str]:
    """What a member's controls make of each post or pin now: accepted, held or refused.

    `authors` has each message's number, and the id of the member who wrote it.
    """
    seqs = list(authors)
    if not seqs:
        return {}
    reviews = REVIEWS.among(tx, "WHERE member_id = ? AND seq IN", seqs, screen.member_id)
    released = {review.seq: review.released for review in reviews}
    # Going back to `accept` leaves held mail held.
    still_held = tx.numbers(
        f"SELECT seq FROM deliveries WHERE member_id = ? AND seq IN ({marks(seqs)}) "
        "AND stage = 'held'",
        screen.member_id,
        *seqs,
    )
    found = {}
    for seq, author_id in authors.items():
        status = first_status(screen.inbound, has_muted_author=author_id in screen.muted)
        if author_id == screen.member_id:
            found[seq] = "accepted"
        elif status == "refused" or released.get(seq) == 0:
            found[seq] = "refused"
        elif seq in still_held:
            found[seq] = "held"
        else:
            found[seq] = "accepted" if seq in released else status
    return found
