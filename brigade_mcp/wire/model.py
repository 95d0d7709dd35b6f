"""The base of everything that crosses the wire."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field


class Model(BaseModel):
    """A request or a reply.

    Unknown fields are ignored, and replies type their states as `str`, so that a newer peer breaks
    nothing.
    """

    model_config = ConfigDict(extra="ignore", defer_build=True)


class Empty(Model):
    """A request or a reply with no fields."""


class ErrorDetail(Model):
    """What went wrong, and when to try again if that may help."""

    code: str
    message: str
    retry_after: float | None = None


class ErrorReply(Model):
    """The body of every refusal."""

    error: ErrorDetail


# PostgreSQL cannot store NUL in text. Bodies and summaries may hold one, and are stored as bytes.
Line = Annotated[str, Field(pattern=r"^[^\x00]*$")]
Word = Annotated[str, Field(pattern=r"^[^\x00]*$", min_length=1, max_length=400)]
SessionId = Annotated[str, Field(pattern=r"^(ses|cli)_[0-9a-f]{16}$")]
Token = Annotated[str, Field(pattern=r"^brg_[0-9a-f]{64}$", repr=False)]
Epoch = Annotated[int, Field(ge=0, le=2**31 - 2)]
Seconds = Annotated[int, Field(ge=1, le=10 * 366 * 86_400)]
