import pytest

from tests.support.team import UNLIMITED, Team


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    """One relay for the tests of a module that never stop it. Its pages are small."""
    team = Team(tmp_path_factory.mktemp("team"), page_bytes=4096, **UNLIMITED)
    yield team
    team.close()
