from contextlib import closing

import pytest

from brigade_mcp.relay.store.opening import open_store
from brigade_mcp.wire.ids import new_key
from tests.support.team import UNLIMITED, Team


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(params=["sqlite", "postgres"])
def store(request, tmp_path):
    """Each store in turn, with no relay process."""
    database = tmp_path / "relay.db"
    if request.param == "postgres":
        database = request.getfixturevalue("postgres").new_schema()
    with closing(open_store(str(database))) as store:
        yield store


@pytest.fixture(scope="session")
def file_team(tmp_path_factory):
    """One relay for all the tests that need no flags of their own."""
    with closing(Team(tmp_path_factory.mktemp("files"), **UNLIMITED)) as team:
        yield team


@pytest.fixture
def member(file_team):
    """Makes a new member of that team, who knows their `name` and their `folder`."""

    def make(url=None):
        name = f"m{new_key()}"
        person = file_team.member(name, url)
        person.name = name
        person.folder = file_team.folder / name / "project"
        person.folder.mkdir()
        return person

    return make
