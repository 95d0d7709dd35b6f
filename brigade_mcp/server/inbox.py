"""TeamReadInbox."""

import anyio
from pydantic import Field

from brigade_mcp.pump import sizing
from brigade_mcp.pump.supervisor import Supervisor
from brigade_mcp.server.arguments import Arguments
from brigade_mcp.server.tool import Call, Result
from brigade_mcp.server.waiting import OBSTACLES, UNTRUSTED, Seconds, collect, wait

_FOR_SUBAGENT = (
    "A subagent gets only the answers to its own questions. Other mail goes to the main "
    "conversation."
)


class ReadArguments(Arguments):
    """The arguments of TeamReadInbox."""

    wait_seconds: Seconds | None = Field(
        None, description="How long to wait if there is no mail. Default 0."
    )


async def read_inbox(supervisor: Supervisor, arguments: ReadArguments, call: Call) -> Result:
    started = anyio.current_time()
    pump = await supervisor.current()
    caller = pump.host.identify_caller(call.meta)
    with pump.calls.reading(caller) as waiter:
        if not waiter.done.is_set():
            await pump.fetch()
        seconds = arguments.wait_seconds or 0
        await wait(waiter, call, started=started, seconds=seconds, message="Waiting for team mail")
        mails = collect(waiter, call)

    result: Result = {
        "messages": [sizing.mail_in_result(mail) for mail in mails],
        "more": 0 if caller.is_subagent else len(pump.mailbox),
        "push": pump.pushes_mail() and not caller.is_subagent,
    }
    notes = []
    if mails:
        notes.append(UNTRUSTED)
    if waiter.obstacle:
        notes.append(f"Some mail {OBSTACLES[waiter.obstacle]}")
    if caller.is_subagent:
        notes.append(_FOR_SUBAGENT)
    if notes:
        result["note"] = " ".join(notes)
    return result
