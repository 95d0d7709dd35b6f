"""A person's threads, and the messages of one thread or channel."""

from dataclasses import replace
from typing import NamedTuple

from brigade_mcp.relay.services import conversations_text, conversations_unread, history
from brigade_mcp.relay.services.context import Caller
from brigade_mcp.relay.services.conversations_text import preview
from brigade_mcp.relay.services.conversations_unread import IS_DIRECT
from brigade_mcp.relay.services.pages import SIGNALS
from brigade_mcp.relay.services.readers import IS_KNOWN, values_for
from brigade_mcp.relay.store.base import Tx
from brigade_mcp.relay.store.select import Select
from brigade_mcp.wire.conversations import (
    Conversation,
    ConversationQuery,
    ShownMessage,
    Thread,
    Threads,
    ThreadsQuery,
)
from brigade_mcp.wire.errors import InvalidInput
from brigade_mcp.wire.ids import terminal_id
from brigade_mcp.wire.messages import HistoryQuery, Record, why_no_answer_soon

_NO_BOUND = 2**62
_MEMBERS_NAMED = 5

# A page of threads looks this far back, however long the member's history and its threads are.
_MESSAGES_A_STEP = 128
_STEPS = 16


class Threaded(NamedTuple):
    """A message, by its number and its thread."""

    seq: int
    thread_id: str


_THREAD_ID = "coalesce(m.thread_id, m.id)"
SENT = Select(Threaded, "messages m", thread_id=_THREAD_ID)
RECEIVED = Select(Threaded, "deliveries d CROSS JOIN messages m", thread_id=_THREAD_ID)


class Signature(NamedTuple):
    """The name of the session that sent a message."""

    id: str
    from_name: str


SIGNATURES = Select(Signature, "messages m")


def list_threads(tx: Tx, caller: Caller, query: ThreadsQuery) -> Threads:
    latest, next_before = _latest_of_threads(tx, caller, query)
    first = SENT.among(tx, f"WHERE {IS_KNOWN} AND m.id IN", list(latest), *values_for(caller))
    seqs = {*latest.values(), *(message.seq for message in first)}
    records = dict(zip(seqs, conversations_text.records(tx, caller, list(seqs)), strict=True))
    subjects = {message.thread_id: preview(records[message.seq]) for message in first}
    threads = [
        _describe(caller, records[seq], subjects.get(thread_id))
        for thread_id, seq in latest.items()
    ]
    return Threads(threads=threads, next=next_before)


def _latest_of_threads(
    tx: Tx, caller: Caller, query: ThreadsQuery
) -> tuple[dict[str, int], int | None]:
    """The number of each thread's latest message, newest first, and where the next page starts."""
    latest: dict[str, int] = {}
    before = query.before or _NO_BOUND
    for _ in range(_STEPS):
        step = _messages_before(tx, caller, query.only, before)
        for message in step:
            if message.thread_id not in latest and len(latest) == query.limit:
                return latest, before
            latest.setdefault(message.thread_id, message.seq)
            before = message.seq
        if len(step) < _MESSAGES_A_STEP:
            return latest, None
    return latest, before


