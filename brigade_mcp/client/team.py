"""The public client. docs/python.md is its manual."""

import logging
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from pathlib import Path
from typing import Any, Self

import anyio
from anyio import to_thread
from anyio.abc import TaskGroup
from pydantic import ValidationError

from brigade_mcp.client import exchange, pages
from brigade_mcp.client.connection import Connection
from brigade_mcp.client.listener import Listener
from brigade_mcp.client.message import Message, NoAnswer, Pong
from brigade_mcp.client.named_session import NamedSession
from brigade_mcp.client.outbox import Outbox
from brigade_mcp.client.receipts import Receipts
from brigade_mcp.client.receiver import Receiver
from brigade_mcp.client.relay import RelayClient, backoff
from brigade_mcp.local.credentials import find_credentials, given_credentials
from brigade_mcp.wire import api, features
from brigade_mcp.wire.admin import Me
from brigade_mcp.wire.errors import (
    BrigadeError,
    InvalidInput,
    NotFound,
    RateLimited,
    Unavailable,
    invalid,
)
from brigade_mcp.wire.ids import normal_id, terminal_id
from brigade_mcp.wire.messages import History, HistoryQuery, Send, Sent
from brigade_mcp.wire.model import Empty
from brigade_mcp.wire.sessions import AsSession, RosterQuery, Session

log = logging.getLogger("brigade_mcp")

_DEFAULT_NAME = "python"
_GOODBYE_SECONDS = 5


@contextmanager
def _checking_arguments() -> Iterator[None]:
    """Turn pydantic's errors into Brigade's own, which also never quote a value."""
    try:
        yield
    except ValidationError as error:
        raise invalid(error) from None


