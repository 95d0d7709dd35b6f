from contextlib import closing

import pytest

from brigade_mcp.relay.store.opening import open_store
from tests.channels.people import Office


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.slow)])
def database(request, tmp_path):
    if request.param == "postgres":
        return request.getfixturevalue("postgres").new_schema()
    return str(tmp_path / "relay.db")


@pytest.fixture
def store(database):
    with closing(open_store(database)) as store:
        yield store


@pytest.fixture
def office(store):
    """A team of alice, its admin, bob and carol, on each store in turn."""
    return Office(store)
