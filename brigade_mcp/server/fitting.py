"""Cuts the lists in a tool's result to the room that the host gives it.

A host shows a result that is too long as a preview, or as an error. So each list is cut here, by
what is really written, and its result counts what was left out.
"""

from collections import Counter
from collections.abc import Iterable, Sequence

from brigade_mcp.server.tool import Result
from brigade_mcp.wire.messages import Recipient
from brigade_mcp.wire.text import safe_json

RESULT_CHARS = 40_000
# This is kept free in a result for the counts and notes that say what it leaves out.
NOTE_ROOM = 500


def json_size(value: object) -> int:
    return len(safe_json(value).encode("utf-16-le")) // 2


def take_fitting(rows: Iterable[Result], room: int) -> list[Result]:
    """The first rows that fit in `room` as items of a JSON array."""
    taken = []
    for row in rows:
        room -= json_size(row) + len(",")
        if room < 0:
            break
        taken.append(row)
    return taken


def describe_recipients(recipients: Sequence[Recipient], room: int) -> Result:
    """A result's `recipients`. Where some do not fit, those with a problem come first."""
    rows = take_fitting((each.model_dump() for each in recipients), room)
    if len(rows) == len(recipients):
        return {"recipients": rows}
    worst_first = sorted(recipients, key=_severity, reverse=True)
    rows = take_fitting((each.model_dump() for each in worst_first), room)
    return {
        "recipients": rows,
        "recipients_omitted": len(recipients) - len(rows),
        "recipient_statuses": dict(Counter(each.status for each in recipients)),
    }


def _severity(recipient: Recipient) -> int:
    if recipient.status in ("refused", "expired"):
        return 2
    if recipient.status == "held" or recipient.blocked:
        return 1
    return 0
