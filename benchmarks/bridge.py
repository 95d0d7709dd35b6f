"""The time from a request file appearing to BridgeNextRequest returning it, with a real MCP process."""

import json
import random
import statistics
import tempfile
import time
from contextlib import closing
from pathlib import Path

from tests.bridge.program import Program
from tests.support.mcp import Mcp
from tests.support.processes import clean_env

ROUNDS = 200


def _pickup_ms(mcp: Mcp, program: Program) -> float:
    call = mcp.start("BridgeNextRequest", wait_seconds=30)
    time.sleep(random.uniform(0.03, 0.06))  # so that the call is waiting, and out of step with any timer in it
    started = time.perf_counter()  # before the write, which so counts against the result
    name = program.ask("x" * 2000)
    result = mcp.finish(call)
    elapsed = time.perf_counter() - started
    assert [request["id"] for request in result["requests"]] == [name]
    mcp.call("BridgeRespond", id=name, content="ok")
    program.collect(name)
    return elapsed * 1000


def measure() -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        env = clean_env(Path(folder) / "home")
        program = Program(env["BRIGADE_BRIDGE_DIR"])
        with closing(Mcp(env)) as mcp:
            mcp.call("BridgeNextRequest", wait_seconds=0.1)  # the first wait imports the bridge
            times = [_pickup_ms(mcp, program) for _ in range(ROUNDS)]
    return {"median_ms": statistics.median(times), "p99_ms": statistics.quantiles(times, n=100, method="inclusive")[98]}


if __name__ == "__main__":
    print(json.dumps({name: round(value, 1) for name, value in measure().items()}))
