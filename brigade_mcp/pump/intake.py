"""The two limits on how much mail a session takes, from all senders and by all ways in together.

One bounds what is added between two model requests, so that mail cannot make a request too large
for the model. The other bounds an hour with no person's prompt, so that mail cannot spend an absent
user's quota. Each lets one message through when nothing else has been taken, however long it is.
"""

import os
from collections import deque
from dataclasses import dataclass
from typing import Self

from brigade_mcp.wire.errors import InvalidInput
from brigade_mcp.wire.messages import Obstacle

HOUR_SECONDS = 3600


def number_setting(variable: str, default: int) -> int:
    """The positive whole number in an environment variable."""
    text = os.environ.get(variable, "").strip()
    if not text:
        return default
    if not text.isdecimal() or len(text) > 18 or int(text) == 0:
        raise InvalidInput(f"{variable} must be a whole number above 0, such as {default}.")
    return int(text)


@dataclass(frozen=True, kw_only=True)
class IntakeLimits:
    """Both limits, in characters as they are written."""

    request_chars: int = 60_000
    hourly_chars: int = 300_000

    @classmethod
    def from_environment(cls) -> Self:
        return cls(
            request_chars=number_setting("BRIGADE_INTAKE_REQUEST_CHARS", cls.request_chars),
            hourly_chars=number_setting("BRIGADE_INTAKE_HOURLY_CHARS", cls.hourly_chars),
        )


@dataclass(kw_only=True)
class _Second:
    """All the mail that was taken within one second. However much comes, an hour has few."""

    first_at: float
    last_at: float
    chars: int = 0


@dataclass(kw_only=True)
class Charge:
    """Mail that was taken at one time, and that can be refunded."""

    second: _Second
    chars: int


class Intake:
    """Counts the mail that has been taken. It does no I/O, and is told the time.

    A host reports no model request, so requests are inferred. Between two of them come first the
    results of tools, then the event that the tools are done, and then context and posts.
    """

    def __init__(self, limits: IntakeLimits) -> None:
        self._limits = limits
        self._in_results = 0
        self._in_request = 0
        self._hour: deque[_Second] = deque()
        self._in_hour = 0
        self.last_taken_at = float("-inf")

    def take(self, now: float, chars: int, *, as_result: bool = False) -> Charge:
        """Count mail that goes into the main conversation."""
        self._in_request += chars
        if as_result:
            self._in_results += chars
        self.last_taken_at = now
        return self.take_for_subagent(now, chars)

    def take_for_subagent(self, now: float, chars: int) -> Charge:
        """Count mail that costs the user as much, but is no part of the main model's requests."""
        if not self._hour or now >= self._hour[-1].first_at + 1:
            self._hour.append(_Second(first_at=now, last_at=now))
        second = self._hour[-1]
        second.last_at = now
        second.chars += chars
        self._in_hour += chars
        return Charge(second=second, chars=chars)

    def refund(self, charge: Charge) -> None:
        """Stop counting mail towards the hour."""
        # Nothing is left of a second that no longer counts.
        chars = min(charge.chars, charge.second.chars)
        charge.second.chars -= chars
        self._in_hour -= chars
        charge.chars = 0

    def note_tool_call(self) -> None:
        """The model has called a tool, so it has seen all but the results of that same batch."""
        self._in_request = self._in_results

    def note_tools_done(self) -> None:
        self._in_request = self._in_results
        self._in_results = 0

    def note_all_seen(self) -> None:
        """The model has had a request with everything that was taken so far."""
        self._in_request = 0
        self._in_results = 0

    def note_person(self) -> None:
        """A person is there, so the hour starts afresh."""
        while self._hour:
            self._forget_oldest()

    def room(self, now: float, *, promised: int = 0) -> int:
        """How much more fits in both limits, after `promised` characters that are on their way."""
        self._forget_old(now)
        in_request = self._limits.request_chars - self._in_request
        in_hour = self._limits.hourly_chars - self._in_hour
        return min(in_request, in_hour) - promised

    def obstacle(self, now: float, chars: int, *, promised: int = 0) -> Obstacle | None:
        """The limit that keeps out a single message of this size."""
        if self.is_over_hour(now, chars):
            return "hourly_limit"
        if self._in_request + promised == 0:
            return None
        return "request_full" if chars > self.room(now, promised=promised) else None

    def is_over_hour(self, now: float, chars: int) -> bool:
        self._forget_old(now)
        return self._in_hour > 0 and self._in_hour + chars > self._limits.hourly_chars

    def hour_eases_at(self) -> float:
        """When the oldest mail stops counting."""
        return self._hour[0].last_at + HOUR_SECONDS if self._hour else float("inf")

    def _forget_old(self, now: float) -> None:
        while now >= self.hour_eases_at():
            self._forget_oldest()

    def _forget_oldest(self) -> None:
        second = self._hour.popleft()
        self._in_hour -= second.chars
        second.chars = 0
