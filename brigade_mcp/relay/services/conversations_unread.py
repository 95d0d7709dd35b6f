"""What a person has not read, and marking it read. No send writes anything for this.

Mail is unread while it waits at the person's terminal, or for their next session, and has no mark.
A post is unread if it was given to them, and is newer than their mark in its channel.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from brigade_mcp.relay.services import (
    browser_mail,
    conversations_text,
    deliveries,
    history,
    inbox,
    topics,
    traits,
)
from brigade_mcp.relay.services.context import Caller
from brigade_mcp.relay.store.base import Tx, marks
from brigade_mcp.relay.store.batch import Batch
from brigade_mcp.relay.store.channel_tables import POSTS
from brigade_mcp.relay.store.select import Select
from brigade_mcp.relay.store.writes import BulkWrite
from brigade_mcp.wire.channels import GENERAL
from brigade_mcp.wire.conversations import MOST_POSTS_COUNTED, Arrival, Reading, Unread
from brigade_mcp.wire.ids import normal_id, terminal_id
from brigade_mcp.wire.messages import Record
from brigade_mcp.wire.model import Empty

_FOR_ANYONE = traits.POST | traits.PIN | traits.TASK_ROOT

# This is a condition on a message `m`: it belongs in a thread, not in a channel or on the board.
IS_DIRECT = f"m.kind IN ('message', 'question', 'notice') AND (m.traits & {_FOR_ANYONE}) = 0"

_NEWEST_SHOWN = 5

_CHANNEL_MARKS = BulkWrite("upsert", "channel_marks", ("seq",), key=("member_id", "channel"))
_MAIL_MARKS = BulkWrite("insert", "mail_marks", ("member_id", "seq"))

# This takes the member's two inboxes.
_WAITS_FOR_PERSON = "d.stage IS NOT NULL AND d.stage = 'ready' AND d.inbox IN (?, ?)"

# A pin has a copy for each session, and so none for someone who has only a browser.
_WAS_GIVEN = (
    "coalesce((SELECT min(CASE WHEN d.status IN ('held', 'refused') THEN 0 ELSE 1 END) "
    "FROM deliveries d WHERE d.member_id = p.id AND d.seq = o.seq), "
    "(SELECT 1 FROM pins n WHERE n.seq = o.seq AND n.ended_at IS NULL "
    "AND p.inbound = 'accept')) = 1"
)


class NewMail(NamedTuple):
    """An unread message of a thread."""

    seq: int
    id: str
    thread_id: str
    inbox: str


NEW_MAIL = Select(
    NewMail,
    "deliveries d JOIN messages m ON m.seq = d.seq",
    id="m.id",
    thread_id="coalesce(m.thread_id, m.id)",
)


class ChannelMark(NamedTuple):
    """The newest post that a member has read in a channel."""

    channel: str
    seq: int


CHANNEL_MARKS = Select(ChannelMark, "channel_marks k")


def personal_inboxes(caller: Caller) -> tuple[str, ...]:
    return inbox.inboxes(caller, terminal_id(caller.member_id))


def new_mail(tx: Tx, caller: Caller) -> list[NewMail]:
    """The unread mail of the caller's threads, oldest first."""
    rows = NEW_MAIL.all(
        tx,
        f"WHERE {_WAITS_FOR_PERSON} AND {IS_DIRECT} AND NOT EXISTS "
        "(SELECT 1 FROM mail_marks k WHERE k.member_id = ? AND k.seq = d.seq)",
        *personal_inboxes(caller),
        caller.member_id,
    )
    # One message can have a copy in both inboxes.
    return sorted({row.seq: row for row in rows}.values())


def channel_marks(tx: Tx, caller: Caller) -> dict[str, int]:
    """The caller's mark in each channel that they have joined. It is 0 until they read there."""
    joined = tx.texts(
        "SELECT channel FROM subscriptions WHERE team_id = ? AND member_id = ? ORDER BY channel",
        caller.team_id,
        caller.member_id,
    )
    stored = dict(CHANNEL_MARKS.all(tx, "WHERE member_id = ?", caller.member_id))
    return {channel: stored.get(channel, 0) for channel in (GENERAL, *joined)}


def new_posts(tx: Tx, caller: Caller, channel: str, mark: int) -> list[str]:
    """The ids of the unread ones among a channel's newest posts."""
    return tx.texts(
        "SELECT m.id FROM (SELECT seq FROM posts WHERE team_id = ? AND channel = ? AND seq > ? "
        "ORDER BY seq DESC LIMIT ?) o CROSS JOIN messages m CROSS JOIN members p "
        f"WHERE m.seq = o.seq AND p.id = ? AND m.from_member_id <> p.id AND {_WAS_GIVEN} "
        "AND NOT EXISTS "
        "(SELECT 1 FROM mutes u WHERE u.muted_id = m.from_member_id AND u.member_id = p.id)",
        caller.team_id,
        channel,
        mark,
        MOST_POSTS_COUNTED,
        caller.member_id,
    )


