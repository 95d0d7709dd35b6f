"""The launcher and the package, outside the checkout. These download dependencies."""

import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from brigade_mcp import __version__
from tests.support.claude import copy_plugin
from tests.support.mcp import Mcp
from tests.support.processes import ROOT, clean_env, wait_for

DEMO_ENDS = "from bob: delivered"


@pytest.fixture
def online(tmp_path):
    """A clean environment that can still reach the package index."""
    passed = ("PIP_", "UV_", "SSL_CERT", "REQUESTS_CA", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")
    env = clean_env(tmp_path / "home", PATH=f"{Path(sys.base_prefix) / 'bin'}:/usr/bin:/bin")
    del env["BRIGADE_VENV"]
    return env | {
        name: value for name, value in os.environ.items() if name.upper().startswith(passed)
    }


def run(env, *command):
    done = subprocess.run(command, env=env, cwd=env["HOME"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done


def test_the_manifest_and_the_package_have_one_version():
    assert json.loads((ROOT / "plugin.json").read_text())["version"] == __version__


def test_the_launcher_leaves_a_folder_that_is_not_its_own_alone(env, tmp_path):
    (tmp_path / "mine" / "lib").mkdir(parents=True)
    done = subprocess.run(
        [ROOT / "bin/brigade"],
        env=env | {"BRIGADE_VENV": str(tmp_path / "mine")},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1 and "holds other files" in done.stderr
    assert os.listdir(tmp_path / "mine") == ["lib"]


@pytest.mark.install
@pytest.mark.timeout(900)
def test_the_launcher_survives_a_kill_concurrent_starts_spaces_and_a_change_of_dependencies(
    online, tmp_path, closing
):
    clone, env = (
        copy_plugin(tmp_path / "a clone"),
        online | {"XDG_CACHE_HOME": str(tmp_path / "a cache")},
    )
    (link := tmp_path / "linked").symlink_to(clone / "bin" / "brigade")
    first = psutil.Popen([link, "--version"], env=env, stderr=subprocess.DEVNULL)
    wait_for(
        lambda: any(tmp_path.glob("a cache/brigade/*/lib/*/site-packages/[c-h]*.dist-info")), 600
    )
    for process in [first, *first.children(recursive=True)]:
        process.send_signal(signal.SIGKILL)
    first.wait()

    starts = [
        subprocess.Popen([link, "--version"], env=env, cwd="/", stdout=subprocess.PIPE, text=True)
        for _ in range(3)
    ]
    assert [start.communicate()[0] for start in starts] == [f"brigade {__version__}\n"] * 3

    offline = env | {"PIP_NO_INDEX": "1", "UV_OFFLINE": "1"}
    assert run(offline, link, "--version").stderr == ""
    server = closing(Mcp(offline, command=[link, "mcp"]))
    assert server.tools() and psutil.Process(server.process.pid).children() == []

    (folder,) = tmp_path.glob("a cache/brigade/*")
    project = clone / "pyproject.toml"
    project.write_text(project.read_text().replace('"anyio', '"iniconfig", "anyio', 1))
    assert "installing" in run(env | {"BRIGADE_VENV": str(folder)}, link, "--version").stderr
    run(env, folder / "bin" / "python", "-c", "import iniconfig")


@pytest.mark.install
@pytest.mark.timeout(900)
def test_the_demo_runs_from_a_built_wheel_and_from_a_git_url(online, tmp_path):
    clone, venv = copy_plugin(tmp_path / "clone"), tmp_path / "venv"
    for step in ("init", "add .", "-c user.name=t -c user.email=t@example.com commit -m first"):
        run(online, "git", "-C", clone, *step.split())
    run(online, sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path / "dist", clone)
    run(online, sys.executable, "-m", "venv", venv)
    pip = [venv / "bin" / "pip", "--quiet"]
    for source in (*(tmp_path / "dist").glob("*.whl"), f"git+{clone.as_uri()}"):
        run(online, *pip, "install", "-c", ROOT / "constraints.txt", source)
        assert DEMO_ENDS in run(online, venv / "bin" / "brigade", "demo").stdout
        assert __version__ in run(online, venv / "bin" / "brigade-mcp", "--version").stdout
        run(online, *pip, "uninstall", "--yes", "brigade-mcp")
    assert not Path(online["BRIGADE_HOME"]).exists()
    shutil.rmtree(venv)
