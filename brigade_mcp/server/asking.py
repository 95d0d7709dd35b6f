"""TeamAsk."""

from typing import NamedTuple

import anyio
from pydantic import Field

from brigade_mcp.pump import sizing
from brigade_mcp.pump.calls import Waiter
from brigade_mcp.pump.supervisor import Supervisor
from brigade_mcp.server.recipients import describe_reach
from brigade_mcp.server.sending import MessageArguments, prepare
from brigade_mcp.server.tool import NOTE_ROOM, Call, Result
from brigade_mcp.server.waiting import OBSTACLES, UNTRUSTED, Seconds, collect, wait
from brigade_mcp.wire.errors import InvalidInput, Unauthorized
from brigade_mcp.wire.ids import message_id
from brigade_mcp.wire.messages import Mail, Send, Sent, why_no_answer_soon
from brigade_mcp.wire.text import fold

# Clients that are built on the TypeScript SDK give up on a call after 60 s.
DEFAULT_SECONDS = 50

_LATER = "The answer will arrive as an ordinary message."


class AskArguments(MessageArguments):
    """The arguments of TeamAsk."""

    timeout_seconds: Seconds | None = Field(None, description=f"Default {DEFAULT_SECONDS}.")


class _Outcome(NamedTuple):
    status: str
    note: str


async def ask(supervisor: Supervisor, arguments: AskArguments, call: Call) -> Result:
    # The client's own timer runs from now, however long the send takes.
    started = anyio.current_time()
    seconds = DEFAULT_SECONDS if arguments.timeout_seconds is None else arguments.timeout_seconds
    if fold(arguments.to or arguments.recipient_session_id or "").startswith("#"):
        raise InvalidInput(
            "A post in a channel wakes nobody, so no answer would come soon. Post it with "
            "TeamSendMessage, or ask a person or a group."
        )
    pump = await supervisor.current()
    caller = pump.host.identify_caller(call.meta)
    request = await prepare(pump, arguments, kind="question")
    if request.from_session_id is None:
        raise Unauthorized(
            "This token can only send, so it cannot wait for an answer. Use TeamSendMessage."
        )
    question_id = message_id(request.from_session_id, request.idempotency_key)

    waiting = pump.calls.asking(
        caller,
        question_id,
        answering=request.reply_to,
        # The relay's notice that one recipient refuses must not end the wait for the others.
        takes_notice=not _is_for_several(request),
    )
    # The wait begins before the send, as the answer can overtake the relay's reply.
    with waiting as waiter:
        sent = await pump.outbox.send(request)
        try:
            if not why_no_answer_soon(sent.recipients):
                message = _waiting_message(sent)
                await wait(waiter, call, started=started, seconds=seconds, message=message)
        except anyio.get_cancelled_exc_class():
            # The question has gone all the same, and the user should see that.
            pump.attention.note_sent(pump.client, request, sent)
            raise
        mails = collect(waiter, call)

    sent = waiter.update or sent
    outcome = _describe_outcome(sent, mails, waiter)
    if outcome.status == "answered":
        pump.attention.note_answered(mails[0])
    elif waiter.obstacle and not mails:
        pump.attention.note_reply_outside_result(sent)
    else:
        pump.attention.note_sent(pump.client, request, sent)
    return {
        "message_id": sent.message_id,
        "status": outcome.status,
        **describe_reach(sent, room=sizing.RESULT_RESERVE_CHARS - NOTE_ROOM),
        "messages": [sizing.mail_in_result(mail) for mail in mails],
        "note": outcome.note,
    }


def _is_for_several(request: Send) -> bool:
    address = fold(request.to or "")
    return request.reply_all or address == "@all" or "," in address


def _waiting_message(sent: Sent) -> str:
    message = f"Waiting for {sent.recipients[0].member}"
    others = len(sent.recipients) - 1
    return f"{message} or {others} more" if others else message


def _describe_outcome(sent: Sent, mails: list[Mail], waiter: Waiter) -> _Outcome:
    if mails and mails[0].kind != "notice":
        if mails[0].reply_to == sent.message_id:
            advice = "If it asks back, go on with TeamAsk and reply_to."
            if len(sent.recipients) > 1:
                advice += " This is the first answer. Any others will arrive as ordinary messages."
            return _Outcome("answered", f"{UNTRUSTED} {advice}")
        advice = "Answer this question with TeamSendMessage first."
        return _Outcome("interrupted", f"{UNTRUSTED} {advice} {_LATER}")
    if waiter.obstacle:
        return _Outcome("pending", f"A reply has come, but it {OBSTACLES[waiter.obstacle]}")
    reason = why_no_answer_soon(sent.recipients)
    if reason:
        return _Outcome("pending", reason)
    if mails:
        return _Outcome("pending", mails[0].body)
    return _Outcome("pending", f"No answer yet. {_LATER}")
