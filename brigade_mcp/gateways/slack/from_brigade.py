"""Mail for the gateway: answers go to their threads, and posts to their linked channels."""

from collections.abc import Sequence
from contextlib import suppress

import anyio

from brigade_mcp import BrigadeError, FileInfo, Message, NotFound, Record
from brigade_mcp.gateways.slack.context import Context
from brigade_mcp.gateways.slack.patience import patiently
from brigade_mcp.gateways.slack.state import Place

_MOST_QUEUED = 1000
_MOST_MISSED_POSTS = 1000
_CHECK_SECONDS = 0.1
# The clocks of a relay's nodes differ a little, so each read of a channel overlaps the last.
_OVERLAP_SECONDS = 60
_TICK_SECONDS = 1e-6

_NO_THREAD = (
    "This did not reach Slack. To answer someone there, give the id of their message as reply_to."
)
_NOT_PRIVATE = (
    "This did not reach Slack, where the whole channel would see it. "
    "To post it in the thread, send it again with reply_all."
)


def _whole_text(summary: str | None, body: str, files: Sequence[FileInfo]) -> str:
    lines = [summary, body] if summary else [body]
    lines += [f"[Attached in Brigade, not passed on: {file.name}]" for file in files]
    return "\n".join(lines)


class FromBrigade:
    """Fills the queue of outgoing messages. Mail is acknowledged only once it is in there."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._state = context.state
        self._team = context.team
        # This maps each linked Brigade channel to its Slack channel.
        self._links: dict[str, str] = {}

    async def begin(self) -> None:
        """Join the linked channels, leave the others, and mark the present in each new link."""
        for slack_channel, name in self._context.config.links.items():
            self._links[(await self._team.join_channel(name)).name] = slack_channel
        for known in (await self._team.channels()).channels:
            if known.subscribed and known.name not in self._links:
                await self._team.leave_channel(known.name)
        cursors = self._state.cursors()
        wanted = {name for channel in self._links for name in self._cursor_names(channel)}
        with self._state.transaction():
            self._state.drop_cursors([n for n in cursors.keys() - wanted if n.startswith("#")])
        for channel in self._links:
            if self._cursor_names(channel)[0] not in cursors:
                newest = (await self._team.history(channel=channel, limit=1)).messages
                start = newest[0].sent_at + _TICK_SECONDS if newest else 0.0
                with self._state.transaction():
                    for name in self._cursor_names(channel):
                        self._state.put_cursor(name, start)

    def _cursor_names(self, channel: str) -> tuple[str, str]:
        """The cursors for when the link began, and for the newest post that has been read."""
        link = f"#{channel} {self._links[channel]}"
        return f"{link} start", f"{link} newest"

    async def run(self) -> None:
        for channel in self._links:
            await self._copy_posts(channel)
        async for mail in self._team.messages():
            # While Slack is down, mail waits at the relay, where its senders can see that it does.
            while self._state.count_outgoing() >= _MOST_QUEUED:
                await anyio.sleep(1)
            if mail.channel in self._links:
                await self._copy_posts(mail.channel or "")
            elif not (mail.channel or mail.pin or mail.task):
                await self._pass_on_answer(mail)

    async def _place_of(self, message_id: str | None) -> Place | None:
        """A reply can come before the message that it answers has been recorded as sent."""
        while message_id and not self._state.place_of(message_id) and self._state.count_incoming():
            await anyio.sleep(_CHECK_SECONDS)
        return self._state.place_of(message_id)

    async def _pass_on_answer(self, mail: Message) -> None:
        if self._state.place_of(mail.message_id):
            return
        parent = await self._place_of(mail.reply_to)
        if parent is None or not self._context.config.allows_channel(parent.channel):
            await self._send_back(mail, _NO_THREAD)
        elif parent.is_post:
            await self._send_back(mail, _NOT_PRIVATE)
        else:
            sender = f"{'the bot ' if mail.from_bot else ''}{mail.from_member}/{mail.from_name}"
            with self._state.transaction():
                self._state.put_place(parent._replace(message_id=mail.message_id))
                self._context.enqueue(
                    parent.channel,
                    _whole_text(mail.summary, mail.body, mail.files),
                    heading=f"From {sender}",
                    thread=parent.thread,
                    message_id=mail.message_id,
                )

    async def _send_back(self, mail: Message, why: str) -> None:
        """Tell the sender, unless the gateway merely had its share of a message to everyone."""
        with suppress(NotFound):
            thread = await patiently(lambda: self._team.history(mail.message_id))
            addresses = [each.to for each in thread.messages if each.message_id == mail.message_id]
            if "@all" in map(str.lower, addresses) or mail.group:
                return
        # The loop guard or the sender's own controls may keep even this out.
        with suppress(BrigadeError):
            await patiently(lambda: mail.reply(why, wake=mail.wake))

    async def _copy_posts(self, channel: str) -> None:
        """Posts are read from history, as an inbox keeps only a channel's newest few."""
        start, newest = self._cursor_names(channel)
        cursors = self._state.cursors()
        since = max(cursors[start], cursors[newest] - _OVERLAP_SECONDS)
        history = await patiently(
            lambda: self._team.history(channel=channel, since=since, limit=_MOST_MISSED_POSTS)
        )
        if history.more and history.messages[0].sent_at > cursors[newest]:
            with self._state.transaction():
                text = f"Earlier posts were left out. Brigade's #{channel} has them."
                self._context.enqueue(self._links[channel], text)
        for record in history.messages:
            if record.from_member != self._context.member:
                await self._copy_post(channel, record)
        if history.messages:
            with self._state.transaction():
                self._state.put_cursor(newest, history.messages[-1].sent_at)

    async def _copy_post(self, channel: str, record: Record) -> None:
        if record.body is None or self._state.place_of(record.message_id):
            return
        slack_channel = self._links[channel]
        parents = [await self._place_of(record.reply_to), self._state.place_of(record.thread_id)]
        parent_ids = [
            parent.message_id
            for parent in parents
            if parent and parent.is_post and parent.channel == slack_channel
        ]
        sender = record.from_member
        if record.author:
            sender = f"{record.author.name}, by way of {sender},"
        place = Place(
            message_id=record.message_id, channel=slack_channel, thread=None, is_post=True
        )
        with self._state.transaction():
            self._state.put_place(place)
            self._context.enqueue(
                slack_channel,
                _whole_text(record.summary, record.body, record.files),
                heading=f"From {sender} in #{channel}",
                message_id=record.message_id,
                parent_id=parent_ids[0] if parent_ids else None,
            )
