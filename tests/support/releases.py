"""Earlier releases, taken from git history, to run beside this one."""

import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.processes import ROOT

FIRST_RELEASE = "28a2486"


def check_out(commit, folder):
    """Write a release's files into a folder, and return the command that runs it."""
    archive = subprocess.run(["git", "-C", ROOT, "archive", commit], capture_output=True)
    if archive.returncode:
        pytest.skip(f"commit {commit} is not in this clone's history")
    Path(folder).mkdir(parents=True, exist_ok=True)
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    return [sys.executable, "-P", str(Path(folder) / "brigade_mcp" / "__main__.py")]


def mark_ready(clone, environment):
    """Tell the first release's launcher that an environment has what it needs.

    It would ask for parts of uvicorn that it never uses, and that the tests do not install.
    """
    launcher = runpy.run_path(str(Path(clone) / "bin" / "brigade"))
    (Path(environment) / launcher["STAMP"]).write_text(launcher["checksum"]())
