"""An invite's line, from an empty home folder to the round trip, with the machine's own index."""

import os
import shlex
import shutil
import statistics
import time

from benchmarks.common import brigade
from tests.install.machines import bare_path, index_variables, succeed
from tests.support.processes import ROOT, clean_env

ROUNDS = 3


def isolated_claude(folder):
    """A script that runs the tests' private Claude Code with no network, or None without one."""
    fetched = ROOT.glob(".cache/claude-code-*/node_modules/@anthropic-ai/claude-code-*/claude")
    program = os.environ.get("BRIGADE_TEST_CLAUDE") or min(map(str, fetched), key=len, default="")
    unshare = shutil.which("unshare")
    if not (program and unshare):
        return None
    flags = "-n" if os.geteuid() == 0 else "-rn"
    script = folder / "claude"
    script.write_text(f'#!/bin/sh\nexec {shlex.join([unshare, flags, program])} "$@"\n')
    script.chmod(0o755)
    return script


def seconds_for(env, line):
    started = time.perf_counter()
    assert "and back in" in succeed(env, "sh", "-c", f"{line} --yes").stdout
    return time.perf_counter() - started


def measure():
    """Each round has pip, an empty pip cache and no uv."""
    first_runs = []
    second_runs = []
    with brigade("tls") as team:
        claude = isolated_claude(team.folder)
        path = bare_path(team.folder / "programs", claude=claude)
        for number in range(ROUNDS):
            line = team.alice.json("invite", f"bob{number}")["command"]
            env = clean_env(team.folder / f"bob{number}", PATH=path, **index_variables())
            del env["BRIGADE_VENV"]
            first_runs.append(seconds_for(env, line))
            second_runs.append(seconds_for(env, line))
    return {
        "median_s": statistics.median(first_runs),
        "slowest_s": max(first_runs),
        "again_s": statistics.median(second_runs),
        "with_claude_code": int(claude is not None),
    }
