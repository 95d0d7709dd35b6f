"""How long a member waits for a start: of the MCP server, of `claude -p`, and of a command."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing

from benchmarks.common import body, brigade, mebibytes
from tests.support import packages
from tests.support.claude import claude_program, scripted_env
from tests.support.mcp import Mcp
from tests.support.model import Model
from tests.support.processes import ROOT

ROUNDS = 11
LAUNCHER = ROOT / "bin" / "brigade"
SLOW_MODEL_SECONDS = 2
NEW_TEXT = object()  # It stands for a body that differs each round, as the relay refuses a repeat.
BARE = """
import anyio
from mcp import types
from mcp.server import Server
from mcp.server.stdio import stdio_server

async def list_tools(context, params):
    return types.ListToolsResult(tools=[types.Tool(name="one", input_schema={"type": "object"})])

async def main():
    server = Server("bare", on_list_tools=list_tools)
    async with stdio_server() as streams:
        await server.run(*streams, server.create_initialization_options())

anyio.run(main)
"""


def measure():
    """From a warm start to the reply to tools/list, beside a bare server on the SDK."""
    commands = {"bare": [sys.executable, "-c", BARE], "brigade": [LAUNCHER, "mcp"]}
    times = {name: [] for name in commands}
    memory = {}
    with brigade() as team:
        for _ in range(ROUNDS):
            for name, command in commands.items():
                started = time.perf_counter()
                with closing(Mcp(team.alice.env, command=command)) as server:
                    assert server.tools()
                    times[name].append(time.perf_counter() - started)
                    if name == "brigade":
                        server.call("TeamListSessions")
                    memory[f"{name}_mib"] = mebibytes(server.process)
    medians = {f"{name}_ms": 1000 * statistics.median(each) for name, each in times.items()}
    return {**medians, "ratio": medians["brigade_ms"] / medians["bare_ms"], **memory}


def _median_ms(commands, env, rounds):
    """Run the commands in turn. The first round only fills the caches."""
    times = {name: [] for name in commands}
    for number in range(1 + rounds):
        for name, command in commands.items():
            started = time.perf_counter()
            subprocess.run(
                [body(number) if word is NEW_TEXT else word for word in command],
                env=env,
                cwd=env["HOME"],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                check=True,
            )
            times[name].append(time.perf_counter() - started)
    return {name: 1000 * statistics.median(each[1:]) for name, each in times.items()}


def measure_commands():
    """Everyday commands through the launcher, beside importing their two main libraries."""
    commands = {
        "imports": [sys.executable, "-c", "import httpx, pydantic"],
        "sessions": [LAUNCHER, "sessions"],
        "send": [LAUNCHER, "send", "@bob", NEW_TEXT],
        "inbox": [LAUNCHER, "inbox"],
        "history": [LAUNCHER, "history"],
        "task_list": [LAUNCHER, "task", "list"],
    }
    with brigade() as team:
        team.member("bob").api.session()
        medians = _median_ms(commands, team.alice.env, rounds=15)
    imports_ms = medians.pop("imports")
    ratios = {name: each / imports_ms for name, each in medians.items()}
    return {"imports_ms": imports_ms, "ms": medians, "ratios": ratios}


def _one_shot(team, *, model_seconds, rounds):
    had_tools = []

    def script(request):
        had_tools.append("TeamSendMessage" in json.dumps(request.get("tools")))
        time.sleep(model_seconds)
        return "ok"

    plain = [claude_program(), "-p", "hi"]
    commands = {"without_ms": plain, "with_ms": [*plain, "--plugin-dir", ROOT]}
    with closing(Model(script)) as model, tempfile.TemporaryDirectory() as runtime:
        medians = _median_ms(commands, scripted_env(model, runtime) | team.alice.env, rounds)
    # A run that went ahead without the server would be quick for the wrong reason.
    assert had_tools == [False, True] * (1 + rounds), had_tools
    return {**medians, "ratio": medians["with_ms"] / medians["without_ms"]}


def measure_one_shot():
    """`claude -p hi` with the plugin and without. It runs apart, with no network but loopback."""
    env = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("CLAUDE", "ANTHROPIC"))
    }
    if not env.get("BRIGADE_TEST_CLAUDE"):
        packages.CLAUDE_CODE.fetch()
        env["BRIGADE_TEST_CLAUDE"] = packages.CLAUDE_CODE.program()
    namespace = ["unshare", "-n" if os.geteuid() == 0 else "-rn"]
    loopback = [sys.executable, ROOT / "scripts" / "test", "--loopback"]
    command = [*namespace, *loopback, sys.executable, "-m", "benchmarks.startup"]
    return json.loads(subprocess.check_output(command, env=env, cwd=ROOT))


if __name__ == "__main__":
    with brigade() as team:
        instant = _one_shot(team, model_seconds=0, rounds=15)
        # This run outlasts the server's loading, so its session joins the roster and leaves it.
        slow = _one_shot(team, model_seconds=SLOW_MODEL_SECONDS, rounds=4)
    print(json.dumps({"instant_model": instant, "slow_model": slow}))
