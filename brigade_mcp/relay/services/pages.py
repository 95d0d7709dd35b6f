"""Reading mail a page at a time, so that no reply or event grows with an inbox."""

from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

from brigade_mcp.relay.services import authors, details, posts
from brigade_mcp.relay.store.base import Tx
from brigade_mcp.relay.store.select import Select
from brigade_mcp.wire.errors import InvalidInput
from brigade_mcp.wire.messages import Inbox, Mail

# Pings and pongs pass a hold and a refusal, so no reader gets any text that their sender chose.
SIGNALS = ("ping", "pong")

_MESSAGES_A_PAGE = 1000


class StoredMail(NamedTuple):
    """A copy of a message, with its text."""

    seq: int
    id: str
    from_session_id: str
    from_member: str
    from_role: str
    from_name: str
    body: bytes
    summary: bytes | None
    reply_to: str | None
    kind: str
    wake: int
    for_person: int
    status: str
    created_at: float
    traits: int
    member_id: str
    inbox: str


MAIL = Select(
    StoredMail,
    "messages m JOIN deliveries d ON d.seq = m.seq JOIN members p ON p.id = m.from_member_id",
    from_member="p.name",
    from_role="p.role",
    status="d.status",
    member_id="d.member_id",
    inbox="d.inbox",
)


class Size(NamedTuple):
    """The bytes of a message's text, which both databases know without loading it."""

    seq: int
    text_bytes: int


TEXT_BYTES = "length(m.body) + coalesce(length(m.summary), 0)"
SIZES = Select(Size, "messages m", text_bytes=TEXT_BYTES)


def as_mail(tx: Tx, stored: StoredMail) -> Mail:
    if stored.kind in SIGNALS:
        stored = stored._replace(
            body=stored.kind.encode(), summary=None, from_name=stored.from_session_id
        )
    mail = Mail(
        message_id=stored.id,
        from_session_id=stored.from_session_id,
        from_member=stored.from_member,
        from_name=stored.from_name,
        # A notice is stored under the member whom it is about.
        from_bot=stored.from_role == "bot" and stored.kind != "notice",
        body=stored.body.decode(),
        summary=stored.summary.decode() if stored.summary else None,
        reply_to=stored.reply_to,
        kind=stored.kind,
        wake=bool(stored.wake),
        for_person=bool(stored.for_person),
        status=stored.status,
        sent_at=stored.created_at,
    )
    if stored.traits:
        mail.author = authors.of_message(stored.from_name, stored.traits)
        details.add_to_mail(tx, mail, stored.seq, stored.traits)
    return mail


def load(tx: Tx, seqs: Sequence[int], condition: str, *values: object) -> list[Mail]:
    """These messages, oldest first. `condition` picks the reader's copies of them."""
    # The zero keeps the planner on the reader's waiting mail, and off a broadcast's many copies.
    clauses = f"WHERE d.stage IS NOT NULL AND {condition} AND d.seq + 0 IN"
    return as_page(tx, MAIL.among(tx, clauses, seqs, *values))


def as_page(tx: Tx, rows: Sequence[StoredMail]) -> list[Mail]:
    """One member's copies as messages, oldest first."""
    # A member who holds a broadcast has a copy for each of their sessions.
    by_seq = {row.seq: row for row in rows}
    mail = [as_mail(tx, by_seq[seq]) for seq in sorted(by_seq)]
    if any(message.channel for message in mail):
        posts.add_skipped(tx, rows[0].member_id, mail)
    return mail


def worth_loading(tx: Tx, seqs: Sequence[int], max_bytes: int) -> Sequence[int]:
    """The first of these messages whose text alone fits. One always does."""
    if len(seqs) <= 1:
        return seqs
    sizes = {size.seq: size.text_bytes for size in SIZES.among(tx, "WHERE seq IN", seqs)}
    return seqs[: how_many_fit((sizes[seq] for seq in seqs), max_bytes)]


def fitting(mail: list[Mail], max_bytes: int) -> list[Mail]:
    """The first of these messages that fit as JSON, with their escapes. One always does."""
    if len(mail) <= 1:
        return mail
    sizes = (len(message.model_dump_json().encode()) for message in mail)
    return mail[: how_many_fit(sizes, max_bytes)]


def how_many_fit(sizes: Iterable[int], max_bytes: int) -> int:
    """The first always does."""
    count = 0
    for total in accumulate(sizes):
        if count and total > max_bytes:
            break
        count += 1
    return count


def page(tx: Tx, after: str | None, max_bytes: int, condition: str, *values: object) -> Inbox:
    """The page of the waiting copies that meet the condition, starting after a page's `next`."""
    seqs = tx.numbers(
        "SELECT DISTINCT d.seq FROM deliveries d JOIN messages m ON m.seq = d.seq "
        f"WHERE d.stage IS NOT NULL AND {condition} AND d.seq > ? ORDER BY d.seq",
        *values,
        _position(after),
    )
    candidates = worth_loading(tx, seqs[:_MESSAGES_A_PAGE], max_bytes)
    messages = fitting(load(tx, candidates, condition, *values), max_bytes)
    left = len(seqs) - len(messages)
    return Inbox(messages=messages, left=left, next=str(seqs[len(messages) - 1]) if left else None)


def _position(after: str | None) -> int:
    if after is None:
        return 0
    if not (after.isascii() and after.isdigit() and len(after) <= 18):
        raise InvalidInput("`after` must be the `next` of the page before.")
    return int(after)
