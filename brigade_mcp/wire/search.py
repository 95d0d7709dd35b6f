"""Searching all that the caller may read."""

from pydantic import Field, FiniteFloat

from brigade_mcp.wire.model import Model, Word

# This stands in history for the address of a post that the reader's controls keep out.
HIDDEN_CHANNEL = "(a channel)"


class SearchQuery(Model):
    """A request for one page of matches, newest first."""

    query: Word = Field(description='Words that must all appear, and "phrases in quotes".')
    member: Word | None = Field(None, description="Only messages from or to this member.")
    channel: Word | None = Field(None, description="Only this channel's posts.")
    since: FiniteFloat | None = Field(None, description="Only from this Unix time on.")
    until: FiniteFloat | None = Field(None, description="Only messages sent before this Unix time.")
    limit: int = Field(20, ge=1, le=100)
    cursor: Word | None = Field(None, description="The `next` of the page before.")
    unread_bodies: bool = Field(
        False, description="Also incoming mail that is held, or has not been handed over."
    )
    for_model: bool = Field(False, description="Leave out others' mail that is for the person.")
    own_only: bool = Field(False, description="Only messages that the caller sent.")


class Match(Model):
    """A message that a search found."""

    message_id: str
    thread_id: str
    from_member: str
    to: str
    sent_at: float
    excerpt: str


class Matches(Model):
    """One page of matches, newest first."""

    matches: list[Match]
    next: str | None = Field(None, description="Pass this as `cursor` to get the next page.")
    note: str | None = Field(None, description="Why matches may be missing. Show it to the user.")
