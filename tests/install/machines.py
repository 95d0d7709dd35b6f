"""What a newcomer's machine has: Python, curl, perhaps Claude Code, and a terminal."""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

from brigade_mcp import __version__
from tests.support.claude import copy_plugin
from tests.support.processes import clean_env, missing, wait_for

PYTHON = Path(sys.executable).resolve()
_INDEX_VARIABLES = (
    "PIP_",
    "UV_",
    "SSL_CERT",
    "REQUESTS_CA",
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "NO_PROXY",
)


def index_variables():
    """The variables by which this machine reaches its package index."""
    return {
        name: value
        for name, value in os.environ.items()
        if name.upper().startswith(_INDEX_VARIABLES)
    }


def online_env(home):
    """A clean environment with no dependencies installed, which can reach the package index."""
    env = clean_env(home, PATH=f"{Path(sys.base_prefix) / 'bin'}:/usr/bin:/bin")
    del env["BRIGADE_VENV"]
    return env | index_variables()


def bare_path(folder, *, python=PYTHON, claude=None):
    """A PATH with only these programs, so that no coding agent of this machine can be found."""
    folder.mkdir(parents=True)
    programs = {"python3": python, "claude": claude}
    for name in ("sh", "bash", "curl", "env", "cat"):
        programs[name] = shutil.which(name) or missing(f"{name} is not installed")
    for name, program in programs.items():
        if program:
            (folder / name).symlink_to(program)
    return str(folder)


def newcomer(team, name, *, claude=None, **env):
    """A person who has joined nothing. Their launcher uses the tests' own environment."""
    return team.stranger(
        name,
        PATH=bare_path(team.folder / f"{name}-programs", claude=claude),
        SHELL="/bin/bash",
        CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC="1",
        **env,
    )


def home_of(person):
    return Path(person.env["HOME"])


def installed_command(person):
    return home_of(person) / ".local" / "bin" / "brigade"


def run(env, *command, stdin=""):
    """Run a command as a script would: with no terminal, even if the tests have one."""
    return subprocess.run(
        command,
        env=env,
        cwd=env["HOME"],
        input=stdin,
        capture_output=True,
        text=True,
        start_new_session=True,
    )


def succeed(env, *command, stdin=""):
    finished = run(env, *command, stdin=stdin)
    assert finished.returncode == 0, finished.stdout + finished.stderr
    return finished


def user_files(person):
    """The content of each file in a home folder, outside Brigade's own folder."""
    return {
        path: path.readlink() if path.is_symlink() else path.read_bytes()
        for path in home_of(person).rglob("*")
        if (path.is_symlink() or path.is_file()) and not path.is_relative_to(person.home)
    }


def borrowed_environment(folder):
    """An environment that a launcher may change, and in which every dependency is already met."""
    subprocess.run([PYTHON, "-m", "venv", "--without-pip", folder], check=True)
    (packages,) = folder.glob("lib/python*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    return str(folder)


def python_without_pip(folder):
    """A copy of this Python with no pip and no ensurepip, as Debian and Ubuntu install it."""
    standard = Path(sysconfig.get_path("stdlib"))
    library = folder / standard.parent.name / standard.name
    library.mkdir(parents=True)
    for entry in standard.iterdir():
        if entry.name not in ("ensurepip", "site-packages", "__pycache__"):
            (library / entry.name).symlink_to(entry)
    for shared in standard.parent.glob("libpython*"):
        (library.parent / shared.name).symlink_to(shared)
    (folder / "bin").mkdir()
    return Path(shutil.copy2(PYTHON, folder / "bin" / "python3"))


def answer(window, question, keys):
    """Wait until a question and its prompt are on a terminal's screen, and type the answer."""

    def is_asked():
        after_it = window.words().partition(question)[2]
        return "[y/n]" in after_it.lower()

    wait_for(is_asked, 90, every=0.1)
    window.press(keys + "\r")


def clone_of_version(version, folder):
    """A copy of this clone that calls itself another version."""
    clone = copy_plugin(folder)
    for name in ("brigade_mcp/__init__.py", "plugin.json", ".claude-plugin/plugin.json"):
        path = clone / name
        path.write_text(path.read_text().replace(f'"{__version__}"', f'"{version}"'))
    return clone
