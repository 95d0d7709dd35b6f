"""TeamSendMessage, and what TeamAsk shares with it."""

from pydantic import Field

from brigade_mcp.pump.pump import Pump
from brigade_mcp.pump.supervisor import Supervisor
from brigade_mcp.server.arguments import Arguments
from brigade_mcp.server.recipients import describe_recipients
from brigade_mcp.server.tool import NOTE_ROOM, Call, Result
from brigade_mcp.wire.errors import InvalidInput, Unauthorized
from brigade_mcp.wire.ids import normal_id
from brigade_mcp.wire.messages import Send


class MessageArguments(Arguments):
    """The arguments of every tool that sends a message."""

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


class SendArguments(MessageArguments):
    """The arguments of TeamSendMessage."""

    wake: bool | None = Field(
        None, description="false: a note that starts no turn, and is read with the next one."
    )
    for_person: bool | None = Field(
        None, description="true: notify the human. Their model is not woken and does not see it."
    )


async def prepare(pump: Pump, arguments: MessageArguments, **fields: object) -> Send:
    """Make the request, and see that the relay knows the session that it comes from."""
    session_id = arguments.recipient_session_id
    if session_id and arguments.to and normal_id(session_id) != normal_id(arguments.to):
        raise InvalidInput("Give recipient_session_id or to, not both.")
    # It is made first, so that a bad argument is named even while the relay is down.
    request = pump.outbox.prepare(
        from_session_id=pump.identity.session_id,
        to=session_id or arguments.to or None,
        body=arguments.body,
        summary=arguments.summary or None,
        reply_to=arguments.reply_to or None,
        **fields,
    )
    try:
        await pump.presence.settle()
    except Unauthorized:
        # A send-only token has no session of its own.
        request.from_session_id = None
    return request


async def send_message(supervisor: Supervisor, arguments: SendArguments, call: Call) -> Result:
    pump = await supervisor.current()
    request = await prepare(
        pump,
        arguments,
        wake=arguments.wake is not False,
        for_person=bool(arguments.for_person),
    )
    sent = await pump.outbox.send(request)
    pump.attention.note_sent(pump.client, request, sent)
    return {
        "message_id": sent.message_id,
        "status": sent.status,
        **describe_recipients(sent.recipients, room=pump.host.limits.result_chars - NOTE_ROOM),
    }
