import pytest

from tests.support.releases import FIRST_RELEASE, check_out


@pytest.fixture(scope="session")
def first_release(tmp_path_factory):
    """The command that runs the first release."""
    return check_out(FIRST_RELEASE, tmp_path_factory.mktemp("first-release"))
