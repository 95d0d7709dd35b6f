"""From a warm start to the reply to tools/list, beside a bare server on the SDK."""

import statistics
import sys
import time
from contextlib import closing

from benchmarks.common import brigade, mebibytes
from tests.support.mcp import Mcp
from tests.support.processes import ROOT

ROUNDS = 11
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
    commands = {"bare": [sys.executable, "-c", BARE], "brigade": [ROOT / "bin" / "brigade", "mcp"]}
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
