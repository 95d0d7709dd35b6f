import pytest

from tests.support.team import UNLIMITED


@pytest.fixture
def team(start_team):
    return start_team(**UNLIMITED)


@pytest.fixture
def connect(team, closing):
    """`connect(Driver, "bob")` gives a new member that agent, connected to Brigade."""

    def connect_agent(driver, member):
        agent = closing(driver(team.joined(member)))
        agent.connect()
        return agent

    return connect_agent
