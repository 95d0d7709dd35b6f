import pytest

from tests.bridge.program import Program
from tests.support.mcp import Mcp


@pytest.fixture
def program(env):
    return Program(env["BRIGADE_BRIDGE_DIR"])


@pytest.fixture
def mcp(env, closing):
    return closing(Mcp(env))
