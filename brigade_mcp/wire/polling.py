"""Long polls: the events of a stream, one a request, for clients behind a proxy that buffers.

The relay keeps nothing between two polls, so each may go to another node.
"""

from pydantic import Field

from brigade_mcp.wire.api import Endpoint
from brigade_mcp.wire.messages import StreamEvent
from brigade_mcp.wire.model import Model, Word
from brigade_mcp.wire.sessions import AsSession

# Many proxies give up on a request that has had no answer for 30 s.
LONGEST_WAIT_SECONDS = 25


class Poll(Model):
    """A request for the next event."""

    cursor: Word | None = Field(
        None, description="From the poll before. With none, the first event comes at once."
    )
    wait_seconds: int = Field(
        LONGEST_WAIT_SECONDS,
        ge=0,
        le=LONGEST_WAIT_SECONDS,
        description="How long to wait for news. The relay waits no longer than a heartbeat.",
    )


class SessionPoll(Poll, AsSession):
    """A request for the next event of a session's stream."""

    known: list[Word] = Field(
        [],
        max_length=100_000,
        fail_fast=True,
        description="The ids of the mail that the client has been given, less those `gone`.",
    )


class Polled(Model):
    """One event, which is empty if the wait ended with no news."""

    event: StreamEvent
    cursor: str = Field(description="Pass this to the next poll.")


POLL = Endpoint(
    method="POST",
    path="/v1/sessions/{session_id}/poll",
    access="member",
    request=SessionPoll,
    reply=Polled,
    summary="The next event of a session's stream",
)
POLL_CHANGES = Endpoint(
    method="POST",
    path="/v1/changes/poll",
    access="member",
    request=Poll,
    reply=Polled,
    summary="The next tick of /v1/changes",
)
