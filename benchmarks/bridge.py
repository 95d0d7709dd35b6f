"""The time from a request file appearing to a real server's BridgeNextRequest returning it."""

import random
import tempfile
import time
from contextlib import closing
from pathlib import Path

from benchmarks.common import summary
from tests.bridge.program import Program
from tests.support.mcp import Mcp
from tests.support.processes import clean_env

ROUNDS = 200


def _pickup(mcp, program):
    call = mcp.start("BridgeNextRequest", wait_seconds=30)
    # The call must be waiting, and out of step with any timer in it.
    time.sleep(random.uniform(0.03, 0.06))
    started = time.perf_counter()  # The write of the file counts against the result.
    name = program.ask("x" * 2000)
    result = mcp.finish(call)
    elapsed = time.perf_counter() - started
    assert [request["id"] for request in result["requests"]] == [name]
    mcp.call("BridgeRespond", id=name, content="ok")
    program.collect(name)
    return elapsed


def measure():
    with tempfile.TemporaryDirectory() as folder:
        env = clean_env(Path(folder) / "home")
        program = Program(env["BRIGADE_BRIDGE_DIR"])
        with closing(Mcp(env)) as mcp:
            mcp.call("BridgeNextRequest", wait_seconds=0.1)  # the first wait imports the bridge
            return summary([_pickup(mcp, program) for _ in range(ROUNDS)])
