import time
from contextlib import closing
from types import SimpleNamespace

import pytest

from brigade_mcp.relay.store import base
from brigade_mcp.relay.store.opening import open_store
from tests.tasks.people import Clock, Office


@pytest.fixture(scope="module", params=["sqlite", "postgres"])
def store(request, tmp_path_factory):
    """A module's tests share each store, and each has a team of its own there."""
    database = tmp_path_factory.mktemp("tasks") / "relay.db"
    if request.param == "postgres":
        database = request.getfixturevalue("postgres").new_schema()
    with closing(open_store(str(database))) as store:
        yield store


@pytest.fixture
def open_office(store, monkeypatch):
    """Makes a team whose clock the test can move. Each keyword is a limit."""
    clock = Clock()
    monkeypatch.setattr(base, "time", SimpleNamespace(time=lambda: time.time() + clock.ahead))
    return lambda **limits: Office(store, clock, **limits)


@pytest.fixture
def office(open_office):
    return open_office()
