"""A post's way to each subscriber of its channel, and who may read it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from brigade_mcp.relay.services import board, channels, deliveries, online, screening, traits
from brigade_mcp.relay.services.board import Reader
from brigade_mcp.relay.services.context import Caller
from brigade_mcp.relay.services.deliveries import BOARD, Copy
from brigade_mcp.relay.services.screening import Screen
from brigade_mcp.relay.store.base import Tx, marks
from brigade_mcp.relay.store.batch import Batch
from brigade_mcp.relay.store.channel_tables import POSTS, SKIPS, PostRow, SkipRow
from brigade_mcp.relay.store.lookup import Lookup
from brigade_mcp.relay.store.select import Select, only_as_filter
from brigade_mcp.relay.store.tables import MEMBERS, MessageRow, SessionRow
from brigade_mcp.relay.store.writes import BulkWrite
from brigade_mcp.wire.limits import Limits
from brigade_mcp.wire.messages import Mail

# This is a condition on a message `m`. It takes a team's id.
IS_POST_OF_TEAM = "EXISTS (SELECT 1 FROM posts o WHERE o.seq = m.seq AND o.team_id = ?)"

RECIPIENTS_SHOWN = 20
_SKIPPED = "newer posts took its place; it is still in the channel's history"

# A pin is a post too, but each session has its own copy, which cannot move. The note of a task's
# assignment meets this condition, and so follows its person as a post does. The note of an
# overlapping edit has no traits, and so stays with the session that made the change.
_MAY_MOVE = only_as_filter(f"d.sender = '{BOARD}' AND d.movable = 1")
_IS_PLAIN_POST = f"{_MAY_MOVE} AND {only_as_filter('m.traits <> 0')}"

_SKIPS = BulkWrite(
    "upsert", "skips", ("skipped", "first_seq"), key=("team_id", "channel", "member_id")
)


class Seat(NamedTuple):
    """An online session that could take a member's posts."""

    id: str
    member_id: str


SEATS = Select(Seat, "sessions s")

CHANNEL_OF: Lookup[int, str | None] = Lookup(
    POSTS, "WHERE seq IN ({seq})", lambda posts: posts[0].channel if posts else None
)
# This is for reads. A batch would not keep it in step with its deferred writes.
UNTOLD_SKIPS: Lookup[str, list[SkipRow]] = Lookup(
    SKIPS,
    "WHERE member_id IN ({member_id}) AND "
    # A count has been told once the post that follows the gap has left the inbox.
    + only_as_filter(
        "EXISTS (SELECT 1 FROM deliveries d WHERE d.seq = k.first_seq AND d.stage IS NOT NULL "
        # Without this, PostgreSQL would look for the lane once for every subscriber's copy.
        "AND d.member_id || '' = k.member_id "
        # Without the lane, SQLite would go through every subscriber's copy.
        "AND d.lane IN "
        "(SELECT lane FROM deliveries WHERE seq = k.first_seq AND member_id = k.member_id))"
    ),
    list,
)


def channels_of(tx: Tx, seqs: Sequence[int]) -> dict[int, str]:
    """The channel of each of these messages that is a post."""
    return {post.seq: post.channel for post in POSTS.among(tx, "WHERE seq IN", seqs)}


def withheld(tx: Tx, screen: Screen, authors: Mapping[int, str]) -> set[int]:
    """Those of these posts and pins whose text and files a member's controls keep out."""
    standings = board.standings(tx, screen, authors)
    return {seq for seq, status in standings.items() if status != "accepted"}


def members_for(tx: Tx, author: Caller, channel: str) -> list[str]:
    """The ids of a channel's subscribers, but for the author of a post."""
    member_ids = tx.texts(
        "SELECT m.id FROM members m WHERE m.team_id = ? AND m.removed_at IS NULL AND m.id <> ? "
        f"AND {channels.IS_SUBSCRIBER}",
        author.team_id,
        author.member_id,
        channel,
        channel,
    )
    return sorted(member_ids)


def give(tx: Batch, limits: Limits, message: MessageRow, member_ids: Sequence[str]) -> None:
    """Give one copy of a post to each of these members who is still in the team."""
    post = POSTS.only(tx, "WHERE seq = ?", message.seq)
    muted_by = screening.muted_by(tx, message.from_member_id)
    inboxes = _inboxes(tx, member_ids)
    readers = [
        Reader(
            inbox=inboxes.get(member.id, member.id),
            member_id=member.id,
            status=board.first_status(member.inbound, has_muted_author=member.id in muted_by),
        )
        for member in MEMBERS.among(tx, "WHERE id IN", member_ids)
        if member.removed_at is None
    ]
    takers = [reader.member_id for reader in readers if reader.status != "refused"]
    if takers:
        _make_room(tx, post, takers, limits)
    board.give(tx, post.seq, readers, movable=True)


