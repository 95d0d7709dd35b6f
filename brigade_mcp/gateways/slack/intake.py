"""Taking Slack's messages in: from events, and from history for the times when none could come."""

import logging
import sqlite3
import time
from typing import Any

from brigade_mcp.gateways.slack.config import is_direct
from brigade_mcp.gateways.slack.context import Context
from brigade_mcp.gateways.slack.messages import SlackMessage
from brigade_mcp.gateways.slack.web_api import SlackRefusal

log = logging.getLogger(__name__)

_CATCH_UP_SECONDS = 7 * 86_400
_MOST_WAITING = 10_000
_CURSOR = "slack "


class Intake:
    """Fills the queue of incoming messages. Each gets in once, however often it is seen."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._state = context.state
        self.is_behind = True

    def on_hello(self) -> None:
        """Slack may have dropped events while there was no socket."""
        self.is_behind = True
        self._context.has_incoming.ring()

    def on_event(self, event: object) -> bool:
        """Whether the event may be acknowledged. If it is not, Slack sends it again."""
        try:
            if self._state.count_incoming() >= _MOST_WAITING:
                return False
            if isinstance(event, dict):
                self._take(event)
        except sqlite3.Error as error:
            log.error("Cannot store an event: %s.", error)
            return False
        return True

    def _take(self, fields: dict[str, Any]) -> None:
        message = SlackMessage.parse(fields)
        if message is None or not self._may_matter(message):
            return
        with self._state.transaction():
            self._state.take_in(message)
            cursor = _CURSOR + message.channel
            if is_direct(message.channel) and cursor not in self._state.cursors():
                self._state.put_cursor(cursor, float(message.ts))
        self._context.has_incoming.ring()

    def _may_matter(self, message: SlackMessage) -> bool:
        workspace = self._context.workspace
        config = self._context.config
        if message.bot_id == workspace.bot_id or message.user == workspace.user_id:
            return False
        if message.text.lstrip().startswith(workspace.mention):
            return True
        if not config.allows_channel(message.channel):
            return False
        return message.is_reply or is_direct(message.channel) or message.channel in config.links

    def _cursors(self) -> dict[str, float]:
        return {
            name.removeprefix(_CURSOR): position
            for name, position in self._state.cursors().items()
            if name.startswith(_CURSOR)
        }

    async def begin(self) -> None:
        """Mark the present in each channel that is newly allowed, so that its past stays out."""
        config = self._context.config
        known = self._cursors()
        with self._state.transaction():
            self._state.drop_cursors([_CURSOR + c for c in known if not config.allows_channel(c)])
        for channel in sorted(config.channels - known.keys()):
            await self._read(channel, after=float("inf"))

    async def catch_up(self) -> None:
        self.is_behind = False
        for channel, position in self._cursors().items():
            try:
                await self._read(channel, after=position)
            except SlackRefusal as refusal:
                log.warning("Cannot read what was missed in %s (%s).", channel, refusal.code)

    async def _read(self, channel: str, *, after: float) -> None:
        """Take in what is newer than `after`. A history has no replies, but dates the last one."""
        api = self._context.api
        oldest = int(time.time() - _CATCH_UP_SECONDS)
        newest = self._cursors().get(channel, 0.0)
        async for root in api.messages("conversations.history", channel=channel, oldest=oldest):
            latest_reply = float(root.get("latest_reply") or 0)
            newest = max(newest, float(root["ts"]), latest_reply)
            found = [root]
            if latest_reply > after:
                replies = api.messages(
                    "conversations.replies", channel=channel, ts=root["ts"], oldest=int(after)
                )
                found += [reply async for reply in replies]
            for fields in found:
                if float(fields["ts"]) > after:
                    self._take(fields | {"channel": channel})
        with self._state.transaction():
            self._state.put_cursor(_CURSOR + channel, newest)
