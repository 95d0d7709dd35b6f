"""Sending, receiving and receipts."""

from typing import Literal

from pydantic import Field

from brigade_mcp.wire import reasons
from brigade_mcp.wire.files import FileInfo
from brigade_mcp.wire.model import Line, Model, Seconds, SessionId, Word
from brigade_mcp.wire.overview import Overview
from brigade_mcp.wire.pins import PinMark
from brigade_mcp.wire.sessions import AsSession
from brigade_mcp.wire.tasks import TaskMark

ACK_BATCH = 1000
# This leaves room for a full group of email addresses.
_ADDRESS_CHARS = 2000
Outcome = Literal["delivered", "posted", "held", "waiting"]

# Why a session has mail that its model has not seen. The relay puts each code into words.
Obstacle = Literal["request_full", "hourly_limit", "too_long", "unconfirmed", "host_setting"]


class Author(Model):
    """Someone outside the team, whose message a gateway passes on."""

    service: str = Field(pattern=r"^[A-Za-z0-9]{1,20}$", description="Such as Slack.")
    name: str = Field(pattern=r"^[^\x00-\x1f]{1,64}$", description="Their name and id there.")
    is_bot: bool = Field(False, description="Only a person's message resets the loop guard.")


class Send(Model):
    """A message to send. A retry with the same idempotency key sends nothing new."""

    idempotency_key: Word
    from_session_id: SessionId | None = Field(
        None, description="Default: the member's terminal session."
    )
    to: Line | None = Field(
        None,
        min_length=1,
        max_length=_ADDRESS_CHARS,
        description="A session id, a name, @member, an alias, @member/REPO, repo:NAME, #channel "
        "or @all. Commas between members make a group.",
    )
    body: str = Field(min_length=1)
    summary: str | None = Field(None, min_length=1)
    reply_to: Word | None = None
    kind: Literal["message", "question", "ping", "pong"] = "message"
    wake: bool = True
    prompted: bool = Field(
        False, description="A person is behind this message, so it is no automatic reply."
    )
    for_person: bool = Field(False, description="Notify the person, and wake no model.")
    keep_unread: bool = Field(
        False, description="Leave the message that this replies to in the sender's inbox."
    )
    reply_all: bool = Field(False, description="With `reply_to`: answer everyone in the thread.")
    pin_seconds: Seconds | None = Field(
        None, description="Pin it for this long. It must go to #general or to a repo:."
    )
    file_ids: list[Word] = Field(
        default_factory=list, max_length=1000, description="Files that the sender uploaded."
    )
    author: Author | None = Field(None, description="Only for a slack gateway's token.")


class Recipient(Model):
    """One recipient of a message, and what has become of their copy."""

    session_id: str | None = Field(
        description="Null while the message waits for the member's next session."
    )
    member: str
    name: str | None
    state: str = Field(description="busy, idle or offline")
    status: str = Field(
        description="accepted, posted, delivered, answered, held, refused or expired"
    )
    reason: str | None = None
    blocked: str | None = Field(None, description="Why the session cannot answer now.")


class Sent(Model):
    """The receipt for a message that the relay has stored."""

    message_id: str
    status: str = "accepted"
    recipients: list[Recipient]
    recipients_left_out: int = Field(0, description="Recipients of a post that are not listed.")
    files: list[FileInfo] = Field(default_factory=list)
    channel: str | None = Field(None, description="Set for a post, which may have no recipients.")
    pin: PinMark | None = None
    not_reached: list[str] = Field(
        default_factory=list, description="For @all: people with no session online."
    )


class Mail(Model):
    """A message as its recipient gets it."""

    message_id: str
    from_session_id: str
    from_member: str
    from_name: str
    from_bot: bool = Field(False, description="The sender is a bot, and not a person.")
    author: Author | None = Field(None, description="Who wrote it, if a gateway passed it on.")
    body: str
    summary: str | None = None
    reply_to: str | None = None
    kind: str = Field(
        "message",
        description="message, question, ping, pong, a task's offer, or the relay's notice",
    )
    wake: bool = True
    for_person: bool = False
    status: str = "accepted"
    sent_at: float
    group: list[str] = Field(
        default_factory=list, description="In a group's thread: all of its members."
    )
    channel: str | None = Field(None, description="For a post: its channel, without the #.")
    skipped: int = Field(0, description="Earlier posts in that channel that will not be given.")
    pin: PinMark | None = None
    unpins: str | None = Field(None, description="For a notice: the id of the pin that has ended.")
    task: TaskMark | None = None
    files: list[FileInfo] = Field(default_factory=list)


class InboxQuery(AsSession):
    """A request for one page of a session's unacknowledged mail."""

    after: Word | None = Field(None, description="The `next` of the page before.")


class HeldQuery(Model):
    """A request for one page of the caller's held mail."""

    after: Word | None = Field(None, description="The `next` of the page before.")


class Inbox(Model):
    """One page of mail, oldest first."""

    messages: list[Mail]
    left: int = Field(0, description="How many more messages follow this page.")
    next: str | None = Field(None, description="Pass this as `after` to get the next page.")


