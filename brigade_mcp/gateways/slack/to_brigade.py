"""Working off the messages from Slack: each becomes a question, a post, an answer or nothing."""

import logging
from contextlib import suppress

from pydantic import BaseModel

from brigade_mcp import (
    Author,
    BrigadeError,
    NotFound,
    Sent,
    Unauthenticated,
    Unavailable,
)
from brigade_mcp.gateways.slack import commands, statuses
from brigade_mcp.gateways.slack.config import is_direct
from brigade_mcp.gateways.slack.context import Context
from brigade_mcp.gateways.slack.decoding import decode
from brigade_mcp.gateways.slack.intake import Intake
from brigade_mcp.gateways.slack.messages import SlackMessage
from brigade_mcp.gateways.slack.patience import patiently
from brigade_mcp.gateways.slack.people import People
from brigade_mcp.gateways.slack.state import Place
from brigade_mcp.gateways.slack.web_api import SlackRefusal

log = logging.getLogger(__name__)

_WRONG_CHANNEL = "Brigade is not allowed here. Ask its admin which channel to use."
_WRONG_USER = "This was not passed on to Brigade, as its admin has not allowed you."
_RELAY_IS_DOWN = "The team's relay cannot be reached. This will be sent when it is back."


class Request(BaseModel):
    """What the relay is sent. It is stored first, as a retry must repeat it exactly."""

    to: str | None
    reply_to: str | None
    body: str
    author: Author
    is_post: bool


class ToBrigade:
    """Handles one message at a time, oldest first."""

    def __init__(self, context: Context, intake: Intake) -> None:
        self._context = context
        self._state = context.state
        self._intake = intake
        self._people = People(context.api, context.config, context.workspace)

    async def run(self) -> None:
        while True:
            # A reply means nothing until the question before it has been handled.
            if self._intake.is_behind:
                await self._intake.catch_up()
            found = self._state.next_incoming()
            if found is None:
                await self._context.has_incoming.wait()
            else:
                await self._handle(*found)

    async def _handle(self, message: SlackMessage, stored_request: str | None) -> None:
        try:
            if stored_request:
                outcome: Request | str | None = Request.model_validate_json(stored_request)
            else:
                outcome = await self._interpret(message)
            if isinstance(outcome, Request):
                await self._pass_on(message, outcome)
                return
        except Unauthenticated:
            raise
        except BrigadeError as error:
            log.info("Not sent: %s in %s (%s).", message.ts, message.channel, error.code)
            outcome = f"Not sent. {error.message}"
        with self._state.transaction():
            if outcome:
                self._say(message, outcome)
            self._state.finish_incoming(message)

    def _say(self, message: SlackMessage, text: str, *, status_of: str | None = None) -> None:
        # A bot that answers whatever it is told would go on for ever, unseen by the loop guard.
        if not message.bot_id:
            self._context.enqueue(message.channel, text, thread=message.thread, status_of=status_of)

    async def _interpret(self, message: SlackMessage) -> Request | str | None:
        """What to send to the relay, or else what to answer in the thread, if anything."""
        config = self._context.config
        if not config.allows_channel(message.channel):
            await self._turn_away(message, _WRONG_CHANNEL)
            return None
        before, mention, after = message.text.partition(self._context.workspace.mention)
        is_addressed = bool(mention) and not before.strip()
        text = after.lstrip(" \u00a0\n:,") if is_addressed else message.text

        link = config.links.get(message.channel)
        last_post = self._state.latest_in_thread(message.channel, message.thread, is_post=True)
        exchange = self._state.latest_in_thread(message.channel, message.thread, is_post=False)
        if is_addressed:
            is_follow_up = exchange is not None and not commands.is_command(text)
        else:
            is_follow_up = exchange is not None and not (link and last_post)
        is_command = not is_follow_up and (is_addressed or is_direct(message.channel))
        if not (is_follow_up or is_command or link):
            return None

        author = await self._people.allowed_author(message)
        if author is None:
            await self._turn_away(message, _WRONG_USER)
            return None
        if is_command:
            return await self._obey(message, text, author)
        body = await self._body(message, text)
        if not body.strip():
            return None
        parent = exchange if is_follow_up else last_post
        return Request(
            to=None if is_follow_up else f"#{link}",
            reply_to=parent.message_id if parent else None,
            body=body,
            author=author,
            is_post=not is_follow_up,
        )

    async def _obey(self, message: SlackMessage, text: str, author: Author) -> Request | str:
        if commands.is_listing(text):
            sessions = await patiently(self._context.team.sessions)
            return commands.list_sessions([s for s in sessions if s.member != self._context.member])
        ask = commands.parse_ask(text)
        if ask is None:
            return commands.HELP
        address = await decode(ask.to, self._people.name)
        if commands.is_for_many(address):
            return commands.ONLY_ONE
        body = await self._body(message, ask.question)
        return Request(to=address, reply_to=None, body=body, author=author, is_post=False)

    async def _body(self, message: SlackMessage, text: str) -> str:
        body = await decode(text, self._people.name)
        if message.files:
            body += f"\n[{message.files} file(s) attached in Slack were not passed on]"
        return body

    async def _turn_away(self, message: SlackMessage, why: str) -> None:
        """Only the writer is told, so that nobody can make the app fill a channel."""
        log.info("Not allowed: %s in %s.", message.bot_id or message.user, message.channel)
        if message.bot_id:
            return
        with suppress(SlackRefusal, Unavailable):
            await self._context.api.write(
                "chat.postEphemeral",
                channel=message.channel,
                user=message.user,
                thread_ts=message.thread if message.is_reply else None,
                text=why,
            )

    async def _pass_on(self, message: SlackMessage, request: Request) -> None:
        with self._state.transaction():
            self._state.keep_request(message, request.model_dump_json())
        has_warned = request.is_post

        async def attempt() -> Sent:
            nonlocal has_warned
            try:
                return await self._send(message, request)
            except Unavailable:
                if not has_warned:
                    with self._state.transaction():
                        self._say(message, _RELAY_IS_DOWN)
                has_warned = True
                raise

        sent = await patiently(attempt)
        place = Place(
            message_id=sent.message_id,
            channel=message.channel,
            thread=message.thread,
            is_post=request.is_post,
        )
        with self._state.transaction():
            self._state.put_place(place)
            if not request.is_post:
                self._say(message, statuses.describe(sent.recipients), status_of=sent.message_id)
            self._state.finish_incoming(message)

    async def _send(self, message: SlackMessage, request: Request) -> Sent:
        try:
            return await self._context.team.send(
                request.to,
                request.body,
                reply_to=request.reply_to,
                question=not request.is_post,
                author=request.author,
                key=f"slack {message.channel} {message.ts}",
            )
        except NotFound:
            if not (request.is_post and request.reply_to):
                raise
        # The relay has forgotten the post before this one, so this one starts a new thread there.
        return await self._send(message, request.model_copy(update={"reply_to": None}))
