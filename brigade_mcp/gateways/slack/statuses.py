"""Showing in its thread what became of each question, and why no answer has come."""

import time
from collections.abc import Sequence
from contextlib import suppress

import anyio

from brigade_mcp import NotFound, Recipient
from brigade_mcp.gateways.slack import layout
from brigade_mcp.gateways.slack.context import Context
from brigade_mcp.gateways.slack.patience import patiently
from brigade_mcp.gateways.slack.state import Status
from brigade_mcp.gateways.slack.web_api import SlackRefusal

_SHORTEST_PAUSE_SECONDS = 1
_LONGEST_PAUSE_SECONDS = 300
# A question that a model has had for this long will hardly be answered.
_ANSWER_SECONDS = 86_400
_THREAD_MESSAGES_READ = 100
_FINAL = ("answered", "refused", "expired")
_HANDED_OVER = ("posted", "delivered")


def _describe_one(recipient: Recipient) -> str:
    who = f"{recipient.member}/{recipient.name}" if recipient.name else recipient.member
    reason = recipient.reason
    if recipient.status == "answered":
        return f"Answered by {who}."
    if recipient.status in _FINAL:
        return f"Not delivered to {who}: {reason or recipient.status}. No answer will come."
    if recipient.status in _HANDED_OVER:
        verb = "Delivered" if recipient.status == "delivered" else "Handed, unconfirmed,"
        state = recipient.blocked or recipient.state
        return f"{verb} to {who}. No answer yet: the session is {state}."
    if reason is None and recipient.blocked:
        reason = f"the session is {recipient.blocked}"
    elif reason is None and recipient.state == "offline":
        reason = "they are offline; it waits until they are back"
    return f"Sent to {who}, and not yet delivered" + (f": {reason}." if reason else ".")


def describe(recipients: Sequence[Recipient]) -> str:
    return "\n".join(map(_describe_one, recipients)) or "Sent."


async def follow(context: Context) -> None:
    """Keep each status message true. An older question is looked at less often."""
    while True:
        for status in context.state.due_statuses():
            following = None
            with suppress(NotFound, SlackRefusal):
                following = await _refresh(context, status)
            with context.state.transaction():
                if following:
                    context.state.put_status(following)
                else:
                    context.state.drop_status(status)
        await anyio.sleep(_SHORTEST_PAUSE_SECONDS / 2)


async def _refresh(context: Context, status: Status) -> Status | None:
    """Returns the status as it is now, or None if there is no more to follow."""
    thread = await patiently(
        lambda: context.team.history(status.message_id, limit=_THREAD_MESSAGES_READ)
    )
    record = next((each for each in thread.messages if each.message_id == status.message_id), None)
    if record is None:
        return None
    text = describe(record.recipients)
    if text != status.text:
        arguments = layout.as_arguments(layout.split(layout.GATEWAY, text)[0])
        await patiently(
            lambda: context.api.write(
                "chat.update", channel=status.channel, ts=status.ts, **arguments
            )
        )
    age = time.time() - status.asked_at
    if record.status in _FINAL or (record.status in _HANDED_OVER and age > _ANSWER_SECONDS):
        return None
    pause = min(max(age / 10, _SHORTEST_PAUSE_SECONDS), _LONGEST_PAUSE_SECONDS)
    return status._replace(text=text, check_at=time.time() + pause)
