"""Runs the named benchmarks, or all, and prints a line of JSON for each."""

import json
import signal
import sys
from functools import partial

from benchmarks import (
    bridge,
    broadcast,
    channels,
    cluster,
    delivered,
    files,
    first_release,
    idle,
    joining,
    latency,
    memory,
    overlap,
    roster,
    scale,
    search,
    shortcut,
    startup,
    status_line,
    throughput,
    web,
)

SECONDS_EACH = 900
BENCHMARKS = {
    "latency": latency.measure,
    "latency-send": latency.measure_send,
    "relay-latency": delivered.measure_latency,
    "delivered": delivered.measure,
    "throughput": throughput.measure,
    "distant-addresses": cluster.measure_addresses,
    "distant-nodes": cluster.measure_nodes,
    "idle": idle.measure,
    "startup": startup.measure,
    "one-shot": startup.measure_one_shot,
    "commands": startup.measure_commands,
    "memory": memory.measure,
    "scale": scale.measure,
    "bridge": bridge.measure,
    "statusline": status_line.measure,
    "joining": joining.measure,
    "shortcut": shortcut.measure,
    "files": files.measure,
    "channels": channels.measure,
    "broadcast": broadcast.measure,
    "broadcast-postgres": partial(broadcast.measure, "postgres"),
    "broadcast-senders": broadcast.measure_senders,
    "broadcast-senders-postgres": partial(broadcast.measure_senders, "postgres"),
    "listing": roster.measure_listing,
    "listing-postgres": partial(roster.measure_listing, "postgres"),
    "watch": roster.measure_watch,
    "watch-postgres": partial(roster.measure_watch, "postgres"),
    "overlap": overlap.measure,
    "search": search.measure,
    "search-postgres": search.measure_postgres,
    "web": web.measure,
    "web-postgres": web.measure_postgres,
    "latency-others": latency.measure_others,
    "throughput-others": throughput.measure_others,
    "first-release-latency": first_release.measure_latency,
    "first-release-throughput": first_release.measure_throughput,
}


def rounded(value):
    if isinstance(value, dict):
        return {name: rounded(each) for name, each in value.items()}
    return round(value, 2)


def give_up(signal_number, frame):
    sys.exit(f"A benchmark took more than {SECONDS_EACH} s.")


def main(names):
    unknown = set(names) - set(BENCHMARKS)
    if unknown:
        sys.exit(f"No benchmark is called {min(unknown)}. There are: {', '.join(BENCHMARKS)}.")
    signal.signal(signal.SIGALRM, give_up)
    for name in names or BENCHMARKS:
        signal.alarm(SECONDS_EACH)
        print(name, json.dumps(rounded(BENCHMARKS[name]())), flush=True)


main(sys.argv[1:])
