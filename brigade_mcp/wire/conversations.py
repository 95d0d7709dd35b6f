"""The web app's view of a person's mail: threads, what is unread, and marking it read.

Reading here takes nothing from a session. Only the person's own mail, such as that at their
terminal, becomes `delivered`, and only when it is named as shown.
"""

from typing import Literal

from pydantic import Field

from brigade_mcp.wire.api import Endpoint
from brigade_mcp.wire.messages import ACK_BATCH, Record
from brigade_mcp.wire.model import Empty, Model, Word
from brigade_mcp.wire.overview import PersonalMail

# A channel's count of unread posts stops here.
MOST_POSTS_COUNTED = 100


class Arrival(PersonalMail):
    """The start of an unread message, with its place."""

    thread_id: str
    kind: str
    sent_at: float


class Unread(Model):
    """What the caller has not read. Mail that has gone to one of their sessions is not counted."""

    total: int
    threads: dict[str, int] = Field(description="By thread id, for the threads that have any.")
    channels: dict[str, int] = Field(
        description=f"By name, for each channel that the caller has joined. "
        f"A count stops at {MOST_POSTS_COUNTED}."
    )
    newest: list[Arrival] = Field(
        description="The newest five that no session will get, oldest first. Posts are left out."
    )
    token_id: str = Field(description="Shows a page that its browser has signed in anew.")


class ThreadsQuery(Model):
    """A request for one page of the caller's threads."""

    only: Literal["all", "personal", "unread"] = Field(
        "all", description="`personal` leaves out the mail of the caller's sessions."
    )
    limit: int = Field(30, ge=1, le=100)
    before: int | None = Field(None, ge=1, le=2**62, description="The `next` of the page before.")


class Thread(Model):
    """A thread, by its first and its latest message."""

    thread_id: str
    members: list[str] = Field(description="The others in its latest message: at most five.")
    members_left_out: int
    subject: str | None = Field(description="The start of its first message, if that may be read.")
    preview: str | None = Field(description="The start of its latest message.")
    message_id: str
    from_member: str
    kind: str
    status: str
    sent_at: float


class Threads(Model):
    """One page of threads, the latest first. A thread with older mail may be on later pages too."""

    threads: list[Thread]
    next: int | None = Field(description="Pass this as `before` to get the next page.")


class ConversationQuery(Model):
    """A request for the newest messages of one thread, or of one channel."""

    message_id: Word | None = Field(None, description="Any message of the thread.")
    channel: Word | None = None
    limit: int = Field(50, ge=1, le=200)
    before: Word | None = Field(None, description="Only messages older than the one with this id.")


class ShownMessage(Record):
    """A message as the person sees it. The text of held mail is left out until it is released."""

    from_name: str | None = Field(None, description="The name of the session that sent it.")
    unread: bool = False
    awaits_reading: bool = Field(False, description="It is `delivered` once it is named as shown.")
    why_no_answer: str | None = Field(None, description="For the caller's own open question.")


class Conversation(Model):
    """One page of a thread or a channel."""

    messages: list[ShownMessage] = Field(description="Oldest first.")
    more: bool = Field(description="Older messages did not fit. Ask for them with `before`.")


class Reading(Model):
    """A report of what the person has read."""

    shown: list[Word] = Field(
        [],
        max_length=ACK_BATCH,
        description="The ids of messages that were before their eyes. "
        "A post also ends the count of the posts before it.",
    )
    everything: bool = Field(False, description="End every count. This delivers nothing.")


# Only a browser calls these. They are no part of the stable API.
UNREAD = Endpoint(
    method="GET",
    path="/v1/unread",
    access="member",
    request=Empty,
    reply=Unread,
    summary="Counts of what the person has not read",
)

THREADS = Endpoint(
    method="GET",
    path="/v1/conversations",
    access="member",
    request=ThreadsQuery,
    reply=Threads,
    summary="List one's own threads",
)

CONVERSATION = Endpoint(
    method="GET",
    path="/v1/conversations/messages",
    access="member",
    request=ConversationQuery,
    reply=Conversation,
    summary="A thread or a channel, as the person sees it",
)

MARK_READ = Endpoint(
    method="POST",
    path="/v1/conversations/read",
    access="member",
    request=Reading,
    reply=Empty,
    summary="Report what the person has read",
)
