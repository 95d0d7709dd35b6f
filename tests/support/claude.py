"""The real Claude Code: the private copy that scripts/test fetches, talking to a scripted model."""

import json
import os
import shutil
import socket
import subprocess
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

import psutil

from tests.support.model import Model
from tests.support.processes import ROOT, missing, stop, wait_for

TOOLS = "mcp__plugin_brigade_team,Bash"
PLUGIN_PARTS = (
    ".claude-plugin",
    ".codex-plugin",
    ".plugin",
    "agents",
    "bin",
    "brigade_mcp",
    "hooks",
    "skills",
)

# The kernel may put tunnel devices, which lead nowhere, in a new network namespace.
_HARMLESS_DEVICES = ("lo", "tunl", "sit", "ip6", "gre", "erspan")

# This runs a command with a private /etc, in which /etc/claude-code is the folder in "$1".
_WITH_MANAGED_FOLDER = """
set -e
mkdir "$1.etc"
mount --rbind /etc "$1.etc"
mount -t tmpfs tmpfs /etc
for entry in "$1.etc"/*; do
    [ "${entry##*/}" = claude-code ] || ln -s "$entry" /etc/
done
cp -r "$1" /etc/claude-code
shift
exec "$@"
"""


def scripted_env(model, runtime):
    return {
        "TMPDIR": runtime,
        "XDG_RUNTIME_DIR": runtime,
        "ANTHROPIC_BASE_URL": model.url,
        "ANTHROPIC_API_KEY": "scripted-model",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "MCP_TIMEOUT": "120000",  # On a loaded machine a server can need more than the usual 30 s.
        "ENABLE_TOOL_SEARCH": "false",
    }


def claude_program():
    program = os.environ.get("BRIGADE_TEST_CLAUDE")
    if not program:
        missing("no private copy of Claude Code: scripts/test fetches one where npm is installed")
    require_only_loopback()
    return program


def require_only_loopback():
    if any(not name.startswith(_HARMLESS_DEVICES) for _, name in socket.if_nameindex()):
        missing(
            "a coding agent runs only with no network but loopback: "
            "scripts/test sees to that where unshare works"
        )


def copy_plugin(target):
    """What a user's clone holds, without the environments and caches of this checkout."""
    for part in PLUGIN_PARTS:
        if (ROOT / part).exists():
            shutil.copytree(ROOT / part, target / part)
    for name in ("plugin.json", "pyproject.toml", "constraints.txt", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, target / name, follow_symlinks=False)
    return target


def claude_command(env, *args):
    """Run a subcommand that needs no model, and return what it prints."""
    done = subprocess.run(
        [claude_program(), *map(str, args)],
        env=env | {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"},
        cwd=env["HOME"],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def run_once(env, script, prompt):
    """Run `claude -p PROMPT`, as a script would. The finished process also has its `model`."""
    model = Model(script)
    # By default the run goes ahead without a server that is slow to start.
    patience = {
        "MCP_CONNECTION_NONBLOCKING": "0",
        "MCP_CONNECT_TIMEOUT_MS": "90000",
        "MCP_TIMEOUT": "90000",
    }
    try:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as runtime:
            done = subprocess.run(
                [claude_program(), "-p", prompt, "--plugin-dir", ROOT, "--allowedTools", TOOLS],
                env=scripted_env(model, runtime) | patience | env,
                cwd=env["HOME"],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                timeout=120,
            )
    finally:
        model.close()
    done.model = model
    return done


def stop_background_sessions(env):
    """End the daemon that this test's Claude Code started, and all that runs under it."""
    lock = Path(env["HOME"]) / ".claude" / "daemon.lock"
    with suppress(FileNotFoundError, psutil.NoSuchProcess):
        daemon = psutil.Process(json.loads(lock.read_text())["pid"])
        if daemon.environ().get("HOME") == env["HOME"]:
            for process in [daemon, *daemon.children(recursive=True)]:
                with suppress(psutil.NoSuchProcess):
                    process.kill()


class Claude:
    """One long-lived `claude -p`, whose input and output are streams of JSON.

    With `plugin=None` it loads whatever is installed in its home. `managed` is a folder of managed
    settings, which only this process sees.
    """

    def __init__(
        self,
        env,
        script=lambda request: "ok",
        *,
        args=(),
        plugin=ROOT,
        folder="project",
        allowed=TOOLS,
        managed=None,
    ):
        command = [claude_program(), "-p", "--verbose", "--allowedTools", allowed]
        command += ["--input-format", "stream-json", "--output-format", "stream-json"]
        if plugin:
            command += ["--plugin-dir", plugin]
        if managed:
            private_mounts = ["unshare", "--mount", "--propagation", "private"]
            command = [*private_mounts, "sh", "-c", _WITH_MANAGED_FOLDER, "sh", managed, *command]
        project = Path(env["HOME"]) / folder
        project.mkdir(exist_ok=True)

        self.model = Model(script)
        self.events = []
        self._runtime = tempfile.TemporaryDirectory()  # A socket's path must be short.
        self.process = subprocess.Popen(
            [*command, *args],
            cwd=project,
            env=scripted_env(self.model, self._runtime.name) | env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self):
        with self.process.stdout as lines:
            for line in lines:
                with suppress(ValueError):
                    self.events.append(json.loads(line))

    @property
    def turns(self):
        """How many turns have ended."""
        return sum(event["type"] == "result" for event in self.events)

    def say(self, text):
        line = json.dumps({"type": "user", "message": {"role": "user", "content": text}})
        self.process.stdin.write(line.encode() + b"\n")
        self.process.stdin.flush()

    def turn(self, text):
        """Type a prompt, and wait for a turn to end."""
        before = self.turns
        self.say(text)
        wait_for(lambda: self.turns > before, 90)

    def sees(self, text, seconds=60):
        wait_for(lambda: text in self.model.seen(), seconds)

    def close(self):
        with suppress(OSError):
            self.process.stdin.close()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(10)
        stop(self.process)
        self.model.close()
        with suppress(OSError):
            self._runtime.cleanup()
