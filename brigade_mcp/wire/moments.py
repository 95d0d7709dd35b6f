"""A point in time as a person or a model writes it."""

import re
from datetime import datetime

from brigade_mcp.wire.errors import InvalidInput
from brigade_mcp.wire.limits import DAY, HOUR, MINUTE

_DURATION = re.compile(r"([0-9]{1,9}) ?([smhdw])")
_SECONDS_IN = {"s": 1, "m": MINUTE, "h": HOUR, "d": DAY, "w": 7 * DAY}


def parse_moment(name: str, text: str, now: float) -> float:
    """The Unix time of a duration before `now`, or of a date. A date with no zone is local.

    `name` is the argument's, for the error.
    """
    duration = _DURATION.fullmatch(text.strip().lower())
    if duration:
        number, unit = duration.groups()
        return now - int(number) * _SECONDS_IN[unit]
    try:
        return datetime.fromisoformat(text.strip()).timestamp()
    except (ValueError, OverflowError, OSError):
        raise InvalidInput(
            f"{name}: give a duration such as 12h or 7d, or a date such as 2026-03-01."
        ) from None
