"""Assertions that many tests share."""

from contextlib import contextmanager

import pytest

from brigade_mcp.wire.errors import BrigadeError
from tests.support.mcp import ToolError
from tests.support.team import Refused


@contextmanager
def refused(code, *mentions):
    with pytest.raises((Refused, ToolError, BrigadeError)) as caught:
        yield caught
    assert caught.value.code == code, caught.value
    for words in mentions:
        assert words in str(caught.value)
