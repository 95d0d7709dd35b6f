"""A real terminal, whose screen a test can read."""

import shlex
import shutil
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from tests.support.processes import missing


class Window:
    """One program in a tmux server of its own, with exactly the environment given."""

    def __init__(self, command, *, env, cwd, columns=160, rows=50):
        if not shutil.which("tmux"):
            missing("tmux is not installed")
        self._folder = tempfile.TemporaryDirectory()
        self._log = Path(self._folder.name) / "output"
        self._log.touch()
        variables = [f"{name}={value}" for name, value in env.items()]
        program = ["env", "-i", "TERM=xterm-256color", *variables, *map(str, command)]
        self._tmux(
            *("new-session", "-d", "-x", columns, "-y", rows, "-c", cwd, *program, ";"),
            *("set-option", "remain-on-exit", "on", ";"),
            *("pipe-pane", f"cat >> {shlex.quote(str(self._log))}"),
        )
        self.pid = int(self._tmux("display-message", "-p", "#{pane_pid}"))
        self._process = psutil.Process(self.pid)

    def _tmux(self, *arguments):
        socket = f"{self._folder.name}/socket"
        finished = subprocess.run(
            [shutil.which("tmux"), "-u", "-f", "/dev/null", "-S", socket, *map(str, arguments)],
            env={"PATH": "/usr/bin:/bin", "LANG": "C.UTF-8", "HOME": self._folder.name},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        assert finished.returncode == 0, finished.stderr
        return finished.stdout

    def press(self, keys):
        """Send these characters as they are. Enter is `\\r`, and Esc is `\\x1b`."""
        self._tmux("send-keys", "-H", *(f"{byte:02x}" for byte in keys.encode()))

    def text(self, *, styled=False):
        """What is on the screen now."""
        return self._tmux("capture-pane", "-p", *(["-e"] if styled else []))

    def words(self):
        """What is on the screen now, on one line, so that wrapping does not matter."""
        return " ".join(self.text().split())

    def has_rung(self):
        return self._tmux("display-message", "-p", "#{window_bell_flag}").strip() == "1"

    @property
    def screen(self):
        """Every byte that was written to the terminal."""
        return self._log.read_bytes()

    def close(self):
        if not Path(self._folder.name).exists():
            return  # The test has closed it already.
        with suppress(psutil.NoSuchProcess):
            self._process.terminate()
            deadline = time.monotonic() + 10
            while self._process.status() != psutil.STATUS_ZOMBIE and time.monotonic() < deadline:
                time.sleep(0.05)
            self._process.kill()
        self._tmux("kill-server")
        self._folder.cleanup()
