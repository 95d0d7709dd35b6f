"""TeamHistory."""

from typing import Annotated

from pydantic import Field

from brigade_mcp.pump.supervisor import Supervisor
from brigade_mcp.server.arguments import Arguments
from brigade_mcp.server.fitting import NOTE_ROOM, RESULT_CHARS, describe_recipients, json_size
from brigade_mcp.server.tool import Call, Result
from brigade_mcp.wire import api
from brigade_mcp.wire.messages import HistoryQuery, Record

# One broadcast's recipients must not crowd out every other message.
_RECIPIENTS_ROOM = 3000
_TOO_LONG = "Too long for this result; `brigade history` shows it."


class HistoryArguments(Arguments):
    """The arguments of TeamHistory."""

    message_id: str | None = Field(None, description="Show this message's thread.")
    member: str | None = Field(None, description="Only messages to or from this member.")
    limit: Annotated[int, Field(ge=1, le=1000)] | None = Field(None, description="Default 20.")


def _row(record: Record) -> Result:
    row = record.model_dump(exclude={"recipients"})
    return row | describe_recipients(record.recipients, _RECIPIENTS_ROOM)


async def show_history(supervisor: Supervisor, arguments: HistoryArguments, call: Call) -> Result:
    pump = await supervisor.current()
    await pump.receipts.flush()
    query = HistoryQuery.model_validate({name: value for name, value in arguments if value})
    history = await pump.client.call(api.HISTORY, query)
    room = RESULT_CHARS - NOTE_ROOM
    rows = []
    for record in reversed(history.messages):
        row = _row(record)
        if json_size(row) >= room and record.body:
            row |= {"body": None, "body_omitted": _TOO_LONG}
        room -= json_size(row) + len(",")
        if room < 0:
            break
        rows.append(row)
    omitted = len(history.messages) - len(rows)
    result: Result = {"messages": rows[::-1], "more": history.more or omitted > 0}
    if omitted:
        result["older_omitted"] = omitted
    return result
