"""The one catalogue of errors. A message says what happened and what to do, and never holds a secret."""

from typing import ClassVar

from pydantic import ValidationError


class BrigadeError(Exception):
    code: ClassVar[str] = "unavailable"
    http_status: ClassVar[int] = 503

    def __init__(self, message: str, *, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.retry_after = retry_after

    def __str__(self) -> str:
        return f"{self.code}: {self.message}"


class Unavailable(BrigadeError):
    pass


class Unauthenticated(BrigadeError):
    code, http_status = "unauthenticated", 401


class Unauthorized(BrigadeError):
    code, http_status = "unauthorized", 403


class NotFound(BrigadeError):
    code, http_status = "not_found", 404


class Conflict(BrigadeError):
    code, http_status = "conflict", 409


class InvalidInput(BrigadeError):
    code, http_status = "invalid_input", 400


class TooLarge(InvalidInput):
    http_status = 413


class RateLimited(BrigadeError):
    code, http_status = "rate_limited", 429


class LoopDetected(BrigadeError):
    code, http_status = "loop_detected", 409


BY_CODE = {kind.code: kind for kind in BrigadeError.__subclasses__()}


def invalid(error: ValidationError) -> InvalidInput:
    """Name each field at fault, without its value, which may be a secret."""
    faults = [
        f"{'.'.join(map(str, fault['loc'])) or 'input'}: {fault['msg'].removeprefix('Value error, ')}"
        for fault in error.errors(include_input=False, include_url=False)[:5]
    ]
    return InvalidInput("; ".join(faults) + ".")
