"""The `recipients` of a result, of which a broadcast can have more than any result holds."""

from collections import Counter
from collections.abc import Sequence

from brigade_mcp.pump import sizing
from brigade_mcp.server.tool import Result
from brigade_mcp.wire.messages import Recipient, Sent


def describe_recipients(recipients: Sequence[Recipient], *, room: int) -> Result:
    """List them all if they fit in `room`. Otherwise list the worst cases, and count the rest."""
    rows = [recipient.model_dump() for recipient in recipients]
    if sizing.count_fitting(rows, room) == len(rows):
        return {"recipients": rows}
    rows.sort(key=_severity, reverse=True)
    count = sizing.count_fitting(rows, room)
    return {
        "recipients": rows[:count],
        "recipients_omitted": len(rows) - count,
        "recipient_statuses": dict(Counter(recipient.status for recipient in recipients)),
    }


def describe_reach(sent: Sent, *, room: int) -> Result:
    """A send's recipients, and the people whom a broadcast missed, all within `room`."""
    if not sent.not_reached:
        result = describe_recipients(sent.recipients, room=room)
        if sent.recipients_left_out:
            result["recipients_left_out"] = sent.recipients_left_out
        return result
    count = sizing.count_fitting(sent.not_reached, room // 4)
    missed: Result = {"not_reached": sent.not_reached[:count]}
    if count < len(sent.not_reached):
        missed["not_reached_omitted"] = len(sent.not_reached) - count
    return describe_recipients(sent.recipients, room=room - sizing.result_size(missed)) | missed


def _severity(row: Result) -> int:
    if row["status"] in ("refused", "expired"):
        return 2
    if row["status"] == "held" or row["blocked"]:
        return 1
    return 0
