"""What was sent and what became of it. A member sees their own mail, every post and every task."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from brigade_mcp.relay.services import (
    authors,
    channels,
    files,
    pages,
    pin_delivery,
    posts,
    readers,
    receipts,
    spreads,
    task_marks,
    traits,
)
from brigade_mcp.relay.services.context import Caller
from brigade_mcp.relay.services.deliveries import IS_WRITTEN
from brigade_mcp.relay.services.directory import ever_named, member_named
from brigade_mcp.relay.services.screening import Screen, screen_of
from brigade_mcp.relay.store.base import Tx, marks
from brigade_mcp.relay.store.select import Select
from brigade_mcp.wire.errors import NotFound
from brigade_mcp.wire.ids import normal_id
from brigade_mcp.wire.messages import History, HistoryQuery, Record
from brigade_mcp.wire.search import HIDDEN_CHANNEL

_PROGRESS = ["refused", "expired", "held", "accepted", "posted", "delivered", "answered"]
_NO_BOUND = 2**62
_FOR_ANYONE = traits.POST | traits.PIN | traits.TASK_ROOT

# A broadcast's receipts can outweigh its text, so a page reads only this many messages at a time.
_MESSAGES_A_STEP = 32


class Envelope(NamedTuple):
    """What a reply needs to know of the message before it."""

    seq: int
    id: str
    kind: str
    thread_id: str | None
    from_session_id: str
    from_member_id: str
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
    from_name: str
    address: str
    body: bytes
    summary: bytes | None
    reply_to: str | None
    kind: str
    for_person: int
    traits: int
    created_at: float


ENTRIES = Select(
    Entry, "messages m JOIN members p ON p.id = m.from_member_id", from_member="p.name"
)


class _Bounds(NamedTuple):
    """Which messages a page may hold. `_IN_BOUNDS` takes these, in this order."""

    before: int
    since: float
    until: float


_IN_BOUNDS = "{seq} < ? AND m.created_at >= ? AND m.created_at < ?"


def readable(tx: Tx, caller: Caller, message_id: str) -> Envelope:
    envelope = ENVELOPES.one(
        tx,
        f"WHERE id = ? AND {readers.IS_KNOWN}",
        normal_id(message_id),
        *readers.values_for(caller),
    )
    if envelope is None:
        raise NotFound(
            "You have sent or received no message with that id, "
            "or it is past the relay's retention."
        )
    return envelope


def ids_of(tx: Tx, caller: Caller, name: str) -> list[str]:
    """The ids of everyone in the caller's team who has had this name."""
    members = ever_named(tx, caller.team_id, name) or [member_named(tx, caller.team_id, name)]
    return [member.id for member in members]


def history(tx: Tx, caller: Caller, query: HistoryQuery) -> History:
    bounds = _Bounds(
        before=readable(tx, caller, query.before).seq if query.before else _NO_BOUND,
        since=query.since or 0.0,
        until=float(_NO_BOUND) if query.until is None else query.until,
    )
    # One more than the limit shows whether there are more.
    count = query.limit + 1
    if query.message_id:
        found = _in_thread(tx, caller, query.message_id, bounds, count)
    elif query.channel:
        found = _in_channel(tx, caller, query.channel, query.member, bounds, count)
    else:
        found = _in_traffic(tx, caller, query.member, bounds, count)
    newest_first = sorted(set(found), reverse=True)
    page = _fitting_records(tx, caller, newest_first[: query.limit], query)
    return History(messages=page[::-1], more=len(newest_first) > len(page))


def _in_thread(tx: Tx, caller: Caller, message_id: str, bounds: _Bounds, count: int) -> list[int]:
    asked = readable(tx, caller, message_id)
    thread_id = asked.thread_id or asked.id
    return tx.numbers(
        f"SELECT seq FROM messages m WHERE (id = ? OR thread_id = ?) AND {readers.IS_KNOWN} "
        f"AND kind <> '{task_marks.OFFER}' AND {_IN_BOUNDS.format(seq='seq')} "
        "ORDER BY seq DESC LIMIT ?",
        thread_id,
        thread_id,
        *readers.values_for(caller),
        *bounds,
        count,
    )


def _in_channel(
    tx: Tx, caller: Caller, channel: str, author: str | None, bounds: _Bounds, count: int
) -> list[int]:
    author_ids = ids_of(tx, caller, author) if author else []
    by_author = f"AND m.from_member_id IN ({marks(author_ids)})" if author else ""
    return tx.numbers(
        "SELECT o.seq FROM posts o CROSS JOIN messages m "
        "WHERE m.seq = o.seq AND o.team_id = ? AND o.channel = ? "
        f"AND {_IN_BOUNDS.format(seq='o.seq')} {by_author} ORDER BY o.seq DESC LIMIT ?",
        caller.team_id,
        channels.channel_named(tx, caller, channel),
        *bounds,
        *author_ids,
        count,
    )


