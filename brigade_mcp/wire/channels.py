"""Channels, which every member can read."""

from pydantic import Field

from brigade_mcp.wire.model import Model, Word

GENERAL = "general"


class Channel(Model):
    """A channel, as one member sees it."""

    name: str = Field(description="Without the #.")
    subscribers: int
    subscribed: bool = Field(description="Whether the caller gets its posts as notes.")
    last_post_at: float | None


class ChannelsQuery(Model):
    """A request for one page of the team's channels."""

    after: Word | None = Field(None, description="The `next` of the page before.")


class Channels(Model):
    """One page of channels, by name."""

    channels: list[Channel]
    next: str | None = Field(None, description="Pass this as `after` to get the next page.")
    hidden: int = Field(
        0, description="Channels left out, as the caller holds, refuses or mutes who named them."
    )


class Subscription(Model):
    """A request to join a channel, which makes it if it is new, or to leave it."""

    channel: Word = Field(description="Without the #.")
    subscribed: bool = True
