"""Reading the durations and dates that people and models type, such as `2d` and `2026-12-01`."""

import re
import time
from datetime import datetime

from brigade_mcp.wire.errors import InvalidInput
from brigade_mcp.wire.limits import DAY, HOUR, MINUTE

_SECONDS_IN = {"": 1, "s": 1, "m": MINUTE, "h": HOUR, "d": DAY, "w": 7 * DAY}
_DURATION = re.compile(r"([1-9][0-9]{0,8}) ?([smhdw]?)")
# Python also reads `20261201` as a date, which could as well be a number of seconds.
_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")


def _seconds(text: str) -> int | None:
    match = _DURATION.fullmatch(text.strip().lower())
    if match is None:
        return None
    return int(match[1]) * _SECONDS_IN[match[2]]


def parse_duration(text: str, *, name: str = "A duration") -> int:
    """The seconds in `90`, `30m`, `12h`, `2d` or `1w`. An error calls the value `name`."""
    seconds = _seconds(text)
    if seconds is None:
        raise InvalidInput(f"{name} must be a whole number of seconds, or like 30m, 12h or 7d.")
    return seconds


def parse_time(text: str, *, name: str = "A time") -> float:
    """The Unix time of a date, a date and time, or a duration ago. An error calls it `name`.

    A date alone means the start of that day. With no offset, the local time zone applies.
    """
    text = text.strip()
    if _DATE.match(text):
        try:
            return datetime.fromisoformat(text).timestamp()
        except (ValueError, OverflowError, OSError):
            raise InvalidInput(
                f"{name} is no valid date. Write it like 2026-12-01 or 2026-12-01T14:30."
            ) from None
    # A bare number is refused, as a year or a Unix time would be misread as so many seconds ago.
    seconds = None if text.isdigit() else _seconds(text)
    if seconds is None:
        raise InvalidInput(
            f"{name} must be a date like 2026-12-01, or a time ago like 30m, 12h or 7d."
        )
    return time.time() - seconds