class Ack(AsSession):
    """A session's report of what became of mail in its inbox."""

    message_ids: list[Word] = Field(max_length=ACK_BATCH)
    status: Outcome = Field(
        "delivered", description="Only `delivered` takes mail out of the inbox."
    )
    obstacle: Word | None = Field(
        None,
        description="Why it is `waiting` (request_full, hourly_limit, too_long) "
        "or `held` (unconfirmed, host_setting).",
    )
    answered: bool = Field(
        False, description="With `delivered`: the session has replied to it, with `keep_unread`."
    )


class Changed(Model):
    """How many messages a request applied to."""

    count: int


class StreamEvent(Model):
    """One `data:` line of an event stream. An empty one only shows that the stream is alive."""

    messages: list[Mail] = Field(
        default_factory=list, description="New in the unacknowledged set, oldest first."
    )
    waiting: list[str] | None = Field(
        None, description="First event only: the ids of the whole unacknowledged set."
    )
    gone: list[str] = Field(default_factory=list, description="Ids that have left the set.")
    heartbeat_seconds: float | None = Field(
        None, description="First event only: the longest silence to expect."
    )
    overview: Overview | None = Field(None, description="Sent first, and whenever it changes.")
    updates: list[Sent] = Field(
        default_factory=list,
        description="This session's open questions that cannot be answered now.",
    )
    only_roster: bool = Field(
        False,
        description="On /v1/changes: only what the whole team shares has changed, such as the "
        "roster or the board, and none of the caller's mail.",
    )


class HistoryQuery(Model):
    """A request for the newest messages that the caller sent or received."""

    message_id: Word | None = Field(None, description="Only this message's thread.")
    member: Word | None = Field(None, description="Only traffic with this member.")
    limit: int = Field(20, ge=1, le=1000)
    before: Word | None = Field(None, description="Only messages older than the one with this id.")
    channel: Word | None = Field(None, description="This channel's posts, in place of own traffic.")
    since: float | None = Field(None, description="Only messages sent at or after this Unix time.")
    until: float | None = Field(None, description="Only messages sent before this Unix time.")
    unread_bodies: bool = Field(
        False, description="Also the text of incoming mail that has not been handed over."
    )
    few_recipients: bool = Field(
        False, description="List only the first recipients of mail to @all, as for a post."
    )


class Record(Model):
    """A message in history. Its text is null where the caller may not read it there."""

    message_id: str
    thread_id: str
    from_session_id: str
    from_member: str
    author: Author | None = None
    to: str
    body: str | None
    summary: str | None
    reply_to: str | None
    kind: str
    for_person: bool = False
    channel: str | None = None
    pin: PinMark | None = None
    task: TaskMark | None = None
    files: list[FileInfo] = Field(default_factory=list)
    sent_at: float
    status: str = Field(
        description="With several recipients, that of the one which has come least far."
    )
    recipients: list[Recipient]
    recipients_left_out: int = Field(0, description="Recipients that are not listed.")


class History(Model):
    """One page of history."""

    messages: list[Record] = Field(description="Oldest first.")
    more: bool = Field(description="Older messages did not fit. Ask for them with `before`.")


class Inbound(Model):
    """What the caller wants done with incoming mail."""

    policy: Literal["accept", "hold", "refuse"]


class Mute(Model):
    """A request to refuse one member's mail, or to stop refusing it."""

    member: Word
    muted: bool = True


class Release(Model):
    """A decision on mail that the caller holds for review."""

    message_ids: list[Word] | None = Field(
        None, max_length=ACK_BATCH, description="Default: all held mail."
    )
    discard: bool = Field(False, description="Refuse the mail instead of letting it in.")


def _can_answer(recipient: Recipient) -> bool:
    if recipient.status in ("held", "refused", "expired"):
        return False
    if recipient.reason == reasons.UPGRADE:
        return False
    return recipient.state != "offline" and not recipient.blocked


def why_no_answer_soon(recipients: list[Recipient]) -> str | None:
    """A sentence for the asker, or None if some recipient could answer a question now."""
    if any(_can_answer(recipient) for recipient in recipients):
        return None
    first = recipients[0]
    if first.status in ("refused", "expired"):
        return (
            f"The question to {first.member} was {first.status} ({first.reason}). "
            "No answer will come."
        )
    if first.status == "held" and first.reason in (reasons.HELD, None):
        why = f"{first.member} holds mail for review"
    elif first.status == "held":
        why = f"{first.member}'s session has not seen it ({first.reason})"
    elif first.reason == reasons.UPGRADE:
        why = f"{first.member} must upgrade Brigade to see it"
    elif first.reason == reasons.NO_SESSION_IN_REPOSITORY:
        why = f"Nobody is online in {first.member}"
    elif first.reason == reasons.MEMBER_NOT_IN_REPOSITORY:
        why = f"{first.member} has no session in that repository"
    elif first.blocked:
        why = f"{first.member}'s session is {first.blocked}"
    else:
        why = f"{first.member} is offline"
    return f"{why}. The question waits for them, and the answer will arrive as an ordinary message."
