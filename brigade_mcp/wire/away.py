"""What waits for a person who is away, as a notify gateway is told. It holds nobody's text."""

from pydantic import Field

from brigade_mcp.wire.model import Model, Seconds, Word


class WaitingQuery(Model):
    """A request for what waits for one person."""

    member: Word
    away_seconds: Seconds = Field(
        600, description="They are away if no online session of theirs was active for this long."
    )


class WaitingMail(Model):
    """One unread message: who sent it, and where it waits."""

    message_id: str
    kind: str = Field(description="question, task or message")
    from_member: str
    repo: str | None = None
    waited_seconds: float


class Waiting(Model):
    """What waits for a person. It is empty unless they are away and have their notices on."""

    member: str
    mail: list[WaitingMail] = Field([], description="The newest hundred, oldest first.")
    left_out: int = 0
    web_url: str | None = Field(None, description="The relay's address, where it knows one.")


class AwayNotices(Model):
    """Whether the caller wants to be told of mail that waits while they are away."""

    enabled: bool = True
