"""What a person can see without asking a model: their own overview, and an admin's view."""

from pydantic import Field

from brigade_mcp.wire.model import Model, Seconds


class PersonalMail(Model):
    """The start of an unread message that is meant for the person, for a notification."""

    message_id: str
    from_member: str
    preview: str = Field(description="The summary, or else the start of the body, on one line.")


class Overview(Model):
    """What a member's status line shows."""

    team: str
    relay_version: str
    online: int = Field(description="People with a session online, this member included.")
    held: int = Field(description="Messages that this member holds for review.")
    for_person: int = Field(description="Unread messages that are meant for the person.")
    newest_for_person: list[PersonalMail] = Field([], description="At most five, oldest first.")
    pins_stamp: str | None = Field(
        None,
        description="Changes when the pins in force do, or this member's hold, refusal or mutes. "
        "It is null while the team has no pins.",
    )
    edits_stamp: str | None = Field(
        None,
        description="Changes when the shared edits or claims in the team do, or this member's "
        "hold, refusal or mutes. It is null while there are none.",
    )


class ActivityQuery(Model):
    """How far back an admin wants messages counted."""

    since_seconds: Seconds = 7 * 86_400


class MemberActivity(Model):
    """How much one member has used the team."""

    member: str
    sessions_online: int
    last_used_at: float | None
    sent: int
    received: int


class StuckMail(Model):
    """A message that has waited for over a minute. It has none of the sender's text."""

    message_id: str
    from_member: str
    to_member: str
    sent_at: float
    status: str
    reason: str


class Activity(Model):
    """Who is active, and which mail is stuck."""

    members: list[MemberActivity]
    stuck: list[StuckMail] = Field(description="The oldest hundred.")
    stuck_left_out: int = 0
