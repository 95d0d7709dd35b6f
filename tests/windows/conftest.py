import shutil
from contextlib import closing

import pytest

from tests.support import windows_programs
from tests.support.processes import missing
from tests.support.team import UNLIMITED, Team
from tests.windows.wine import Wine


@pytest.fixture(scope="session")
def wine(tmp_path_factory):
    if not shutil.which("wine"):
        missing("Wine is not installed")
    if not windows_programs.are_fetched():
        missing("Python for Windows has not been fetched. `scripts/test --all` needs micromamba")
    with closing(Wine(tmp_path_factory.mktemp("wine"))) as wine:
        wine.boot()
        yield wine


@pytest.fixture(scope="session")
def acme(wine, tmp_path_factory):
    """A team whose relay runs on Linux, with a certificate of its own."""
    folder = tmp_path_factory.mktemp("acme")
    flags = {"scheme": "https", "tls": "self-signed", "team": "acme", **UNLIMITED}
    with closing(Team(folder, **flags)) as team:
        yield team


@pytest.fixture(scope="session")
def setup_output(wine, acme):
    """What zoe saw when she ran her invite's line on a new Windows."""
    line = acme.alice.json("invite", "zoe")["windows_command"]
    finished = wine.powershell(f"{line} --yes")
    assert finished.returncode == 0, finished.stdout + finished.stderr
    # The server's first start compiles its modules, for which no later test should have to wait.
    wine.ok(wine.brigade, "mcp")
    return finished.stdout


@pytest.fixture
def zoe(wine, setup_output):
    """The Windows on which Brigade is installed, and has joined acme."""
    return wine