def _inboxes(tx: Tx, member_ids: Sequence[str]) -> dict[str, str]:
    """For each member who has one, the session in which they are most likely to see a note."""
    seats = SEATS.all(
        tx,
        f"WHERE s.member_id IN ({marks(member_ids)}) AND s.lease_until > ? "
        f"AND s.lapses_at IS NOT NULL AND {online.CHOOSABLE} AND (s.shows & {traits.POST}) <> 0 "
        # The best comes last. A session that has to ask for its mail is often a script.
        "ORDER BY s.delivery <> 'inbox', s.active_at",
        *member_ids,
        tx.now,
    )
    return {seat.member_id: seat.id for seat in seats}


def _make_room(tx: Batch, post: PostRow, member_ids: list[str], limits: Limits) -> None:
    """Withdraw the posts that the new one pushes over the limit, and count them for each member."""
    unread: defaultdict[str, list[Copy]] = defaultdict(list)
    for copy in _unread_in_channel(tx, post, member_ids):
        unread[copy.member_id].append(copy)
    full = {
        member_id: copies
        for member_id, copies in unread.items()
        if len(copies) >= limits.unread_posts
    }
    if not full:
        return
    rows = SKIPS.among(
        tx,
        "WHERE team_id = ? AND channel = ? AND member_id IN",
        list(full),
        post.team_id,
        post.channel,
    )
    earlier = {row.member_id: row for row in rows}
    dropped = []
    skips = []
    for member_id, copies in full.items():
        excess = len(copies) + 1 - limits.unread_posts
        count = sum(copy.status != "posted" for copy in copies[:excess])
        before = earlier.get(member_id)
        # Once the post that carried a count has been handed over, the count starts again.
        if before and before.first_seq == copies[0].seq and copies[0].status != "posted":
            count += before.skipped
        skip = SkipRow(
            skipped=count,
            first_seq=copies[excess].seq if excess < len(copies) else post.seq,
            team_id=post.team_id,
            channel=post.channel,
            member_id=member_id,
        )
        skips.append(skip)
        dropped += copies[:excess]
    board.withdraw(tx, dropped, reason=_SKIPPED)
    tx.write_rows(_SKIPS, skips)


def _unread_in_channel(tx: Tx, post: PostRow, member_ids: list[str]) -> list[Copy]:
    # Going by inbox keeps the planner on the index of waiting mail, however long the channel is.
    return deliveries.waiting(
        tx,
        f"d.inbox IN (SELECT id FROM sessions WHERE member_id IN ({marks(member_ids)}) "
        f"UNION ALL SELECT id FROM members WHERE id IN ({marks(member_ids)})) "
        f"AND {_IS_PLAIN_POST} AND {only_as_filter('m.address = ?')}",
        *member_ids,
        *member_ids,
        f"#{post.channel}",
    )


def add_skipped(tx: Tx, member_id: str, page: list[Mail]) -> None:
    """Put the count of the posts that a member has missed on the first post of each channel."""
    untold = {skip.channel: skip.skipped for skip in UNTOLD_SKIPS.get(tx, member_id)}
    for mail in page:
        if mail.channel and not mail.pin:
            mail.skipped = untold.pop(mail.channel, 0)


def follow_person(tx: Batch, before: SessionRow, session: SessionRow, *, prompted: bool) -> None:
    """Bring a member's unread posts to the session that they have just turned to.

    A post wakes nobody, so in an idle session it could wait for ever.
    """
    # A session that has to ask for its mail is often a script, whose start says nothing of them.
    has_opened = not before.lease_until and session.delivery != "inbox"
    if not (prompted or has_opened):
        return
    if session.one_shot or not traits.can_show(session.shows, traits.POST):
        return
    elsewhere = deliveries.waiting(
        tx,
        f"{deliveries.IN_MEMBERS_INBOXES} AND {_IS_PLAIN_POST} "
        "AND d.inbox <> ? AND d.status <> 'posted'",
        session.member_id,
        session.member_id,
        session.id,
    )
    for copy in elsewhere:
        if traits.can_show(session.shows, copy.traits):
            deliveries.move(tx, copy, inbox=session.id, member_id=session.member_id)