class Team:
    """A program's connection to its team. Make one with `Team.connect`.

    Every failure is a `BrigadeError`. Any number of tasks can share one `Team`.
    """

    def __init__(
        self, client: RelayClient, tasks: TaskGroup, *, name: str | None, attended: bool
    ) -> None:
        self._client = client
        self._tasks = tasks
        self._name = name
        self._attended = attended
        self._outbox = Outbox(client)
        self._me: Me | None = None
        self._terminal: Receipts | None = None
        self._listener: Listener | None = None
        self._starting = anyio.Lock()

    @classmethod
    @asynccontextmanager
    async def connect(
        cls,
        *,
        name: str | None = None,
        team: str | None = None,
        folder: str | Path | None = None,
        url: str | None = None,
        token: str | None = None,
        attended: bool = False,
    ) -> AsyncIterator[Self]:
        """Use the saved join, or BRIGADE_URL and BRIGADE_TOKEN. The relay is not contacted yet.

        Args:
            name: The session's name. The same name gives the same session, and so the same mail.
                With none, messages come from the member's terminal, as those of `brigade send` do.
            team: The name or id of a saved team. The default is the folder's.
            folder: The folder whose `brigade project` rule applies. The default is the current one.
            url: A relay's address, to use with `token` in place of all other credentials.
            token: The token for `url`.
            attended: Whether a person types what is sent and reads what comes. Their messages
                reset the loop guard, and they may read mail that is meant for the person.
        """
        if name is not None and not (name.strip() and name.isprintable()):
            raise InvalidInput("A session's name is one line of text, and is not blank.")
        if url is None and token is None:
            credentials = await to_thread.run_sync(find_credentials, Path(folder or "."), team)
        elif url and token and not team:
            credentials = given_credentials(url, token)
        else:
            raise InvalidInput("Give `url` and `token` together, and without `team`.")

        async with Connection(credentials) as client:
            connected = None
            try:
                async with exchange.background_tasks() as tasks:
                    connected = cls(client, tasks, name=name, attended=attended)
                    yield connected
            finally:
                if connected:
                    await connected._say_goodbye()

    async def sessions(self, *, include_offline: bool = False) -> list[Session]:
        """The roster: online sessions first, then the most recently active."""
        roster = await self._client.call(api.ROSTER, RosterQuery(include_offline=include_offline))
        return roster.sessions

    async def send(
        self,
        to: str,
        body: str,
        *,
        summary: str | None = None,
        reply_to: str | None = None,
        wake: bool = True,
        for_person: bool = False,
        key: str | None = None,
    ) -> Sent:
        """Send a message. It is on the relay's disk when this returns.

        Args:
            to: A session's id or name, `@member`, `repo:NAME` or `@all`.
            body: The text.
            summary: One line for the recipient's terminal.
            reply_to: The id of the message that this answers.
            wake: False leaves a note, which starts no turn.
            for_person: Notify the person, and wake no model.
            key: An idempotency key. However often it is used, one message is sent.
        """
        session = None
        if self._listener or (self._name and not (await self._whoami()).send_only):
            session = await self._named_session()
        request = await self._prepare(
            from_session_id=session.session_id if session else None,
            to=to,
            body=body,
            summary=summary,
            reply_to=reply_to,
            wake=wake,
            for_person=for_person,
            idempotency_key=key,
        )
        try:
            sent = await self._outbox.send(request)
        except NotFound:
            if session is None:
                raise
            await session.create_if_missing()
            sent = await self._outbox.send(request)
        self._note_reply(request)
        return sent

    async def ask(
        self,
        to: str,
        body: str,
        *,
        summary: str | None = None,
        reply_to: str | None = None,
        timeout: float = 90,
        acknowledge: bool = True,
    ) -> Message:
        """Send a question, and return the first reply to it.

        Raises `NoAnswer` after `timeout` seconds, or as soon as no answer can be expected. With
        `acknowledge=False` the reply stays unread until its own `acknowledge` is called.
        """
        async with self._receiving_replies() as receiver:
            request = await self._prepare(
                from_session_id=receiver.receipts.session.session_id,
                to=to,
                body=body,
                summary=summary,
                reply_to=reply_to,
                kind="question",
            )
            outcome = await exchange.exchange(self._outbox, receiver, request, timeout=timeout)
            self._note_reply(request)
            if outcome.reply is None:
                raise NoAnswer(outcome.why_not, sent=outcome.sent)
            reply = Message.received(outcome.reply, team=self, receipts=receiver.receipts)
        if acknowledge or reply.kind == "notice":
            # Nothing is awaited from here on, so no cancellation can lose an acknowledged reply.
            receiver.receipts.record([reply.message_id])
            self._tasks.start_soon(receiver.receipts.flush_quietly)
        if reply.kind == "notice":
            raise NoAnswer(reply.body, sent=outcome.sent)
        return reply

    async def ping(self, to: str, *, timeout: float = 10) -> Pong:
        """Check that a session can be reached. No model is woken."""
        terminal = await self._terminal_receipts()
        with _checking_arguments():
            return await exchange.ping(self._client, terminal, to, timeout=timeout)

    async def history(
        self, message_id: str | None = None, *, member: str | None = None, limit: int = 20
    ) -> History:
        """The member's latest messages, oldest first, and what became of each.

        `message_id` keeps to that message's thread, and `member` to the traffic with one member.
        """
        with _checking_arguments():
            query = HistoryQuery(
                message_id=message_id, member=member, limit=limit, unread_bodies=self._attended
            )
        return await pages.read_history(self._client, query)

    async def messages(self, *, notices: bool = False) -> AsyncIterator[Message]:
        """Go online, and yield each message in order, for ever.

        A message is acknowledged when the loop's body ends normally. After a `break`, an error or
        a crash it comes again. The session stays online until the `Team` is closed.

        The relay's notices of undelivered mail take no reply, so they are only logged, unless
        `notices` is true.
        """
        listener = await self._listen()
        loop = listener.begin_loop()
        while True:
            mail = await listener.next_mail(loop, notices=notices)
            yield Message.received(mail, team=self, receipts=listener.receipts)
            await listener.receipts.acknowledge(mail.message_id)

    @asynccontextmanager
    async def inbox(self, *, peek: bool = False) -> AsyncIterator[list[Message]]:
        """The mail that `brigade inbox` shows. It is acknowledged when the block ends normally."""
        terminal = await self._terminal_receipts()
        mail = await pages.read_inbox(self._client, terminal.session.session_id)
        mail = [each for each in mail if self._attended or not each.for_person]
        yield [
            Message.received(each, team=self, receipts=terminal)
            for each in mail
            if each.kind not in ("ping", "pong") and not terminal.is_done(each.message_id)
        ]
        if not peek:
            terminal.record(each.message_id for each in mail)
            await terminal.flush()

    async def count_held(self) -> int:
        """How many messages `brigade inbound hold` keeps back for the member to review."""
        return await pages.count_held(self._client)

    async def _whoami(self) -> Me:
        if self._me is None:
            self._me = await self._client.call(api.ME, Empty())
        return self._me

    async def _member_id(self) -> str:
        known = self._client.credentials.membership or await self._whoami()
        return known.member_id

    async def _named_session(self) -> NamedSession:
        member_id = await self._member_id()
        return NamedSession(self._client, member_id=member_id, name=self._name or _DEFAULT_NAME)

    async def _terminal_receipts(self) -> Receipts:
        session = AsSession(session_id=terminal_id(await self._member_id()))
        if self._terminal is None:
            self._terminal = Receipts(self._client, session)
        return self._terminal

    @asynccontextmanager
    async def _receiving_replies(self) -> AsyncIterator[Receiver]:
        """The listener's receiver, or else one at the terminal.

        A named session has only one reader, and a script that merely asks must not take it away
        from the process that listens.
        """
        if self._listener:
            yield self._listener.receiver
            return
        terminal = await self._terminal_receipts()
        async with exchange.at_terminal(self._client, terminal, attended=self._attended) as shared:
            yield shared

    async def _prepare(self, **fields: Any) -> Send:
        # A reply usually shows that its message was read. Inside the loop's body it must not, as
        # the body may yet fail. The first release's relay knows no other way.
        reply_to = normal_id(fields["reply_to"] or "")
        if self._listener and self._listener.is_handling(reply_to):
            fields["keep_unread"] = features.KEEP_UNREAD in (await self._whoami()).features
        with _checking_arguments():
            return self._outbox.prepare(prompted=self._attended, **fields)

    def _note_reply(self, request: Send) -> None:
        if self._listener and request.keep_unread and request.reply_to:
            self._listener.receipts.note_reply(normal_id(request.reply_to))

    async def _listen(self) -> Listener:
        """Start the listener once, waiting for a relay that is down."""
        async with self._starting:
            waits = backoff()
            has_warned = False
            while self._listener is None:
                try:
                    self._listener = await Listener.start(self._client, await self._named_session())
                except (Unavailable, RateLimited) as error:
                    if not has_warned:
                        log.warning("%s Trying again.", error.message)
                    has_warned = True
                    await anyio.sleep(next(waits))
                else:
                    self._tasks.start_soon(self._listener.run)
            return self._listener

    async def _say_goodbye(self) -> None:
        """If the relay cannot be told, the lease runs out, and what is still owed comes again."""
        with anyio.move_on_after(_GOODBYE_SECONDS, shield=True), suppress(BrigadeError):
            if self._terminal:
                await self._terminal.flush()
            if self._listener:
                await self._listener.leave()