def _in_traffic(tx: Tx, caller: Caller, peer: str | None, bounds: _Bounds, count: int) -> list[int]:
    """Sent and received mail are each read from the end of an index, so cost follows `count`."""
    peer_ids = []
    to_peer = ""
    from_peer = ""
    if peer:
        peer_ids = ids_of(tx, caller, peer)
        to_peer = f"AND {readers.received_by(peer_ids)}"
        from_peer = f"AND m.from_member_id IN ({marks(peer_ids)})"
    values = (caller.member_id, *bounds, *peer_ids, count)
    sent = tx.numbers(
        f"SELECT seq FROM messages m WHERE from_member_id = ? AND {_IN_BOUNDS.format(seq='seq')} "
        f"AND {IS_WRITTEN} {to_peer} ORDER BY seq DESC LIMIT ?",
        *values,
    )
    received = tx.numbers(
        "SELECT DISTINCT d.seq FROM deliveries d CROSS JOIN messages m "
        f"WHERE m.seq = d.seq AND d.member_id = ? AND {_IN_BOUNDS.format(seq='d.seq')} "
        f"AND {IS_WRITTEN} {from_peer} ORDER BY d.seq DESC LIMIT ?",
        *values,
    )
    return sent + received


def _fitting_records(tx: Tx, caller: Caller, seqs: list[int], query: HistoryQuery) -> list[Record]:
    """The records of the first of these messages that fit in one page. One always does."""
    screen = screen_of(tx, caller.member_id)
    page: list[Record] = []
    total = 0
    for start in range(0, len(seqs), _MESSAGES_A_STEP):
        step = seqs[start : start + _MESSAGES_A_STEP]
        for record in records(
            tx, caller, screen, step, query.unread_bodies, few_recipients=query.few_recipients
        ):
            total += len(record.model_dump_json().encode())
            if page and total > caller.limits.page_bytes:
                return page
            page.append(record)
    return page


def records(
    tx: Tx,
    caller: Caller,
    screen: Screen,
    seqs: list[int],
    unread_bodies: bool,
    *,
    few_recipients: bool = False,
) -> Iterator[Record]:
    entries = {entry.seq: entry for entry in ENTRIES.among(tx, "WHERE m.seq IN", seqs)}
    senders = {seq: entry.from_member_id for seq, entry in entries.items()}
    with_text = readers.with_text(tx, screen, senders, unread_bodies=unread_bodies)
    channel_of = posts.channels_of(tx, seqs)
    files_of = files.of_messages(tx, list(with_text))
    # Only its sender knows whom else a message went to.
    own = [seq for seq in seqs if senders[seq] == caller.member_id]
    others = [seq for seq in seqs if senders[seq] != caller.member_id]
    own_posts = {seq for seq in own if entries[seq].traits & _FOR_ANYONE}
    # A broadcast's copies are read only when its turn comes, as a few of them may fill the page.
    own_broadcasts = {seq for seq in own if normal_id(entries[seq].address) == "@all"}
    own_mail = [seq for seq in own if seq not in own_posts | own_broadcasts]
    copies_of = receipts.of_messages(tx, own_mail)
    copies_of |= receipts.of_messages(tx, others, caller.member_id)
    owed = spreads.copies_owed(tx, caller.member_id) if own else {}
    for seq in seqs:
        entry = entries[seq]
        if seq in own_posts or (few_recipients and seq in own_broadcasts):
            # A post can have hundreds of copies, so the database counts them.
            copies = receipts.first_of(tx, seq, posts.RECIPIENTS_SHOWN)
            statuses = receipts.count_by_status(tx, seq)
        else:
            copies = copies_of[seq] if seq in copies_of else receipts.of_messages(tx, [seq])[seq]
            statuses = Counter(copy.status for copy in copies)
        if seq in owed:
            statuses["accepted"] += owed[seq]
        record = _without_text(entry, _status(entry, set(statuses)))
        if entry.traits & _FOR_ANYONE:
            copies = copies[: posts.RECIPIENTS_SHOWN]
        record.recipients_left_out = statuses.total() - len(copies)
        record.recipients = [
            receipts.as_recipient(tx, copy, screen, caller.limits) for copy in copies
        ]
        if entry.kind in pages.SIGNALS:
            record.body = entry.kind
        elif seq in with_text:
            record.body = entry.body.decode()
            record.summary = entry.summary.decode() if entry.summary else None
            record.author = authors.of_message(entry.from_name, entry.traits)
            record.channel = channel_of.get(seq)
            record.files = files_of.get(seq, [])
            if entry.traits & traits.PIN:
                record.pin = pin_delivery.mark_of(tx, seq)
            if entry.traits & traits.OF_A_TASK:
                record.task = task_marks.mark_of(tx, seq)
        # A channel's name, and what follows a slash, are a teammate's text too.
        elif seq in channel_of:
            record.to = HIDDEN_CHANNEL
        elif "/" in entry.address:
            record.to = f"@{caller.member}"
        yield record


def _status(entry: Entry, statuses: set[str]) -> str:
    if entry.traits & _FOR_ANYONE:
        # It is there to be read, whoever has missed it and even if nobody has a copy.
        return min(statuses - {"refused", "expired"}, key=_PROGRESS.index, default="accepted")
    return min(statuses, key=_PROGRESS.index, default="expired")


def _without_text(entry: Entry, status: str) -> Record:
    return Record(
        message_id=entry.id,
        thread_id=entry.thread_id or entry.id,
        from_session_id=entry.from_session_id,
        from_member=entry.from_member,
        to=entry.address,
        body=None,
        summary=None,
        reply_to=entry.reply_to,
        kind=entry.kind,
        for_person=bool(entry.for_person),
        sent_at=entry.created_at,
        status=status,
        recipients=[],
    )
