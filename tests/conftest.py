import os
import signal
import subprocess
from contextlib import ExitStack

import pytest
from hypothesis import settings

from tests.support.postgres import Postgres, postgres_programs
from tests.support.processes import clean_env, missing
from tests.support.team import Team

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# A shell starts a background job with Ctrl-C ignored, which the programs under test would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A test that runs on both stores has its second run under `scripts/test --all`."""
    for item in items:
        if hasattr(item, "callspec") and "postgres" in item.callspec.id.split("-"):
            item.add_marker(pytest.mark.slow)


@pytest.fixture(autouse=True)
def _nothing_inherited(monkeypatch, tmp_path):
    for name in list(os.environ):
        if name.startswith(("CLAUDE", "ANTHROPIC", "XDG_", "BRIGADE_")) and not name.startswith(
            "BRIGADE_TEST_"
        ):
            monkeypatch.delenv(name)
    for name, value in clean_env(tmp_path / "home").items():
        if name != "PATH":
            monkeypatch.setenv(name, value)


@pytest.fixture
def env(tmp_path):
    """The environment of a person who has joined no team."""
    return clean_env(tmp_path / "home")


@pytest.fixture
def closing():
    """`closing(thing)` returns the thing, and closes it when the test ends."""
    with ExitStack() as stack:

        def register(thing):
            stack.callback(thing.close)
            return thing

        yield register


@pytest.fixture
def certificate(tmp_path):
    """A certificate for localhost that is its own authority, and its key."""
    chain = tmp_path / "cert.pem"
    key = tmp_path / "key.pem"
    command = [
        *("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "2"),
        *("-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost"),
        *("-out", chain, "-keyout", key),
    ]
    subprocess.run(command, check=True, capture_output=True)
    return chain, key


@pytest.fixture(scope="session")
def postgres():
    if not postgres_programs():
        missing("PostgreSQL is not installed")
    server = Postgres()
    yield server
    server.close()


@pytest.fixture(params=["sqlite", "postgres"])
def database(request, tmp_path):
    """A test that uses this runs once on each store."""
    return (
        request.getfixturevalue("postgres").new_database()
        if request.param == "postgres"
        else tmp_path / "relay.db"
    )


@pytest.fixture
def start_team(tmp_path, closing):
    return lambda **flags: closing(Team(tmp_path, **flags))


@pytest.fixture
def team(start_team):
    return start_team()
