"""Channels: their names, their list, and who subscribes to them."""

import re
import unicodedata
from typing import NamedTuple

from brigade_mcp.relay.services import deliveries, topics
from brigade_mcp.relay.services.context import Caller
from brigade_mcp.relay.services.names import check_length, listed, quoted
from brigade_mcp.relay.services.screening import screen_of
from brigade_mcp.relay.store.base import Tx
from brigade_mcp.relay.store.batch import Batch
from brigade_mcp.relay.store.channel_tables import (
    CHANNELS,
    POSTS,
    SUBSCRIPTIONS,
    ChannelRow,
    SubscriptionRow,
)
from brigade_mcp.wire.channels import GENERAL, Channel, Channels, ChannelsQuery, Subscription
from brigade_mcp.wire.errors import InvalidInput, NotFound, RateLimited
from brigade_mcp.wire.limits import Limits
from brigade_mcp.wire.text import fold

_NAME = re.compile(r"[^\W_][\w.-]*")
_CHANNELS_A_PAGE = 100
_LEFT = "the recipient left the channel before reading it"

# This is a condition on a member `m`. It takes a channel's name twice.
IS_SUBSCRIBER = (
    f"((CAST(? AS TEXT) = '{GENERAL}' AND m.role <> 'bot') OR EXISTS "
    "(SELECT 1 FROM subscriptions u "
    "WHERE u.team_id = m.team_id AND u.channel = ? AND u.member_id = m.id))"
)

# A channel is kept for as long as it has a subscriber or a post.
_IS_UNUSED = (
    "NOT EXISTS (SELECT 1 FROM subscriptions u "
    "WHERE u.team_id = channels.team_id AND u.channel = channels.name) "
    "AND NOT EXISTS (SELECT 1 FROM posts o "
    "WHERE o.team_id = channels.team_id AND o.channel = channels.name)"
)


class _Names(NamedTuple):
    shown: list[str]
    hidden: int


def name_in(address: str) -> str:
    """A channel's name as it is stored, from a name that may have a # and any letter case."""
    return fold(address).removeprefix("#")


def exists(tx: Tx, team_id: str, name: str) -> bool:
    if name == GENERAL:
        return True
    return tx.exists("SELECT 1 FROM channels WHERE team_id = ? AND name = ?", team_id, name)


def channel_named(tx: Tx, caller: Caller, text: str) -> str:
    """The stored name of a channel that exists."""
    name = name_in(text)
    if not exists(tx, caller.team_id, name):
        known = listed(f"#{known}" for known in _names(tx, caller).shown)
        raise NotFound(
            f"No channel is called {quoted('#' + name)}. Channels: {known}. "
            "`brigade channel join NAME` makes a new one."
        )
    return name


def _subscribed_to(tx: Tx, caller: Caller) -> set[str]:
    names = tx.texts(
        "SELECT channel FROM subscriptions WHERE team_id = ? AND member_id = ?",
        caller.team_id,
        caller.member_id,
    )
    return set(names) if caller.role == "bot" else {GENERAL, *names}


def _names(tx: Tx, caller: Caller) -> _Names:
    """A name is its maker's text, so the caller's controls hide it unless they have joined it."""
    screen = screen_of(tx, caller.member_id)
    joined = _subscribed_to(tx, caller)
    rows = CHANNELS.all(tx, "WHERE team_id = ?", caller.team_id)
    shown = [row.name for row in rows if row.name in joined or not screen.hides(row.created_by)]
    return _Names(shown=sorted([GENERAL, *shown]), hidden=len(rows) - len(shown))


def _describe(tx: Tx, team_id: str, name: str, *, subscribed: bool) -> Channel:
    count = tx.number(
        "SELECT count(*) FROM subscriptions WHERE team_id = ? AND channel = ?", team_id, name
    )
    if name == GENERAL:
        count += tx.number(
            "SELECT count(*) FROM members "
            "WHERE team_id = ? AND removed_at IS NULL AND role <> 'bot'",
            team_id,
        )
    last = POSTS.one(
        tx, "WHERE team_id = ? AND channel = ? ORDER BY seq DESC LIMIT 1", team_id, name
    )
    return Channel(
        name=name,
        subscribers=count,
        subscribed=subscribed,
        last_post_at=last.created_at if last else None,
    )