def _messages_before(tx: Tx, caller: Caller, only: str, before: int) -> list[Threaded]:
    """One step back through the caller's mail. Held and refused mail brings no thread forward."""
    if only == "unread":
        mail = conversations_unread.new_mail(tx, caller)
        found = [Threaded(each.seq, each.thread_id) for each in mail if each.seq < before]
        return found[::-1][:_MESSAGES_A_STEP]
    by_person = ""
    # A notice to one of the caller's sessions is about that session's work.
    to_person = "(m.kind <> 'notice' OR d.inbox IN (?, ?))"
    terminal: tuple[str, ...] = ()
    inboxes = conversations_unread.personal_inboxes(caller)
    if only == "personal":
        by_person = "AND m.from_session_id = ?"
        terminal = (terminal_id(caller.member_id),)
        # The empty string keeps the planner on the member's index, which is in order.
        to_person = "d.inbox || '' IN (?, ?)"
    # A notice is stored as if from the member whom it is about, who did not send it.
    sent = SENT.all(
        tx,
        f"WHERE m.from_member_id = ? AND m.seq < ? AND {IS_DIRECT} AND m.kind <> 'notice' "
        f"{by_person} ORDER BY m.seq DESC LIMIT ?",
        caller.member_id,
        before,
        *terminal,
        _MESSAGES_A_STEP,
    )
    received = RECEIVED.all(
        tx,
        f"WHERE m.seq = d.seq AND d.member_id = ? AND d.seq < ? AND {to_person} AND {IS_DIRECT} "
        "AND d.status <> 'refused' AND coalesce(d.stage, '') <> 'held' ORDER BY d.seq DESC LIMIT ?",
        caller.member_id,
        before,
        *inboxes,
        _MESSAGES_A_STEP,
    )
    return sorted(sent + received, reverse=True)[:_MESSAGES_A_STEP]


def _describe(caller: Caller, latest: Record, subject: str | None) -> Thread:
    names = [latest.from_member, *(recipient.member for recipient in latest.recipients)]
    if "," in latest.to:
        # A recipient is shown only their own copy, but a group's address names the others.
        parts = latest.to.split(",")
        names += [part.removeprefix("@") for part in parts if part.startswith("@")]
    others = [name for name in dict.fromkeys(names) if name != caller.member]
    return Thread(
        thread_id=latest.thread_id,
        members=others[:_MEMBERS_NAMED],
        members_left_out=len(others[_MEMBERS_NAMED:]),
        subject=subject,
        preview=preview(latest),
        message_id=latest.message_id,
        from_member=latest.from_member,
        kind=latest.kind,
        status=latest.status,
        sent_at=latest.sent_at,
    )


def conversation(tx: Tx, caller: Caller, query: ConversationQuery) -> Conversation:
    if (query.message_id is None) == (query.channel is None):
        raise InvalidInput("Give either a message_id or a channel.")
    # A person who is watching is told why mail waits at once, and not after a minute.
    watcher = caller._replace(limits=replace(caller.limits, stuck_seconds=0))
    page = history.history(tx, watcher, HistoryQuery(**query.model_dump(), unread_bodies=True))
    records = [conversations_text.without_held_text(caller, record) for record in page.messages]
    readable = [record.message_id for record in records if record.body is not None]
    names = dict(SIGNATURES.among(tx, "WHERE id IN", readable))
    unread = _unread_ids(tx, caller, records)
    awaited = conversations_unread.awaiting_reading(tx, caller, readable)
    awaited_ids = {copy.message_id for copy in awaited}
    messages = [
        ShownMessage(
            **dict(record),
            from_name=names.get(record.message_id) if record.kind not in SIGNALS else None,
            unread=record.message_id in unread,
            awaits_reading=record.message_id in awaited_ids,
            why_no_answer=_why_no_answer(caller, record),
        )
        for record in records
    ]
    return Conversation(messages=messages, more=page.more)


def _unread_ids(tx: Tx, caller: Caller, records: list[Record]) -> set[str]:
    unread = {message.id for message in conversations_unread.new_mail(tx, caller)}
    in_view = {record.channel for record in records}
    for channel, mark in conversations_unread.channel_marks(tx, caller).items():
        if channel in in_view:
            unread.update(conversations_unread.new_posts(tx, caller, channel, mark))
    return unread


def _why_no_answer(caller: Caller, record: Record) -> str | None:
    """Why the sessions that have had a question cannot answer. Until then, its status says why."""
    if record.kind != "question" or record.from_member != caller.member or not record.recipients:
        return None
    for recipient in record.recipients:
        is_session = (recipient.session_id or "").startswith("ses_")
        if not is_session or recipient.status not in ("posted", "delivered"):
            return None
    return why_no_answer_soon(record.recipients)
