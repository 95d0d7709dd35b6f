import itertools
from contextlib import closing

import pytest

from tests.support.team import Team

_numbers = itertools.count()


@pytest.fixture(scope="module")
def acme(tmp_path_factory):
    """A team that a file's tests share, on a relay with a certificate of its own."""
    folder = tmp_path_factory.mktemp("a team")
    with closing(Team(folder, scheme="https", tls="self-signed", team="acme")) as team:
        yield team


@pytest.fixture
def name():
    """A member's name that no other test has."""
    return f"bob{next(_numbers)}"
