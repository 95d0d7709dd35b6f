"""The durations and dates that people, models and programs give."""

import time
from datetime import UTC, datetime, timedelta

import pytest

from brigade_mcp import InvalidInput
from brigade_mcp.client.arguments import unix_time, whole_seconds
from brigade_mcp.wire.durations import parse_duration, parse_time


@pytest.mark.parametrize(
    ("text", "seconds"),
    [("90", 90), ("30m", 1800), (" 12 H ", 43_200), ("2d", 172_800), ("1w", 604_800)],
)
def test_a_duration_is_a_whole_number_with_a_unit(text, seconds):
    assert parse_duration(text) == seconds


@pytest.mark.parametrize("text", ["", "0", "-1d", "1.5h", "2 days", "1e9", "9" * 5000])
def test_anything_else_is_no_duration_and_the_error_names_the_argument(text):
    with pytest.raises(InvalidInput, match="pin_for must be"):
        parse_duration(text, name="pin_for")


def test_a_time_is_a_local_date_a_time_with_an_offset_or_a_duration_ago():
    assert parse_time("2026-12-01") == time.mktime((2026, 12, 1, 0, 0, 0, 0, 0, -1))
    assert parse_time("1970-01-02T01:00+01:00") == 86_400
    earliest = time.time() - 7 * 86_400
    assert earliest <= parse_time("7d") <= time.time() - 7 * 86_400


@pytest.mark.parametrize("text", ["2026", "1766000000", "2026-13-01", "0000-01-01", "last week"])
def test_a_bare_number_or_an_impossible_date_is_no_time(text):
    with pytest.raises(InvalidInput, match=r"since .*2026-12-01"):
        parse_time(text, name="since")


def test_a_program_may_give_pythons_own_types():
    assert whole_seconds(timedelta(days=2), name="pin_for") == 172_800
    assert whole_seconds(0.5, name="pin_for") == 1
    assert unix_time(datetime(1970, 1, 2, tzinfo=UTC), name="since") == 86_400
    assert unix_time(timedelta(hours=1), name="since") <= time.time() - 3600


@pytest.mark.parametrize("number", [0, -1, float("nan"), float("inf")])
def test_a_pin_for_no_time_is_refused_and_not_sent_as_a_plain_post(number):
    with pytest.raises(InvalidInput, match="pin_for"):
        whole_seconds(number, name="pin_for")
