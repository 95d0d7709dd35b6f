from contextlib import closing

import pytest

from brigade_mcp.relay.store.opening import open_store


@pytest.fixture
def store(database):
    with closing(open_store(str(database))) as store:
        yield store


@pytest.fixture
def start(start_team, database):
    """Starts a relay on each store in turn, and gives a session each of alice, the admin, and bob."""

    def start(**flags):
        team = start_team(database=database, **flags)
        team.a, team.b = team.alice.api.session("alices"), team.alice.api.add("bob").session("bobs")
        return team

    return start


@pytest.fixture
def team(start):
    return start()
