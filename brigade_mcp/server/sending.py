"""TeamSendMessage, and what TeamAsk shares with it."""

from pydantic import Field

from brigade_mcp.pump import details, sizing
from brigade_mcp.pump.pump import Pump
from brigade_mcp.pump.supervisor import Supervisor
from brigade_mcp.server.arguments import Arguments
from brigade_mcp.server.recipients import describe_reach
from brigade_mcp.server.tool import NOTE_ROOM, Call, Result
from brigade_mcp.wire.durations import parse_duration
from brigade_mcp.wire.errors import InvalidInput, Unauthorized
from brigade_mcp.wire.ids import normal_id
from brigade_mcp.wire.messages import Send

_ABOUT_POST = "Every member can read it. Subscribers get it as a note, which starts no turn."
_ABOUT_PIN = (
    "Each session in its scope gets it as a note, which starts no turn. `brigade pins` shows who "
    "has had it, and `brigade unpin MESSAGE_ID` lifts it."
)


class MessageArguments(Arguments):
    """The arguments of every tool that sends a message."""

    recipient_session_id: str | None = Field(
        None, description="A session_id from TeamListSessions, or a frame's from."
    )
    to: str | None = Field(
        None,
        description="Instead of a session id: @member, an email, @member/REPO, repo:NAME, "
        "a group (@bob,@carol), #channel or @all.",
    )
    body: str = Field(
        description="Plain text, at most 32 KiB. No secrets, whole files or transcripts."
    )
    reply_to: str | None = Field(
        None, description="The message_id that this answers. Alone, it names the recipient."
    )
    reply_all: bool | None = Field(None, description="With reply_to: answer the whole group.")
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
    pin_for: str | None = Field(
        None,
        description="Pin it in #general or repo:NAME for a time such as 2d. Every session there "
        "gets it, later ones too.",
    )


async def prepare(pump: Pump, arguments: MessageArguments, **fields: object) -> Send:
    """Make the request, and see that the relay knows the session that it comes from."""
    session_id = arguments.recipient_session_id
    if session_id and arguments.to and normal_id(session_id) != normal_id(arguments.to):
        raise InvalidInput("Give recipient_session_id or to, not both.")
    if arguments.reply_all and not arguments.reply_to:
        raise InvalidInput("reply_all needs reply_to: the id of a message in the group's thread.")
    # It is made first, so that a bad argument is named even while the relay is down.
    request = pump.outbox.prepare(
        from_session_id=pump.identity.session_id,
        to=session_id or arguments.to or None,
        body=arguments.body,
        summary=arguments.summary or None,
        reply_to=arguments.reply_to or None,
        reply_all=bool(arguments.reply_all),
        **fields,
    )
    try:
        await pump.presence.settle()
    except Unauthorized:
        # A send-only token has no session of its own.
        request.from_session_id = None
    return request


async def send(pump: Pump, request: Send) -> Result:
    """Send a prepared request, give the user a receipt, and return the tool's result."""
    sent = await pump.outbox.send(request)
    pump.attention.note_sent(pump.client, request, sent)
    result: Result = {"message_id": sent.message_id, "status": sent.status}
    if sent.channel:
        result["channel"] = sent.channel
    if sent.pin:
        result["pin"] = details.describe_pin(sent.pin)
        pump.delivery.reminders.note_written_here(sent.message_id)
    if sent.files:
        result["files"] = details.describe_files(sent.files)
    if sent.channel or sent.pin:
        result["note"] = _ABOUT_PIN if sent.pin else _ABOUT_POST
    room = pump.host.limits.result_chars - NOTE_ROOM
    if sent.files:
        room -= sizing.result_size(result["files"])
    return result | describe_reach(sent, room=room)


async def send_message(supervisor: Supervisor, arguments: SendArguments, call: Call) -> Result:
    pin_seconds = parse_duration(arguments.pin_for, name="pin_for") if arguments.pin_for else None
    pump = await supervisor.current()
    request = await prepare(
        pump,
        arguments,
        wake=arguments.wake is not False,
        for_person=bool(arguments.for_person),
        pin_seconds=pin_seconds,
    )
    return await send(pump, request)
