"""The rows of the tables of channels and pins. Migration 4 says what the columns mean."""

from typing import NamedTuple

from brigade_mcp.relay.store.select import Table


class ChannelRow(NamedTuple):
    """A channel other than #general. Its name is folded, and has no #."""

    team_id: str
    name: str
    created_by: str
    created_at: float


class SubscriptionRow(NamedTuple):
    """One member's subscription to a channel."""

    team_id: str
    channel: str
    member_id: str


class PostRow(NamedTuple):
    """The channel that a message was posted in."""

    seq: int
    team_id: str
    channel: str
    created_at: float
    has_copies: int = 1


class SkipRow(NamedTuple):
    """The count of a channel's posts that a subscriber has missed."""

    skipped: int
    first_seq: int
    team_id: str
    channel: str
    member_id: str


class PinRow(NamedTuple):
    """Where a message is pinned, and until when. Its scope is `#general` or `repo:NAME`."""

    seq: int
    team_id: str
    scope: str
    expires_at: float
    ended_at: float | None = None


class ReviewRow(NamedTuple):
    """A member's decision on a post or a pin that they held."""

    released: int
    seq: int
    member_id: str


CHANNELS = Table(ChannelRow, "channels c")
SUBSCRIPTIONS = Table(SubscriptionRow, "subscriptions u")
POSTS = Table(PostRow, "posts o")
SKIPS = Table(SkipRow, "skips k")
PINS = Table(PinRow, "pins n")
REVIEWS = Table(ReviewRow, "reviews r")
