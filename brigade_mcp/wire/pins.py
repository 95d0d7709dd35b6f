"""Pins: posts that every session in a scope is given for as long as they are in force."""

from pydantic import Field

from brigade_mcp.wire.model import Model, Word


class PinMark(Model):
    """What makes a message a pin."""

    scope: str = Field(description="#general, or repo:NAME")
    expires_at: float


class Pin(PinMark):
    """A pin that is in force."""

    message_id: str
    from_member: str
    body: str | None = Field(description="Null where the caller holds, refuses or mutes it.")
    sent_at: float
    seen_by: list[str] | None = Field(
        None, description="For its author and for admins: the members whose sessions have had it."
    )


class Pins(Model):
    """The pins in force, oldest first."""

    pins: list[Pin]
    left_out: int = 0


class PinRef(Model):
    """Names a pin."""

    message_id: Word
