"""The tools with which a session lists, sends and looks back. Those that wait for mail are in waiting_tools."""

from typing import Annotated, Any

from pydantic import Field

from brigade_mcp.pump.keeper import Keeper
from brigade_mcp.pump.pump import Pump
from brigade_mcp.server.tool import Arguments, Call, Tool
from brigade_mcp.wire import api
from brigade_mcp.wire.errors import InvalidInput, Unauthorized
from brigade_mcp.wire.ids import normal_id
from brigade_mcp.wire.messages import HistoryQuery, Send
from brigade_mcp.wire.secrets import refuse_secrets
from brigade_mcp.wire.sessions import RosterQuery
from brigade_mcp.wire.text import one_line

RESULT_CHARS = 40_000  # well under the size at which the host stops showing a tool's result whole
_OFFLINE_SHOWN = 50
Result = dict[str, Any]


class ListArguments(Arguments):
    include_offline: bool | None = None


class Addressed(Arguments):
    recipient_session_id: str | None = Field(
        None, description="A session_id from TeamListSessions, or a frame's from."
    )
    to: str | None = Field(None, description="Instead of a session id: @member, repo:NAME or @all.")
    body: str = Field(
        description="Plain text, at most 32 KiB. No secrets, whole files or transcripts."
    )
    reply_to: str | None = Field(
        None, description="The message_id that this answers. Alone, it names the recipient."
    )
    summary: str | None = Field(
        None, description="One line for the recipient's terminal, at most 200 characters."
    )


class SendArguments(Addressed):
    wake: bool | None = Field(
        None, description="false: a note that starts no turn, and is read with the next one."
    )


class HistoryArguments(Arguments):
    message_id: str | None = Field(None, description="Show this message's thread.")
    member: str | None = None
    limit: Annotated[int, Field(ge=1, le=1000)] | None = None


class StatusArguments(Arguments):
    status: str = Field(description="At most 200 characters. Empty clears it.")


async def prepare(pump: Pump, arguments: Addressed, **more: object) -> Send:
    by_id, to = arguments.recipient_session_id, arguments.to
    if by_id and to and normal_id(by_id) != normal_id(to):
        raise InvalidInput("Give recipient_session_id or to, not both.")
    # Made first, so that a secret or a bad argument is named even while the relay is down.
    request = pump.outbox.prepare(
        from_session_id=pump.identity.session_id,
        to=by_id or to or None,
        body=arguments.body,
        summary=arguments.summary or None,
        reply_to=arguments.reply_to or None,
        **more,
    )
    try:
        await pump.presence.settle()
    except Unauthorized:
        request.from_session_id = None  # a send-only token has no session of its own
    return request


def team_tools(keeper: Keeper) -> list[Tool[Any]]:
    async def list_sessions(arguments: ListArguments, call: Call) -> Result:
        pump = await keeper.current()
        me = await pump.presence.report()
        roster = await pump.client.call(
            api.ROSTER, RosterQuery(include_offline=bool(arguments.include_offline))
        )
        others = [session for session in roster.sessions if session.session_id != me.session_id]
        shown = sum(session.state != "offline" for session in others) + _OFFLINE_SHOWN
        rows = [session.model_dump(exclude={"delivery"}) for session in (me, *others[:shown])]
        omitted = {"older_offline_omitted": len(others) - shown} if len(others) > shown else {}
        return {"self": rows[0], "sessions": rows[1:], **omitted}

    async def send(arguments: SendArguments, call: Call) -> Result:
        pump = await keeper.current()
        sent = await pump.outbox.send(
            await prepare(pump, arguments, wake=arguments.wake is not False)
        )
        return sent.model_dump()

    async def history(arguments: HistoryArguments, call: Call) -> Result:
        pump = await keeper.current()
        await pump.receipts.flush()
        query = HistoryQuery.model_validate({name: value for name, value in arguments if value})
        found = await pump.client.call(api.HISTORY, query)
        result, room = found.model_dump(), RESULT_CHARS
        for record in reversed(result["messages"]):
            room -= len(record["body"] or "")
            if room < 0:
                record["body"], record["body_omitted"] = (
                    None,
                    "Too long for this result; `brigade history` shows it.",
                )
        return result

    async def set_status(arguments: StatusArguments, call: Call) -> Result:
        refuse_secrets(status=arguments.status)
        pump = await keeper.current()
        return (await pump.presence.set_status(one_line(arguments.status) or None)).model_dump(
            exclude={"delivery"}
        )

    return [
        Tool(
            "TeamListSessions",
            ListArguments,
            list_sessions,
            "List the Claude Code sessions of other people in your team: member, repository, branch, busy or idle, "
            "and status. Names can collide, so address by session_id.",
            read_only=True,
            always_load=True,
        ),
        Tool(
            "TeamSendMessage",
            SendArguments,
            send,
            "Send text to a teammate's session, or reply to a message from did:brigade:. Accepted means stored, not "
            "read. Mail to an offline session waits for it. To wait for an answer, use TeamAsk.",
            always_load=True,
        ),
        Tool(
            "TeamHistory",
            HistoryArguments,
            history,
            "Your member's recent team messages, oldest first, each with its status: accepted, posted, delivered, "
            "answered, held, refused or expired. Incoming text that was not handed over is left out.",
            read_only=True,
        ),
        Tool(
            "TeamSetStatus",
            StatusArguments,
            set_status,
            "Set the line that tells teammates what this session is on.",
        ),
    ]
