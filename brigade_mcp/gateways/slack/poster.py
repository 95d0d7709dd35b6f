"""Posting the outgoing messages: in order, at Slack's pace, and each only once."""

import logging
import time
from contextlib import suppress

import anyio

from brigade_mcp import BrigadeError, Unavailable
from brigade_mcp.gateways.slack import layout
from brigade_mcp.gateways.slack.context import Context
from brigade_mcp.gateways.slack.patience import growing_waits
from brigade_mcp.gateways.slack.state import Outgoing, Status
from brigade_mcp.gateways.slack.web_api import SlackRefusal

log = logging.getLogger(__name__)

# Slack takes a message a second in each channel, and allows short bursts.
_SECONDS_APART = 1
_BURST = 3
# This machine's clock may be ahead of Slack's.
_CLOCK_MARGIN_SECONDS = 600


class Poster:
    """Works off the queue. A channel that must wait its turn holds up no other."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._state = context.state
        # This is when each channel will have its whole burst again.
        self._rested_at: dict[str, float] = {}

    async def run(self) -> None:
        waits = growing_waits()
        while True:
            item = min(self._state.next_outgoing(), key=self._delay_of, default=None)
            if item is None or self._delay_of(item):
                await self._context.has_outgoing.wait(self._delay_of(item) if item else None)
                continue
            try:
                await self._deliver(item)
            except Unavailable as error:
                seconds = next(waits)
                log.warning("%s Trying again in %g s.", error.message, seconds)
                await anyio.sleep(seconds)
            else:
                waits = growing_waits()

    def _delay_of(self, item: Outgoing) -> float:
        ready_at = self._rested_at.get(item.channel, 0) - (_BURST - 1) * _SECONDS_APART
        return max(0, ready_at - anyio.current_time())

    def _thread_of(self, item: Outgoing) -> str | None:
        """A post goes in its parent's thread, and its later parts in the thread of its first."""
        places = map(self._state.place_of, (item.message_id, item.parent_id))
        return item.thread or next((each.thread for each in places if each and each.thread), None)

    async def _deliver(self, item: Outgoing) -> None:
        thread = self._thread_of(item)
        try:
            ts = await self._find(item, thread) or await self._post(item, thread)
        except SlackRefusal as refusal:
            await self._give_up(item, refusal.code)
            return
        with self._state.transaction():
            place = self._state.place_of(item.message_id)
            if place and place.thread is None:
                self._state.put_place(place._replace(thread=thread or ts))
            if item.status_of:
                status = Status(
                    message_id=item.status_of,
                    channel=item.channel,
                    ts=ts,
                    text=item.part.passages[0].text,
                    asked_at=time.time(),
                    check_at=time.time(),
                )
                self._state.put_status(status)
            self._state.finish_outgoing(item)

    async def _post(self, item: Outgoing, thread: str | None) -> str:
        with self._state.transaction():
            self._state.note_try(item)
        reply = await self._context.api.write(
            "chat.postMessage",
            channel=item.channel,
            thread_ts=thread,
            mrkdwn=False,
            unfurl_links=False,
            unfurl_media=False,
            **layout.as_arguments(item.part, item.mark),
        )
        rested_at = max(self._rested_at.get(item.channel, 0), anyio.current_time())
        self._rested_at[item.channel] = rested_at + _SECONDS_APART
        return str(reply["ts"])

    async def _find(self, item: Outgoing, thread: str | None) -> str | None:
        """The `ts` of an earlier try that got no answer, but worked. Slack takes no retry key."""
        if item.tried_at is None:
            return None
        messages = self._context.api.messages(
            "conversations.replies" if thread else "conversations.history",
            channel=item.channel,
            ts=thread,
            oldest=int(item.tried_at - _CLOCK_MARGIN_SECONDS),
        )
        # If Slack will not say, the message is better doubled than lost.
        with suppress(SlackRefusal):
            for message in [each async for each in messages]:
                if any(block.get("block_id") == item.mark for block in message.get("blocks") or []):
                    return str(message["ts"])
        return None

    async def _give_up(self, item: Outgoing, code: str) -> None:
        log.warning("Slack refused a message for %s (%s).", item.channel, code)
        if item.message_id:
            with suppress(BrigadeError):
                await self._context.team.send(
                    None,
                    f"Slack refused your message, or a part of it ({code}).",
                    reply_to=item.message_id,
                    wake=False,
                    key=f"refused {item.message_id}",
                )
        with self._state.transaction():
            self._state.finish_outgoing(item)
