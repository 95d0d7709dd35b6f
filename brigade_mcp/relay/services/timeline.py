"""How many messages a team has sent, period by period."""

from typing import NamedTuple

from brigade_mcp.relay.services import traits
from brigade_mcp.relay.services.context import Caller
from brigade_mcp.relay.services.deliveries import IS_WRITTEN
from brigade_mcp.relay.store.base import Tx
from brigade_mcp.wire.activity import Period, Timeline, TimelineQuery

# The two databases turn a fraction into an integer differently, but divide integers alike.
_PERIOD = "CAST(round((m.created_at - ?) * 1000) AS BIGINT) / ?"
_IS_POST = f"m.traits & {traits.POST | traits.PIN} <> 0"

_COUNTS = (
    f"SELECT {_PERIOD}, count(*), "
    f"count(*) FILTER (WHERE m.kind = 'question' AND NOT {_IS_POST}), "
    f"count(*) FILTER (WHERE {_IS_POST}) "
    f"FROM messages m WHERE m.created_at >= ? AND m.created_at < ? AND {IS_WRITTEN} "
    # Joining to nothing keeps SQLite from going through the table once for each sender.
    "AND m.from_member_id || '' IN (SELECT id FROM members WHERE team_id = ?) GROUP BY 1"
)


class Counts(NamedTuple):
    """One period's messages, and how many of them are of each special kind."""

    total: int = 0
    questions: int = 0
    posts: int = 0


def timeline(tx: Tx, caller: Caller, query: TimelineQuery) -> Timeline:
    length = query.period_seconds
    start = query.start
    if start is None:
        start = (int(tx.now) // length + 1 - query.periods) * length
    end = start + query.periods * length
    rows = tx.all(_COUNTS, start, length * 1000, start, end, caller.team_id)
    found = {number: Counts(*counts) for number, *counts in rows}
    return Timeline(
        periods=[
            _period(start + number * length, found.get(number, Counts()))
            for number in range(query.periods)
        ],
        complete_since=tx.now - caller.limits.retention_seconds,
    )


def _period(start: int, counts: Counts) -> Period:
    return Period(
        start=start,
        messages=counts.total - counts.questions - counts.posts,
        questions=counts.questions,
        posts=counts.posts,
    )
