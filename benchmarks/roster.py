"""Listing a large team's members and sessions, and following its roster with `brigade watch`."""

import asyncio
import json
import re
import statistics
import time
from contextlib import closing
from functools import partial

from benchmarks import crowd
from benchmarks.common import cpu_seconds
from benchmarks.idle import gradually
from benchmarks.other_team import Client

SIZES = (200, 2000)
LISTINGS = 15
CHANGES = 100
GIVE_UP_SECONDS = 60


def _listing_ms(client, path, expected):
    seconds = []
    for _ in range(LISTINGS):
        started = time.perf_counter()
        content = client.start("GET", path).read()
        seconds.append(time.perf_counter() - started)
        (rows,) = json.loads(content).values()
        assert len(rows) == expected
    return 1000 * statistics.median(seconds)


async def _listings(team):
    port = team.relay.flags["port"]
    admin = team.alice.api.token
    members = []
    sessions = []
    for start, size in zip((0, *SIZES), SIZES, strict=False):
        tokens = await crowd.add_members(port, admin, [f"m{n}" for n in range(start, size)])
        opened = [crowd.Session(port, token) for token in tokens]
        await gradually([session.connect() for session in opened])
        for session in opened:
            session.close()
        with closing(Client(port, admin)) as client:
            members.append(_listing_ms(client, "/v1/members", size + 1))
            sessions.append(_listing_ms(client, "/v1/sessions", size))
    return {
        name: {"200_ms": small, "2000_ms": large, "ratio": large / small}
        for name, (small, large) in {"members": members, "sessions": sessions}.items()
    }


def _read_until(watch, pattern, count):
    """Read until this many different lines have matched, and return how many lines that took."""
    found = set()
    lines = 0
    while len(found) < count:
        line = watch.stdout.readline()
        assert line, "watch has ended."
        lines += 1
        found.update(re.findall(pattern, line))
    return lines


async def _change_within_a_second(sessions):
    async def change(number):
        await asyncio.sleep(number / CHANGES)
        await sessions[number].report(status=f"change-{number}")

    await asyncio.gather(*map(change, range(CHANGES)))


async def _watching(team):
    sessions = await crowd.open_sessions(team)
    await gradually([session.open_stream() for session in sessions])
    watch = team.alice.spawn("watch")
    read_until = partial(asyncio.to_thread, _read_until, watch)
    await asyncio.wait_for(read_until(r"ses_\w+", len(sessions)), GIVE_UP_SECONDS)
    await asyncio.sleep(2)

    processes = {"watch": watch, "relay": team.relay.process}
    before = {name: cpu_seconds(process) for name, process in processes.items()}
    started = time.perf_counter()
    reading = asyncio.create_task(read_until(r"change-\d+", CHANGES))
    await _change_within_a_second(sessions)
    lines = await asyncio.wait_for(reading, GIVE_UP_SECONDS)
    result = {"all_shown_seconds": time.perf_counter() - started, "lines_printed": lines}
    # A backlog of ticks would keep it working after all has been shown.
    await asyncio.sleep(3)
    for name, process in processes.items():
        result[f"{name}_cpu_seconds"] = cpu_seconds(process) - before[name]
    for session in sessions:
        session.close()
    return result


def measure_listing(setup="sqlite"):
    """Each member has one device and one session. Ten times the rows in ten times is linear."""
    return crowd.run(_listings, setup)


def measure_watch(setup="sqlite"):
    """100 sessions of 2,000 change within a second. CPU is counted until 3 s after all is shown."""
    return crowd.run(_watching, setup)
