"""Sending a question or a ping, and waiting for what comes of it."""

from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass

import anyio
from anyio.abc import TaskGroup

from brigade_mcp.client.message import Pong
from brigade_mcp.client.outbox import Outbox
from brigade_mcp.client.receipts import Receipts
from brigade_mcp.client.receiver import Receiver
from brigade_mcp.client.relay import RelayClient
from brigade_mcp.wire.errors import Unavailable
from brigade_mcp.wire.ids import message_id
from brigade_mcp.wire.messages import Mail, Send, Sent, why_no_answer_soon


@dataclass(frozen=True)
class Outcome:
    """What came of a question: its reply, or else a sentence that says why there is none."""

    sent: Sent
    reply: Mail | None = None
    why_not: str = ""
    seconds: float = 0.0


@contextmanager
def _ungrouped() -> Iterator[None]:
    try:
        yield
    except BaseExceptionGroup as group:
        if len(group.exceptions) > 1:
            raise
        error = group.exceptions[0]
    else:
        return
    context = error.__context__
    try:
        raise error
    finally:
        # Python would otherwise print the group too, and so the same traceback twice.
        error.__context__ = context


@asynccontextmanager
async def background_tasks() -> AsyncIterator[TaskGroup]:
    """Tasks that end with the block. Its error comes out as it is, and not in a group."""
    with _ungrouped():
        async with anyio.create_task_group() as tasks:
            yield tasks
            tasks.cancel_scope.cancel()


@asynccontextmanager
async def at_terminal(
    client: RelayClient, receipts: Receipts, *, attended: bool
) -> AsyncIterator[Receiver]:
    """Follow the terminal's inbox, which any number of waiting questions can share."""
    receiver = Receiver(client, receipts, attended=attended)
    async with background_tasks() as tasks:
        tasks.start_soon(receiver.run)
        # The stream opens before anything is sent, so that the recipient sees the asker online.
        await receiver.wait_for(lambda: receiver.is_connected)
        yield receiver


async def exchange(outbox: Outbox, receiver: Receiver, request: Send, *, timeout: float) -> Outcome:
    """Send, and wait for as long as a reply can be expected. The reply is not acknowledged."""
    question_id = message_id(receiver.receipts.session.session_id, request.idempotency_key)
    with receiver.expecting_reply(question_id):
        started = anyio.current_time()
        sent = await outbox.send(request)
        news = receiver.news_of(question_id)
        # A session answers a ping by itself, even when its model cannot answer a question.
        if request.kind == "ping":
            is_hopeless = all(each.status == "refused" for each in sent.recipients)
        else:
            is_hopeless = why_no_answer_soon(sent.recipients) is not None
        if news is None and not is_hopeless:
            with anyio.move_on_after(timeout):
                news = await receiver.wait_for(lambda: receiver.news_of(question_id))

    if isinstance(news, Mail):
        return Outcome(sent=sent, reply=news, seconds=anyio.current_time() - started)
    sent = news or sent
    why_not = why_no_answer_soon(sent.recipients)
    return Outcome(sent=sent, why_not=why_not or f"No answer within {timeout:g} s.")


async def ping(client: RelayClient, receipts: Receipts, to: str, *, timeout: float) -> Pong:
    """Time a round trip from the terminal, whose receipts are given, to a session."""
    outbox = Outbox(client)
    request = outbox.prepare(to=to, body="ping", kind="ping", wake=False)
    async with at_terminal(client, receipts, attended=False) as receiver:
        outcome = await exchange(outbox, receiver, request, timeout=timeout)
    if outcome.reply is None:
        reason = outcome.sent.recipients[0].reason or f"nothing came within {timeout:g} s"
        raise Unavailable(f"No reply to the ping: {reason}.")
    await receipts.acknowledge(outcome.reply.message_id)
    return Pong(
        session_id=outcome.reply.from_session_id,
        member=outcome.reply.from_member,
        milliseconds=round(outcome.seconds * 1000, 1),
    )
