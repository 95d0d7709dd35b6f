"""The one catalogue of errors.

A message says what happened and what to do, and never holds a secret.
"""

from typing import ClassVar

from pydantic import ValidationError

_FAULTS_NAMED = 5


class BrigadeError(Exception):
    """The base of every error that Brigade reports.

    `code` is the same in the HTTP API, the tools and the commands. `retry_after` is the number of
    seconds to wait before trying again, where that is known.
    """

    code: ClassVar[str] = "unavailable"
    http_status: ClassVar[int] = 503

    def __init__(self, message: str, *, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.retry_after = retry_after

    def __str__(self) -> str:
        return f"{self.code}: {self.message}"


class Unavailable(BrigadeError):
    """The relay, or something that it needs, cannot be reached now. Trying again may work."""


class Unauthenticated(BrigadeError):
    """There is no valid token or invite."""

    code = "unauthenticated"
    http_status = 401


class Unauthorized(BrigadeError):
    """The caller may not do this, or the relay's certificate is not trusted."""

    code = "unauthorized"
    http_status = 403


class NotFound(BrigadeError):
    """There is no such thing in this team."""

    code = "not_found"
    http_status = 404


class Conflict(BrigadeError):
    """The request clashes with what exists, such as a taken name or a reused key."""

    code = "conflict"
    http_status = 409


class InvalidInput(BrigadeError):
    """The input is malformed, or of the wrong type. Sending it again will not help."""

    code = "invalid_input"
    http_status = 400


class WrongMethod(InvalidInput):
    """The route exists, but not for this HTTP method."""

    http_status = 405


class TooLarge(InvalidInput):
    """A body or a request is over its limit."""

    http_status = 413


class HeadersTooLarge(InvalidInput):
    """A request's line and headers are over their limit."""

    http_status = 431


class RateLimited(BrigadeError):
    """A limit on a rate, a backlog or a count was reached. It may pass later."""

    code = "rate_limited"
    http_status = 429


class LoopDetected(BrigadeError):
    """A guard against sessions that answer each other for ever stopped the message."""

    code = "loop_detected"
    http_status = 409


BY_CODE = {kind.code: kind for kind in BrigadeError.__subclasses__()}


def invalid(error: ValidationError) -> InvalidInput:
    """Name each field at fault, without its value, which may be a secret."""
    faults = []
    for fault in error.errors(include_input=False, include_url=False)[:_FAULTS_NAMED]:
        field = ".".join(str(part) for part in fault["loc"]) or "input"
        problem = fault["msg"].removeprefix("Value error, ")
        faults.append(f"{field}: {problem}")
    return InvalidInput("; ".join(faults) + ".")
