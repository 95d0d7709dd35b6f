"""Starts a build of the environment, and shows how it goes. This runs on any Python from 3.8."""

from __future__ import annotations

import re
import shutil
import subprocess
import sys
import tempfile
import time

from brigade_mcp.local.system import launching

_IS_NEW_ENOUGH = "import sys; sys.exit(sys.version_info < (3, 11))"
# The newest releases come last, as the pinned dependencies may have no wheels for them yet.
_MINOR_VERSIONS = (14, 13, 12, 11, *range(15, 21))
_SECONDS_BETWEEN_LINES = 5
_LINES_OF_A_FAILURE = 8
_STEP = re.compile(r"^(?:Collecting|Installing collected|Waiting for another) ?([\w.-]*)", re.M)


def new_enough_python() -> str:
    if sys.version_info >= (3, 11):
        return sys.executable
    for minor in _MINOR_VERSIONS:
        found = shutil.which(f"python3.{minor}")
        # A version manager leaves names on the PATH that do not start.
        if found and _succeeds([found, "-I", "-S", "-c", _IS_NEW_ENOUGH]):
            return found
    sys.exit(f"brigade: needs Python 3.11 or newer, and found only {sys.version.split()[0]}.")


def _succeeds(command: list[str]) -> bool:
    return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True).returncode == 0


def _latest_step(output: str) -> str:
    """What the build is doing, in a few words."""
    steps = list(_STEP.finditer(output))
    if not steps:
        return "preparing"
    if steps[-1][0].startswith("Collecting"):
        return f"fetching package {len(steps)}, {steps[-1][1]}"
    if steps[-1][0].startswith("Installing"):
        return "unpacking the packages"
    return "waiting for another start of Brigade"


class _Display:
    """One line that is redrawn in a terminal, and a new line now and then in a log."""

    def __init__(self, folder: str) -> None:
        self._heading = f"brigade: installing dependencies into {folder} (once)\n"
        self._is_terminal = launching.can_redraw_a_line()
        self._started = time.monotonic()
        self._last_line_at = self._started

    def update(self, output: str) -> None:
        if not output:
            return  # The builder has only checked the environment so far.
        text = self._heading
        self._heading = ""
        now = time.monotonic()
        line = f"brigade: {_latest_step(output)} ({now - self._started:.0f} s)"
        if self._is_terminal:
            text += f"\r{line}\033[K"
        elif now - self._last_line_at >= _SECONDS_BETWEEN_LINES:
            text += f"{line}\n"
            self._last_line_at = now
        print(text, end="", file=sys.stderr, flush=True)

    def clear(self) -> None:
        if self._is_terminal:
            print("\r\033[K", end="", file=sys.stderr, flush=True)


def wait_for_build(builder_arguments: list[str], folder: str) -> None:
    """Run the builder to its end, and exit with its last words if it fails.

    It has a session of its own and writes to a file, not to a pipe. So when a coding agent gives
    up on a slow first start, the build still finishes for the next.
    """
    display = _Display(folder)
    with tempfile.TemporaryFile() as log:
        builder = subprocess.Popen(
            [new_enough_python(), "-I", *builder_arguments],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            **launching.detached(),
        )
        is_running = True
        while is_running:
            time.sleep(0.1)
            is_running = builder.poll() is None
            output = launching.read_growing_file(log.fileno(), log.name).decode(errors="replace")
            display.update(output)
    display.clear()
    if builder.returncode:
        last_lines = output.strip().splitlines()[-_LINES_OF_A_FAILURE:]
        sys.exit("\n".join([f"brigade: could not set up {folder}:", *last_lines]))
