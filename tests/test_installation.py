"""The launcher and the package, outside the checkout. These download dependencies."""

import json
import signal
import subprocess
import sys
import tomllib
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from packaging.requirements import Requirement

from brigade_mcp import __version__
from brigade_mcp.install.release import Release, is_newer
from tests.install.machines import PYTHON, bare_path, online_env, succeed
from tests.support.claude import copy_plugin
from tests.support.mcp import Mcp
from tests.support.processes import ROOT, wait_for
from tests.support.releases import FIRST_RELEASE, check_out

DEMO_ENDS = "from bob: delivered"
UV = [sys.executable, "-m", "uv", "--quiet"]
# These are the platforms that docs/getting-started.md names.
PLATFORMS = [
    "x86_64-manylinux_2_28",
    "aarch64-manylinux_2_28",
    "x86_64-apple-darwin",
    "aarch64-apple-darwin",
    "x86_64-pc-windows-msvc",
]


@pytest.fixture
def online(tmp_path):
    return online_env(tmp_path / "home")


def manifest_in(folder):
    return json.loads((folder / "plugin.json").read_text())


def test_the_manifest_and_the_package_have_one_version():
    assert manifest_in(ROOT)["version"] == __version__
    assert manifest_in(ROOT / ".codex-plugin")["version"] == __version__
    assert manifest_in(ROOT / ".plugin")["version"] == __version__


def test_the_top_manifest_is_a_copy_of_claude_codes():
    # If it were a link, Codex would ignore every manifest.
    assert not (ROOT / "plugin.json").is_symlink()
    assert manifest_in(ROOT) == manifest_in(ROOT / ".claude-plugin")


def test_the_version_has_risen_since_the_last_release(tmp_path):
    # Claude Code and `brigade upgrade` both go by the version, and would miss a change without it.
    check_out(FIRST_RELEASE, tmp_path)
    assert is_newer(__version__, than=manifest_in(tmp_path)["version"])


@pytest.mark.install
@pytest.mark.timeout(900)
@pytest.mark.slow
def test_the_launcher_survives_a_kill_concurrent_starts_spaces_and_a_change_of_dependencies(
    online, tmp_path, closing
):
    clone = copy_plugin(tmp_path / "a clone")
    env = online | {"XDG_CACHE_HOME": str(tmp_path / "a cache")}
    link = tmp_path / "linked"
    link.symlink_to(clone / "bin" / "brigade")
    first = psutil.Popen([link, "--version"], env=env, stderr=subprocess.DEVNULL)
    some_packages = "a cache/brigade/*/lib/*/site-packages/[c-h]*.dist-info"
    wait_for(lambda: any(tmp_path.glob(some_packages)), 600)
    for process in [first, *first.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(signal.SIGKILL)
    first.wait()

    starts = [
        subprocess.Popen([link, "--version"], env=env, cwd="/", stdout=subprocess.PIPE, text=True)
        for _ in range(3)
    ]
    assert [start.communicate()[0] for start in starts] == [f"brigade {__version__}\n"] * 3

    offline = env | {"PIP_NO_INDEX": "1", "UV_OFFLINE": "1"}
    assert succeed(offline, link, "--version").stderr == ""
    server = closing(Mcp(offline, command=[link, "mcp"]))
    assert server.tools()
    assert psutil.Process(server.process.pid).children() == []

    (folder,) = tmp_path.glob("a cache/brigade/*")
    project = clone / "pyproject.toml"
    project.write_text(project.read_text().replace('"anyio', '"iniconfig", "anyio', 1))
    assert "installing" in succeed(env | {"BRIGADE_VENV": str(folder)}, link, "--version").stderr
    succeed(env, folder / "bin" / "python", "-c", "import iniconfig")


@pytest.mark.install
@pytest.mark.slow
@pytest.mark.timeout(900)
def test_the_demo_and_setup_run_from_a_built_wheel_and_from_a_git_url(online, tmp_path):
    clone = copy_plugin(tmp_path / "clone")
    venv = tmp_path / "venv"
    for step in ("init", "add .", "-c user.name=t -c user.email=t@example.com commit -m first"):
        succeed(online, "git", "-C", clone, *step.split())
    succeed(online, sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path / "dist", clone)
    succeed(online, sys.executable, "-m", "venv", venv)
    pip = [venv / "bin" / "pip", "--quiet"]
    newcomer = online | {
        "PATH": bare_path(tmp_path / "programs"),
        "BRIGADE_HOME": str(tmp_path / "set up"),
        "BRIGADE_VENV": sys.prefix,
    }
    for source in (*(tmp_path / "dist").glob("*.whl"), f"git+{clone.as_uri()}"):
        succeed(online, *pip, "install", "-c", ROOT / "constraints.txt", source)
        assert DEMO_ENDS in succeed(online, venv / "bin" / "brigade", "demo").stdout
        assert __version__ in succeed(online, venv / "bin" / "brigade-mcp", "--version").stdout
        succeed(newcomer, venv / "bin" / "brigade", "setup", "--yes")
        succeed(online, *pip, "uninstall", "--yes", "brigade-mcp")
    assert not Path(online["BRIGADE_HOME"]).exists()

    # The folder is named by its content, so the wheel gave setup the very files of a clone.
    installed = (tmp_path / "set up" / "program" / "current").resolve()
    assert installed.name == Release.running().folder_name
    assert __version__ in succeed(newcomer, installed / "bin" / "brigade", "--version").stdout


@pytest.mark.install
@pytest.mark.slow
@pytest.mark.timeout(900)
def test_every_pinned_dependency_has_a_wheel_for_each_platform_that_we_name(online):
    resolve = [*UV, "pip", "compile", "--python", PYTHON, "--only-binary", ":all:"]
    requirements = [ROOT / "pyproject.toml", "--extra", "postgres", "-c", "constraints.txt"]
    Path(online["HOME"], "constraints.txt").write_text((ROOT / "constraints.txt").read_text())
    for platform in PLATFORMS:
        for version in ("3.11", "3.12", "3.13", "3.14"):
            target = ["--python-platform", platform, "--python-version", version]
            assert "cryptography==" in succeed(online, *resolve, *requirements, *target).stdout


@pytest.mark.install
@pytest.mark.slow
@pytest.mark.timeout(900)
def test_the_lowest_versions_that_we_allow_work(online, tmp_path, start_team):
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    lowest = [
        f"{requirement.name}=={bound.version}"
        for requirement in map(Requirement, declared)
        for bound in requirement.specifier
        if bound.operator == ">="
    ]
    python = tmp_path / "venv" / "bin" / "python"
    succeed(online, PYTHON, "-m", "venv", "--without-pip", tmp_path / "venv")
    succeed(online, *UV, "pip", "install", "--python", python, *lowest)
    brigade = [python, "-P", ROOT / "brigade_mcp" / "__main__.py"]

    assert "uninstall" in succeed(online, *brigade, "--help").stdout  # It imports each command.
    assert DEMO_ENDS in succeed(online, *brigade, "demo").stdout
    team = start_team(program=brigade, scheme="https", tls="self-signed")
    assert "--pinnedpubkey" in team.alice.json("invite", "bob", "--expires", "2h")["command"]
    assert team.alice.json("doctor")["ok"]