def list_channels(tx: Tx, caller: Caller, query: ChannelsQuery) -> Channels:
    names = _names(tx, caller)
    rest = [name for name in names.shown if name > (query.after or "")]
    page = rest[:_CHANNELS_A_PAGE]
    joined = _subscribed_to(tx, caller)
    return Channels(
        channels=[_describe(tx, caller.team_id, name, subscribed=name in joined) for name in page],
        next=page[-1] if len(rest) > len(page) else None,
        hidden=names.hidden,
    )


def subscribe(tx: Batch, caller: Caller, request: Subscription) -> Channel:
    """Join a channel, making it if it is new, or leave it."""
    if request.subscribed:
        name = _checked_name(request.channel, caller.limits)
        _join(tx, caller, name)
    else:
        name = channel_named(tx, caller, request.channel)
        _leave(tx, caller, name)
    return _describe(tx, caller.team_id, name, subscribed=request.subscribed)


def _checked_name(text: str, limits: Limits) -> str:
    name = name_in(text)
    check_length("channel's name", name, limits.name_chars, "name_chars")
    letters = "".join(part for part in name if not unicodedata.category(part).startswith("M"))
    if not _NAME.fullmatch(letters):
        raise InvalidInput(
            "A channel's name starts with a letter or digit, and goes on with those and . _ -, "
            "as in #release-2."
        )
    return name


def _join(tx: Batch, caller: Caller, name: str) -> None:
    if name in _subscribed_to(tx, caller):
        return
    if not exists(tx, caller.team_id, name):
        _check_room(tx, caller)
        channel = ChannelRow(
            team_id=caller.team_id, name=name, created_by=caller.member_id, created_at=tx.now
        )
        CHANNELS.insert(tx, channel)
    row = SubscriptionRow(team_id=caller.team_id, channel=name, member_id=caller.member_id)
    SUBSCRIPTIONS.insert(tx, row)


def _check_room(tx: Tx, caller: Caller) -> None:
    limit = caller.limits.channels_per_team
    # #general counts, though it has no row.
    count = 1 + tx.number("SELECT count(*) FROM channels WHERE team_id = ?", caller.team_id)
    if count >= limit:
        raise RateLimited(
            f"The team has {limit} channels (channels_per_team). Use one of them: "
            "`brigade channel list` shows them."
        )


def _leave(tx: Batch, caller: Caller, name: str) -> None:
    if name == GENERAL and caller.role != "bot":
        raise InvalidInput(
            "Every person is in #general, so you cannot leave it. "
            "`brigade mute NAME` stops one member's posts."
        )
    for table in ("subscriptions", "skips"):
        tx.run(
            f"DELETE FROM {table} WHERE team_id = ? AND channel = ? AND member_id = ?",
            caller.team_id,
            name,
            caller.member_id,
        )
    unread = deliveries.waiting(
        tx,
        f"{deliveries.IN_MEMBERS_INBOXES} "
        "AND EXISTS (SELECT 1 FROM posts o WHERE o.seq = d.seq AND o.channel = ?)",
        caller.member_id,
        caller.member_id,
        name,
    )
    deliveries.give_up(tx, unread, status="refused", reason=_LEFT)
    forget_unused(tx, caller.team_id)
    tx.wake(topics.traffic(caller.member_id))


def forget_member(tx: Batch, team_id: str, member_id: str) -> None:
    """Take a removed member out of every channel. Their posts stay."""
    for table in ("subscriptions", "skips"):
        tx.run(f"DELETE FROM {table} WHERE team_id = ? AND member_id = ?", team_id, member_id)
    forget_unused(tx, team_id)


def forget_unused(tx: Batch, team_id: str) -> None:
    tx.run(f"DELETE FROM channels WHERE team_id = ? AND {_IS_UNUSED}", team_id)
