"""What was sent and what became of it. A member sees only what they sent or were sent."""

from collections.abc import Sequence
from typing import NamedTuple

from brigade_mcp.relay.services import pages, receipts
from brigade_mcp.relay.services.context import Caller
from brigade_mcp.relay.services.deliveries import IS_WRITTEN
from brigade_mcp.relay.services.directory import ever_named, member_named
from brigade_mcp.relay.services.receipts import Receipt
from brigade_mcp.relay.services.screening import Screen, screen_of
from brigade_mcp.relay.store.base import Tx, marks
from brigade_mcp.relay.store.select import Select
from brigade_mcp.wire.errors import NotFound
from brigade_mcp.wire.ids import normal_id
from brigade_mcp.wire.messages import History, HistoryQuery, Record

_PROGRESS = ["refused", "expired", "held", "accepted", "posted", "delivered", "answered"]
_HANDED_OVER = {"posted", "delivered", "answered"}
_NO_BOUND = 2**62

# A broadcast's receipts can outweigh its text, so a page reads only this many messages at a time.
_MESSAGES_A_STEP = 32


class Envelope(NamedTuple):
    """What a reply needs to know of the message before it."""

    seq: int
    id: str
    kind: str
    thread_id: str | None
    from_session_id: str
    address: str
    traits: int


ENVELOPES = Select(Envelope, "messages m")


class Entry(NamedTuple):
    """A message as history shows it."""

    seq: int
    id: str
    thread_id: str | None
    from_session_id: str
    from_member_id: str
    from_member: str
    address: str
    body: bytes
    summary: bytes | None
    reply_to: str | None
    kind: str
    for_person: int
    created_at: float


ENTRIES = Select(
    Entry, "messages m JOIN members p ON p.id = m.from_member_id", from_member="p.name"
)


def _received_by(member_ids: Sequence[str]) -> str:
    return (
        "EXISTS (SELECT 1 FROM deliveries d "
        f"WHERE d.seq = m.seq AND d.member_id IN ({marks(member_ids)}))"
    )


def readable(tx: Tx, caller: Caller, message_id: str) -> Envelope:
    me = caller.member_id
    envelope = ENVELOPES.one(
        tx,
        f"WHERE id = ? AND (from_member_id = ? OR {_received_by([me])})",
        normal_id(message_id),
        me,
        me,
    )
    if envelope is None:
        raise NotFound(
            "You have sent or received no message with that id, "
            "or it is past the relay's retention."
        )
    return envelope


def history(tx: Tx, caller: Caller, query: HistoryQuery) -> History:
    before = readable(tx, caller, query.before).seq if query.before else _NO_BOUND
    # One more than the limit shows whether there are more.
    count = query.limit + 1
    if query.message_id:
        found = _in_thread(tx, caller, query.message_id, before=before, count=count)
    else:
        found = _in_traffic(tx, caller, query.member, before=before, count=count)
    newest_first = sorted(set(found), reverse=True)
    records = _fitting_records(tx, caller, newest_first[: query.limit], query.unread_bodies)
    return History(messages=records[::-1], more=len(newest_first) > len(records))


def _in_thread(tx: Tx, caller: Caller, message_id: str, *, before: int, count: int) -> list[int]:
    asked = readable(tx, caller, message_id)
    thread_id = asked.thread_id or asked.id
    me = caller.member_id
    return tx.numbers(
        "SELECT seq FROM messages m WHERE (id = ? OR thread_id = ?) "
        f"AND (from_member_id = ? OR {_received_by([me])}) AND seq < ? ORDER BY seq DESC LIMIT ?",
        thread_id,
        thread_id,
        me,
        me,
        before,
        count,
    )


def _in_traffic(tx: Tx, caller: Caller, peer: str | None, *, before: int, count: int) -> list[int]:
    """Sent and received mail are each read from the end of an index, so cost follows `count`."""
    peer_ids = []
    to_peer = ""
    from_peer = ""
    if peer:
        members = ever_named(tx, caller.team_id, peer) or [member_named(tx, caller.team_id, peer)]
        peer_ids = [member.id for member in members]
        to_peer = f"AND {_received_by(peer_ids)}"
        from_peer = f"AND m.from_member_id IN ({marks(peer_ids)})"
    values = (caller.member_id, before, *peer_ids, count)
    sent = tx.numbers(
        f"SELECT seq FROM messages m WHERE from_member_id = ? AND seq < ? AND {IS_WRITTEN} "
        f"{to_peer} ORDER BY seq DESC LIMIT ?",
        *values,
    )
    received = tx.numbers(
        "SELECT DISTINCT d.seq FROM deliveries d CROSS JOIN messages m "
        f"WHERE m.seq = d.seq AND d.member_id = ? AND d.seq < ? AND {IS_WRITTEN} "
        f"{from_peer} ORDER BY d.seq DESC LIMIT ?",
        *values,
    )
    return sent + received


def _fitting_records(tx: Tx, caller: Caller, seqs: list[int], unread_bodies: bool) -> list[Record]:
    """The records of the first of these messages that fit in one page. One always does."""
    screen = screen_of(tx, caller.member_id)
    records: list[Record] = []
    total = 0
    for start in range(0, len(seqs), _MESSAGES_A_STEP):
        step = seqs[start : start + _MESSAGES_A_STEP]
        entries = {entry.seq: entry for entry in ENTRIES.among(tx, "WHERE m.seq IN", step)}
        for seq, copies in receipts.of_messages(tx, step).items():
            record = _record(tx, caller, screen, entries[seq], copies, unread_bodies)
            total += len(record.model_dump_json().encode())
            if records and total > caller.limits.page_bytes:
                return records
            records.append(record)
    return records


def _record(
    tx: Tx, caller: Caller, screen: Screen, entry: Entry, copies: list[Receipt], unread_bodies: bool
) -> Record:
    is_own = entry.from_member_id == caller.member_id
    if not is_own:
        copies = [copy for copy in copies if copy.member_id == caller.member_id]
    statuses = {copy.status for copy in copies}
    body = None
    summary = None
    if entry.kind in pages.SIGNALS:
        body = entry.kind
    elif is_own or _recipient_may_read(statuses, unread_bodies):
        body = entry.body.decode()
        summary = entry.summary.decode() if entry.summary else None
    return Record(
        message_id=entry.id,
        thread_id=entry.thread_id or entry.id,
        from_session_id=entry.from_session_id,
        from_member=entry.from_member,
        to=entry.address,
        body=body,
        summary=summary,
        reply_to=entry.reply_to,
        kind=entry.kind,
        for_person=bool(entry.for_person),
        sent_at=entry.created_at,
        status=min(statuses, key=_PROGRESS.index, default="expired"),
        recipients=[receipts.as_recipient(tx, copy, screen, caller.limits) for copy in copies],
    )


def _recipient_may_read(statuses: set[str], unread_bodies: bool) -> bool:
    """History must not be a way round a control, nor a second way in for mail still to come."""
    if statuses & _HANDED_OVER:
        return True
    return unread_bodies and statuses != {"refused"}
