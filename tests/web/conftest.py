import pytest

from tests.support.browser import Browsers, Chromium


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