def unread(tx: Tx, caller: Caller, _: Empty) -> Unread:
    mail = new_mail(tx, caller)
    channels = {
        channel: len(new_posts(tx, caller, channel, mark))
        for channel, mark in channel_marks(tx, caller).items()
    }
    only_theirs = _inboxes_of_no_session(tx, caller)
    newest = [message.seq for message in mail if message.inbox in only_theirs][-_NEWEST_SHOWN:]
    return Unread(
        total=len(mail) + sum(channels.values()),
        threads=Counter(message.thread_id for message in mail),
        channels=channels,
        newest=[_arrival(record) for record in conversations_text.records(tx, caller, newest)],
        token_id=caller.token_id,
    )


def _arrival(record: Record) -> Arrival:
    return Arrival(
        message_id=record.message_id,
        thread_id=record.thread_id,
        from_member=record.from_member,
        kind=record.kind,
        preview=conversations_text.preview(record) or "",
        sent_at=record.sent_at,
    )


def _inboxes_of_no_session(tx: Tx, caller: Caller) -> list[str]:
    """Mail for a member's next session is left for it, unless they have nothing but browsers."""
    inboxes = [terminal_id(caller.member_id)]
    if browser_mail.has_only_browsers(tx, caller.member_id):
        inboxes.append(caller.member_id)
    return inboxes


def awaiting_reading(tx: Tx, caller: Caller, message_ids: Sequence[str]) -> list[deliveries.Copy]:
    """The copies of these messages that only the person will ever read."""
    inboxes = _inboxes_of_no_session(tx, caller)
    return deliveries.COPIES.among(
        tx,
        f"WHERE d.stage IS NOT NULL AND d.stage = 'ready' AND d.inbox IN ({marks(inboxes)}) "
        "AND m.id IN",
        message_ids,
        *inboxes,
    )


def mark_read(tx: Batch, caller: Caller, reading: Reading) -> Empty:
    shown = {normal_id(message_id) for message_id in reading.shown}
    copies = awaiting_reading(tx, caller, list(shown))
    deliveries.mark(tx, copies, stage=None, status="delivered")
    still_waiting = [
        (caller.member_id, message.seq)
        for message in new_mail(tx, caller)
        if reading.everything or message.id in shown
    ]
    _forget_old_marks(tx, caller)
    if still_waiting:
        tx.write_rows(_MAIL_MARKS, still_waiting)
    _mark_channels(tx, caller, list(shown), everything=reading.everything)
    tx.wake(topics.traffic(caller.member_id))
    return Empty()


def _mark_channels(tx: Batch, caller: Caller, shown: list[str], *, everything: bool) -> None:
    before = channel_marks(tx, caller)
    seqs = [envelope.seq for envelope in history.ENVELOPES.among(tx, "WHERE id IN", shown)]
    posts = POSTS.among(tx, "WHERE team_id = ? AND seq IN", seqs, caller.team_id)
    if everything:
        latest = "WHERE team_id = ? AND channel = ? ORDER BY seq DESC LIMIT 1"
        for channel in before:
            posts += POSTS.all(tx, latest, caller.team_id, channel)
    after = {
        post.channel: post.seq
        for post in sorted(posts)
        if post.channel in before and post.seq > before[post.channel]
    }
    if after:
        rows = [(seq, caller.member_id, channel) for channel, seq in after.items()]
        tx.write_rows(_CHANNEL_MARKS, rows)


def _forget_old_marks(tx: Batch, caller: Caller) -> None:
    """A member's marks never outnumber the mail that waited, and the channels that they were in."""
    tx.run(
        "DELETE FROM mail_marks WHERE member_id = ? AND NOT EXISTS (SELECT 1 FROM deliveries d "
        "WHERE d.seq = mail_marks.seq AND d.member_id = ? AND d.stage IS NOT NULL)",
        caller.member_id,
        caller.member_id,
    )
    tx.run(
        "DELETE FROM channel_marks WHERE member_id = ? AND channel <> ? AND channel NOT IN "
        "(SELECT channel FROM subscriptions WHERE team_id = ? AND member_id = ?)",
        caller.member_id,
        GENERAL,
        caller.team_id,
        caller.member_id,
    )
