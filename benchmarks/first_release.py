"""This code beside the first release, sampled in turn so that both meet the same machine."""

import statistics
import tempfile
import time

from benchmarks.common import brigade
from benchmarks.latency import HOOK_PAUSE, PAUSE, ROUNDS, WARM_UP, Pair
from benchmarks.throughput import alternate, sends_per_second
from tests.support.releases import FIRST_RELEASE, check_out


def _in_turn(ours, theirs, pause):
    times = {ours: [], theirs: []}
    for number in range(WARM_UP + ROUNDS):
        for once, taken in times.items():
            time.sleep(pause)
            taken.append(once(number))
    our_ms = 1000 * statistics.median(times[ours][WARM_UP:])
    their_ms = 1000 * statistics.median(times[theirs][WARM_UP:])
    return {"median_ms": our_ms, "beside": their_ms, "ratio": our_ms / their_ms}


def measure_latency():
    with tempfile.TemporaryDirectory() as folder:
        released = check_out(FIRST_RELEASE, folder)
        with brigade() as our_team, brigade(program=released) as their_team:
            ours = Pair(our_team)
            theirs = Pair(their_team)
            return {
                "send": _in_turn(ours.send, theirs.send, PAUSE),
                "ask": _in_turn(ours.ask, theirs.ask, PAUSE),
                "prompt_hook": _in_turn(ours.prompt_hook, theirs.prompt_hook, HOOK_PAUSE),
                "tool_hook": _in_turn(ours.tool_hook, theirs.tool_hook, HOOK_PAUSE),
            }


def _throughput(setup, repeats):
    with tempfile.TemporaryDirectory() as folder:
        released = check_out(FIRST_RELEASE, folder)
        return alternate(
            ours=lambda: sends_per_second(setup),
            theirs=lambda: sends_per_second(setup, released),
            repeats=repeats,
        )


def measure_throughput():
    return {"sqlite": _throughput("sqlite", 9), "postgres": _throughput("postgres", 3)}
