"""Tests here share one relay and one server where they can, as each takes a second to start."""

import itertools

import pytest

from tests.support.mcp import Mcp
from tests.support.processes import clean_env
from tests.support.team import UNLIMITED, Team

_numbers = itertools.count()


@pytest.fixture(scope="module")
def shared_team(tmp_path_factory):
    team = Team(tmp_path_factory.mktemp("team"), sessions_per_member=10_000, **UNLIMITED)
    yield team
    team.close()


@pytest.fixture
def new_member(shared_team):
    """Returns a function that adds someone to the shared team. Their `name` is their own."""

    def add():
        name = f"member{next(_numbers)}"
        person = shared_team.member(name)
        person.name = name
        return person

    return add


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """A server whose user has joined no team."""
    server = Mcp(clean_env(tmp_path_factory.mktemp("home")))
    yield server
    server.close()
