"""The team's use over time. It is counts only, with none of anyone's text."""

from pydantic import Field

from brigade_mcp.wire.api import Endpoint
from brigade_mcp.wire.limits import DAY, HOUR
from brigade_mcp.wire.model import Model

# This is late in the year 2286.
_LATEST_START = 10**10


class TimelineQuery(Model):
    """A request for the number of messages in each of several equal periods."""

    start: int | None = Field(
        None,
        ge=0,
        le=_LATEST_START,
        description="When the first period begins, in Unix time. Default: so that the last is now.",
    )
    period_seconds: int = Field(HOUR, ge=60, le=31 * DAY)
    periods: int = Field(24, ge=1, le=1000)


class Period(Model):
    """What the team sent in one period. A message counts once, however many it reached."""

    start: int
    messages: int = Field(description="Direct messages that are not questions.")
    questions: int
    posts: int = Field(description="Posts in channels, pins included.")


class Timeline(Model):
    """The periods that were asked for, oldest first."""

    periods: list[Period]
    complete_since: float = Field(
        description="Direct mail from before this time may have been deleted, and then is not "
        "counted."
    )


TIMELINE = Endpoint(
    method="GET",
    path="/v1/activity/timeline",
    access="admin",
    request=TimelineQuery,
    reply=Timeline,
    summary="How many messages the team sent, period by period",
)
