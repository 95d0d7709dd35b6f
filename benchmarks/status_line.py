"""`brigade statusline`, beside a Python that does nothing."""

import json
import statistics
import subprocess
import sys
import time

from benchmarks.common import brigade
from brigade_mcp.local import status_line
from tests.support.processes import ROOT, wait_for

ROUNDS = 100
COMMANDS = {
    "bare": [sys.executable, "-I", "-S", "-c", "pass"],
    "as_setup_writes_it": [sys.executable, "-I", "-S", status_line.__file__],
    "from_a_clone": [ROOT / "bin" / "brigade", "statusline"],
}


def measure():
    times = {name: [] for name in COMMANDS}
    with brigade() as team:
        host = team.alice.host()
        host_input = json.dumps({"session_id": host.conversation}).encode()

        def run(name):
            env = team.alice.env
            return subprocess.run(COMMANDS[name], env=env, input=host_input, capture_output=True)

        wait_for(lambda: b"1 online" in run("from_a_clone").stdout)
        for _ in range(ROUNDS):
            for name, taken in times.items():
                started = time.perf_counter()
                finished = run(name)
                taken.append(time.perf_counter() - started)
                assert name == "bare" or b"1 online" in finished.stdout
    medians = {name: 1000 * statistics.median(taken) for name, taken in times.items()}
    return {name: {"ms": each, "ratio": each / medians["bare"]} for name, each in medians.items()}
