from contextlib import closing

import pytest

from brigade_mcp.relay.store.opening import open_store
from tests.support.rules import DirectTeam


@pytest.fixture(params=["sqlite", "postgres"])
def database(request, tmp_path):
    """A test that uses this runs once on each store. One with no relay process needs less."""
    if request.param == "sqlite":
        return tmp_path / "relay.db"
    postgres = request.getfixturevalue("postgres")
    return postgres.new_schema() if "store" in request.fixturenames else postgres.new_database()


@pytest.fixture
def store(database):
    with closing(open_store(str(database))) as store:
        yield store


@pytest.fixture
def direct(store):
    """A team of alice and bob on each store in turn, with no relay process."""
    team = DirectTeam(store)
    team.bob = team.add("bob")
    return team


@pytest.fixture
def start(start_team, database):
    """Starts a relay on each store in turn. Session `a` is alice's, the admin's, and `b` bob's."""

    def start(**flags):
        team = start_team(database=database, **flags)
        team.a = team.alice.api.session("alices")
        team.b = team.alice.api.add("bob").session("bobs")
        return team

    return start


@pytest.fixture
def team(start):
    return start()
