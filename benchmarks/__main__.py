"""Runs the named benchmarks, or all, and prints a line of JSON for each."""

import json
import signal
import sys

from benchmarks import bridge, idle, latency, scale, startup, throughput

SECONDS_EACH = 300
BENCHMARKS = {
    "latency": latency.measure,
    "throughput": throughput.measure,
    "idle": idle.measure,
    "startup": startup.measure,
    "scale": scale.measure,
    "bridge": bridge.measure,
    "latency-others": latency.measure_others,
    "throughput-others": throughput.measure_others,
}


def rounded(value):
    return (
        {name: rounded(each) for name, each in value.items()}
        if isinstance(value, dict)
        else round(value, 2)
    )


def main(names):
    if unknown := set(names) - set(BENCHMARKS):
        sys.exit(f"No benchmark is called {min(unknown)}. There are: {', '.join(BENCHMARKS)}.")
    signal.signal(
        signal.SIGALRM, lambda *_: sys.exit(f"A benchmark took more than {SECONDS_EACH} s.")
    )
    for name in names or BENCHMARKS:
        signal.alarm(SECONDS_EACH)
        print(name, json.dumps(rounded(BENCHMARKS[name]())), flush=True)


main(sys.argv[1:])
