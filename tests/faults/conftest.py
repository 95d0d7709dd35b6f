import pytest


@pytest.fixture
def assert_none_broken(request):
    """Fail if a run found broken promises, and tell scripts/test to give no second try.

    A run that only ran out of time, or in which too little went wrong, may be tried again.
    """

    def check(violations):
        if violations:
            request.config.cache.set("broken_promise", request.node.nodeid)
        assert violations == []

    return check
