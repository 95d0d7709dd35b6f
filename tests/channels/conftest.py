from contextlib import closing

import pytest

from brigade_mcp.relay.store.opening import open_store
from tests.channels.people import Office


@pytest.fixture(params=["sqlite", "postgres"])
def store(request, tmp_path):
    database = tmp_path / "relay.db"
    if request.param == "postgres":
        database = request.getfixturevalue("postgres").new_schema()
    with closing(open_store(str(database))) as store:
        yield store


@pytest.fixture
def office(store):
    """A team of alice, its admin, bob and carol, on each store in turn."""
    return Office(store)
