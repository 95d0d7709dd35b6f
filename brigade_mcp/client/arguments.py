"""Turning the arguments that a program gives to `Team` into the fields of requests."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from math import ceil, isfinite

from pydantic import ValidationError

from brigade_mcp.wire.durations import parse_duration, parse_time
from brigade_mcp.wire.errors import InvalidInput, invalid

# Text such as "2d", or a number of seconds.
Duration = str | float | timedelta
# Text such as "7d" or "2026-12-01", a Unix time, a moment, or a time ago.
Moment = str | float | datetime | timedelta


@contextmanager
def checking_arguments() -> Iterator[None]:
    """Turn pydantic's errors into Brigade's own, which also never quote a value."""
    try:
        yield
    except ValidationError as error:
        raise invalid(error) from None


def whole_seconds(duration: Duration | None, *, name: str) -> int | None:
    if duration is None:
        return None
    if isinstance(duration, str):
        return parse_duration(duration, name=name)
    seconds = duration.total_seconds() if isinstance(duration, timedelta) else duration
    if not isfinite(seconds) or seconds <= 0:
        raise InvalidInput(f"{name} must be a length of time above zero.")
    return ceil(seconds)


def unix_time(moment: Moment | None, *, name: str) -> float | None:
    if isinstance(moment, str):
        return parse_time(moment, name=name)
    if isinstance(moment, datetime):
        return moment.timestamp()
    if isinstance(moment, timedelta):
        return time.time() - moment.total_seconds()
    if moment is not None and not isfinite(moment):
        raise InvalidInput(f"{name} must be a finite number.")
    return moment
