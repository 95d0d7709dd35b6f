from contextlib import closing

import pytest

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
