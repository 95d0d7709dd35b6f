from contextlib import closing

import pytest

from brigade_mcp.wire.ids import new_key
from tests.support.team import UNLIMITED, Team


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="session")
def shared_team(tmp_path_factory):
    """One relay for all the tests that need no flags of their own.

    Its heartbeat is so slow that whatever a stream carries was pushed.
    """
    flags = {**UNLIMITED, "lease_seconds": 3600, "heartbeat_seconds": 1200}
    with closing(Team(tmp_path_factory.mktemp("relay"), **flags)) as team:
        yield team


@pytest.fixture
def port(shared_team):
    return shared_team.relay.flags["port"]


@pytest.fixture
def sender(shared_team):
    """A session of a new member."""
    return shared_team.alice.api.add(f"sender{new_key()}").session()


@pytest.fixture
def receiver(shared_team):
    """A session of another new member."""
    return shared_team.alice.api.add(f"receiver{new_key()}").session()
