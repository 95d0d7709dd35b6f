"""The public client, and its sending and receiving. docs/python.md is its manual."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any, Self

import anyio
from anyio import to_thread
from anyio.abc import TaskGroup

from brigade_mcp.client import exchange, pages
from brigade_mcp.client.arguments import Duration, checking_arguments, whole_seconds
from brigade_mcp.client.claim_calls import ClaimCalls
from brigade_mcp.client.connection import Connection
from brigade_mcp.client.files import Progress, default_body
from brigade_mcp.client.message import Message, NoAnswer, Pong
from brigade_mcp.client.receipts import Receipts
from brigade_mcp.client.receiver import Receiver
from brigade_mcp.client.relay import RelayClient
from brigade_mcp.client.task_calls import TaskCalls
from brigade_mcp.client.team_calls import FilePath
from brigade_mcp.local.credentials import find_credentials, given_credentials
from brigade_mcp.wire import features
from brigade_mcp.wire.errors import BrigadeError, InvalidInput
from brigade_mcp.wire.files import FileInfo
from brigade_mcp.wire.ids import normal_id, terminal_id
from brigade_mcp.wire.messages import Author, Send, Sent
from brigade_mcp.wire.sessions import AsSession

_GOODBYE_SECONDS = 5


class Team(TaskCalls, ClaimCalls):
    """A program's connection to its team. Make one with `Team.connect`.

    Every failure is a `BrigadeError`. Any number of coroutines can share one `Team`.
    """

    def __init__(
        self,
        client: RelayClient,
        background: TaskGroup,
        *,
        name: str | None,
        folder: Path,
        attended: bool,
    ) -> None:
        super().__init__(client, background, name=name, folder=folder, attended=attended)
        self._terminal: Receipts | None = None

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
            folder: The folder whose `brigade project` rule applies, and in which paths are
                claimed. The default is the current one.
            url: A relay's address, to use with `token` in place of all other credentials.
            token: The token for `url`.
            attended: Whether a person types what is sent and reads what comes. Their messages
                reset the loop guard, and they may read mail that is meant for the person.
        """
        if name is not None and not (name.strip() and name.isprintable()):
            raise InvalidInput("A session's name is one line of text, and is not blank.")
        folder = Path(folder or ".")
        if url is None and token is None:
            credentials = await to_thread.run_sync(find_credentials, folder, team)
        elif url and token and not team:
            credentials = given_credentials(url, token)
        else:
            raise InvalidInput("Give `url` and `token` together, and without `team`.")

        async with Connection(credentials) as client:
            connected = None
            try:
                async with exchange.background_tasks() as background:
                    connected = cls(client, background, name=name, folder=folder, attended=attended)
                    yield connected
            finally:
                if connected:
                    await connected._say_goodbye()

    async def send(
        self,
        to: str | None,
        body: str = "",
        *,
        summary: str | None = None,
        reply_to: str | None = None,
        reply_all: bool = False,
        wake: bool = True,
        for_person: bool = False,
        pin_for: Duration | None = None,
        files: Sequence[FilePath | FileInfo] = (),
        progress: Progress | None = None,
        key: str | None = None,
        question: bool = False,
        author: Author | None = None,
    ) -> Sent:
        """Send a message. It is on the relay's disk when this returns.

        Args:
            to: A session's id or name, `@member`, `@member/REPO`, an alias, `repo:NAME`,
                `@bob,@carol`, `#channel` or `@all`. A reply needs none.
            body: The text. A message with files needs none.
            summary: One line for the recipient's terminal.
            reply_to: The id of the message that this answers.
            reply_all: With `reply_to`, and `to=None`: answer everyone in the thread.
            wake: False leaves a note, which starts no turn.
            for_person: Notify the person, and wake no model.
            pin_for: Pin it in `#general` or a `repo:` for this long, such as "2d".
            files: The files to attach: paths, or what `upload` gave.
            progress: Called with a file's name, the bytes uploaded so far, and its size.
            key: An idempotency key. However often it is used, one message is sent.
            question: Say that an answer is awaited, as `ask` does, but return at once.
            author: Who outside the team wrote it. This needs a slack gateway's token.
        """
        fields: dict[str, Any] = {
            "from_session_id": await self._acting_session_id(),
            "to": to,
            "summary": summary,
            "reply_to": reply_to,
            "reply_all": reply_all,
            "wake": wake,
            "for_person": for_person,
            "pin_seconds": whole_seconds(pin_for, name="pin_for"),
            "idempotency_key": key,
            "kind": "question" if question else "message",
            "author": author,
        }
        if files:
            # A message that would be refused must not have its files uploaded first.
            await self._outbox.check(await self._prepare(body=body or "files", **fields))
            attached = await self.upload(files, progress=progress)
            fields["file_ids"] = [each.file_id for each in attached]
            body = body or default_body(attached)
        request = await self._prepare(body=body, **fields)
        sent = await self._from_session(lambda: self._outbox.send(request))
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
            self._background.start_soon(receiver.receipts.flush_quietly)
        if reply.kind == "notice":
            raise NoAnswer(reply.body, sent=outcome.sent)
        return reply

    async def ping(self, to: str, *, timeout: float = 10) -> Pong:
        """Check that a session can be reached. No model is woken."""
        terminal = await self._terminal_receipts()
        with checking_arguments():
            return await exchange.ping(self._client, terminal, to, timeout=timeout)

    async def messages(self, *, notices: bool = False) -> AsyncIterator[Message]:
        """Go online, and yield each message in order, for ever.

        A message is acknowledged when the loop's body ends normally. After a `break`, an error or
        a crash it comes again. The session stays online until the `Team` is closed.

        The relay's notices, of undelivered mail and of lifted pins, take no reply. So they are only
        logged, unless `notices` is true. A notice about a task always comes.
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
        mail = await pages.read_inbox(self._client, terminal.session)
        mail = [each for each in mail if self._attended or not each.for_person]
        yield [
            Message.received(each, team=self, receipts=terminal)
            for each in mail
            if each.kind not in ("ping", "pong") and not terminal.is_done(each.message_id)
        ]
        if not peek:
            terminal.record(each.message_id for each in mail)
            await terminal.flush()

    async def _terminal_receipts(self) -> Receipts:
        session = AsSession(session_id=terminal_id(await self._member_id()), shows=features.SHOWN)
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
        with checking_arguments():
            return self._outbox.prepare(prompted=self._attended, **fields)

    def _note_reply(self, request: Send) -> None:
        if self._listener and request.keep_unread and request.reply_to:
            self._listener.receipts.note_reply(normal_id(request.reply_to))

    async def _say_goodbye(self) -> None:
        """If the relay cannot be told, the lease runs out, and what is still owed comes again."""
        with anyio.move_on_after(_GOODBYE_SECONDS, shield=True), suppress(BrigadeError):
            if self._terminal:
                await self._terminal.flush()
            if self._listener:
                await self._listener.leave()
