from contextlib import closing

import pytest

from brigade_mcp.wire.ids import new_key
from tests.support.browser import Browsers, Chromium
from tests.support.team import UNLIMITED, Team


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "chromium" in getattr(item, "fixturenames", ()):
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session")
def chromium():
    with Chromium() as started:
        yield started


@pytest.fixture
def browsers(chromium):
    with Browsers(chromium) as opened:
        yield opened


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    """One relay for the tests of a module that never stop it."""
    flags = {**UNLIMITED, "failed_logins_per_minute": 10**6, "log_level": "debug"}
    with closing(Team(tmp_path_factory.mktemp("team"), **flags)) as team:
        yield team


@pytest.fixture
def admin(shared):
    """The API as alice, the shared relay's admin."""
    return shared.alice.api


@pytest.fixture
def name():
    """A name that no member has."""
    return f"pat{new_key()[:8]}"


@pytest.fixture
def member(admin):
    """The API as a new member of the shared relay, who has one device."""
    return admin.add(f"bob{new_key()[:8]}")
