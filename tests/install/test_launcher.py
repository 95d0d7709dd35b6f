"""bin/brigade, on a tiny stand-in project so that a build takes a moment and no network."""

import fcntl
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
import uv

from brigade_mcp.install import builder, environment
from tests.install.machines import PYTHON, bare_path, python_without_pip, run, succeed
from tests.support.claude import copy_plugin
from tests.support.processes import BRIGADE, ROOT, clean_env

LAUNCHER = ROOT / "bin" / "brigade"
TINY_PROJECT = '[project]\ndependencies = ["tiny"]\n[project.optional-dependencies]\n'


@pytest.fixture
def tiny(tmp_path):
    """A clone whose one dependency is a wheel beside it, and whose program prints its Python."""
    clone = copy_plugin(tmp_path / "clone")
    (clone / "pyproject.toml").write_text(TINY_PROJECT)
    (clone / "constraints.txt").write_text("")
    (clone / "brigade_mcp" / "__main__.py").write_text("import tiny")
    with zipfile.ZipFile(clone / "tiny-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("tiny.py", "import sys; print(sys.version_info.minor)")
        wheel.writestr("tiny-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: tiny\nVersion: 1")
        wheel.writestr("tiny-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true")
        wheel.writestr("tiny-1.dist-info/RECORD", "")
    return clone


def offline_env(clone, python):
    folder = clone.parent
    env = clean_env(folder / "home", PATH=bare_path(folder / "programs", python=python))
    del env["BRIGADE_VENV"]
    return env | {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(clone)}


def other_python(minors):
    """A working Python of one of these minor versions, from the PATH or beside this one."""
    for minor in minors:
        beside = Path(sys.base_prefix).parent.glob(f"*3.{minor}*/bin/python3.{minor}")
        for found in filter(None, [*beside, shutil.which(f"python3.{minor}")]):
            if subprocess.run([found, "-V"], capture_output=True).returncode == 0:
                return Path(found), minor
    return pytest.skip("this takes a second version of Python")


def point_python3_at(env, python):
    link = Path(env["PATH"]) / "python3"
    link.unlink()
    link.symlink_to(python)


@pytest.mark.slow
def test_the_environment_is_rebuilt_when_python3_moves_to_another_minor_version(tiny):
    newer, minor = other_python(set(range(11, 15)) - {sys.version_info.minor})
    env = offline_env(tiny, PYTHON)
    assert succeed(env, tiny / "bin/brigade").stdout == f"{sys.version_info.minor}\n"
    (own_python,) = Path(env["HOME"]).glob(".cache/brigade/*/bin/python")

    # A project's own Python may come first on the PATH, which is no reason to rebuild.
    point_python3_at(env, newer)
    assert succeed(env, tiny / "bin/brigade").stderr == ""

    # Here the system has replaced the very Python that the environment was built on.
    own_python.unlink()
    own_python.symlink_to(newer)
    rebuilt = succeed(env, tiny / "bin/brigade")
    assert rebuilt.stdout == f"{minor}\n"
    assert "installing" in rebuilt.stderr


@pytest.mark.slow
def test_the_environment_is_rebuilt_when_its_python_is_gone_but_not_for_a_patch(tiny):
    env = offline_env(tiny, PYTHON)
    succeed(env, tiny / "bin/brigade")
    (folder,) = Path(env["HOME"]).glob(".cache/brigade/*")
    stamp = folder / environment.STAMP
    stamp.write_text(stamp.read_text().replace("python-", "python-patched-"))
    assert succeed(env, tiny / "bin/brigade").stderr == ""

    (folder / "bin" / "python").unlink()
    assert "installing" in succeed(env, tiny / "bin/brigade").stderr


@pytest.mark.slow
def test_an_old_python3_finds_a_newer_one_or_says_what_it_needs(tiny):
    old, minor = other_python([8, 9, 10])
    env = offline_env(tiny, old)
    broken_shim = Path(env["PATH"]) / "python3.14"
    broken_shim.write_text("#!/bin/sh\nexit 127\n")
    broken_shim.chmod(0o755)
    refusal = run(env, tiny / "bin/brigade", "statusline").stderr
    assert f"needs Python 3.11 or newer, and found only 3.{minor}." in refusal

    (Path(env["PATH"]) / "python3.11").symlink_to(PYTHON)
    assert succeed(env, tiny / "bin/brigade").stdout == f"{sys.version_info.minor}\n"


def test_a_build_works_where_locks_behave_as_on_nfs(tiny, tmp_path, monkeypatch):
    # An NFS client turns each flock into this byte-range lock, with its demands on the open mode.
    monkeypatch.setattr(fcntl, "flock", fcntl.lockf)
    env = offline_env(tiny, PYTHON) | {"UV_OFFLINE": "1", "UV_FIND_LINKS": str(tiny)}
    (Path(env["PATH"]) / "uv").symlink_to(uv.find_uv_bin())  # It is quicker than pip.
    for variable, value in env.items():
        monkeypatch.setenv(variable, value)
    folder = str(tmp_path / "environment")

    builder.build(root=str(tiny), folder=folder, extras=set())

    assert environment.is_ready(str(tiny), folder, set())
    subprocess.run([environment.python_in(folder), "-c", "import tiny"], check=True)


@pytest.mark.slow
def test_a_gateways_extra_is_installed_when_it_is_first_run(tiny):
    project = TINY_PROJECT + 'slack = ["lacking"]\nnotify = ["tiny"]\n'
    (tiny / "pyproject.toml").write_text(project)
    env = offline_env(tiny, PYTHON)
    succeed(env, tiny / "bin/brigade", "gateway", "notify")
    (stamp,) = Path(env["HOME"]).glob(f".cache/brigade/*/{environment.STAMP}")
    assert stamp.read_text().split()[2:] == ["notify"]
    assert "lacking" in run(env, tiny / "bin/brigade", "gateway", "slack").stderr


@pytest.mark.slow
def test_a_python_with_no_pip_at_all_is_told_what_to_install(tiny, tmp_path):
    env = offline_env(tiny, python_without_pip(tmp_path / "python"))
    assert "Install python3-venv, python3-pip or uv" in run(env, tiny / "bin/brigade").stderr


@pytest.mark.slow
def test_a_dependency_on_the_users_pythonpath_is_still_installed(tiny, tmp_path):
    with zipfile.ZipFile(tiny / "tiny-1-py3-none-any.whl") as wheel:
        wheel.extractall(tmp_path / "theirs")
    (tmp_path / "theirs" / "tiny.py").write_text("raise SystemExit('theirs')")
    env = offline_env(tiny, PYTHON) | {"PYTHONPATH": str(tmp_path / "theirs")}
    assert succeed(env, tiny / "bin/brigade").stdout == f"{sys.version_info.minor}\n"


@pytest.mark.parametrize("program", [[LAUNCHER], BRIGADE], ids=["launcher", "installed package"])
def test_the_users_own_modules_on_pythonpath_replace_none_of_brigades(env, tmp_path, program):
    (tmp_path / "theirs").mkdir()
    for module in ("mcp", "pydantic", "click", "zlib", "subprocess"):
        (tmp_path / "theirs" / f"{module}.py").write_text("raise SystemExit('theirs')")
    env["PYTHONPATH"] = str(tmp_path / "theirs")
    assert "theirs" not in succeed(env, *program, "mcp").stderr


def test_the_status_line_needs_no_environment_and_loads_next_to_nothing(env, tmp_path):
    env["BRIGADE_VENV"] = str(tmp_path / "never built")

    def modules(*arguments):
        finished = succeed(env, PYTHON, "-I", "-S", "-X", "importtime", *arguments)
        return {line.rpartition("|")[2].strip() for line in finished.stderr.splitlines()}

    added = modules(LAUNCHER, "statusline") - modules("-c", "import os")
    assert added == {"brigade_mcp", "brigade_mcp.local", "brigade_mcp.local.status_line"}
    assert "not joined" in succeed(env, LAUNCHER, "statusline").stdout
    assert not os.path.exists(env["BRIGADE_VENV"])


def test_the_launcher_leaves_a_folder_that_is_not_its_own_alone(env, tmp_path):
    (tmp_path / "mine" / "lib").mkdir(parents=True)
    finished = run(env | {"BRIGADE_VENV": str(tmp_path / "mine")}, LAUNCHER)
    assert finished.returncode == 1
    assert "holds other files" in finished.stderr
    assert os.listdir(tmp_path / "mine") == ["lib"]
