from contextlib import closing

import pytest

from brigade_mcp.relay.store.opening import open_store
from tests.search.searching import SearchTeam


@pytest.fixture(params=["sqlite", "postgres"])
def database(request, tmp_path):
    if request.param == "sqlite":
        return tmp_path / "relay.db"
    return request.getfixturevalue("postgres").new_schema()


@pytest.fixture
def store(database):
    with closing(open_store(str(database))) as store:
        yield store


@pytest.fixture
def team(store):
    """alice, bob and carol on each store in turn, with no relay process."""
    return SearchTeam(store)
