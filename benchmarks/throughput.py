"""Durable sends a second from 64 senders, with wrk as the load."""

import asyncio
import json
import sqlite3
import statistics
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

from benchmarks.common import body, brigade, ntfy, program
from brigade_mcp.relay.store.opening import open_store

SENDERS, SECONDS, REPEATS = 64, 5, 7


def load(urls, senders, seconds=SECONDS):
    """How many requests were answered, and how many a second. The connections are shared out among the urls."""
    with tempfile.NamedTemporaryFile("w") as file:
        print(*("\t".join(sender) for sender in senders), sep="\n", file=file, flush=True)
        options = [
            "-t1",
            f"-c{SENDERS // len(urls)}",
            f"-d{seconds}s",
            "--timeout=10s",
            "-s",
            Path(__file__).with_name("send.lua"),
        ]
        runs = [
            subprocess.Popen(
                [program("wrk"), *options, url, "--", file.name, str(number)],
                stdout=subprocess.PIPE,
                text=True,
            )
            for number, url in enumerate(urls)
        ]
        results = [
            [int(word) for word in run.communicate()[0].rpartition("RESULT")[2].split()]
            for run in runs
        ]
    assert not any(failed for _, failed, _ in results), results
    return sum(count for count, _, _ in results), sum(
        count / microseconds * 1e6 for count, _, microseconds in results
    )


def _ntfy():
    with ntfy() as server:
        answered, rate = load(
            [server.url], [(f"/topic{number}", "", body("@N@")) for number in range(SENDERS)]
        )
        with closing(sqlite3.connect(server.database)) as database:
            assert database.execute("SELECT count(*) FROM messages").fetchone()[0] >= answered
        return rate


def senders_of(team):
    """64 members, each with a token and a session, each sending to the next."""
    sessions = [team.alice.api.add(f"member{number}").session() for number in range(SENDERS)]
    return [
        (
            "/v1/messages",
            own.api.token,
            json.dumps(
                {
                    "idempotency_key": "@N@",
                    "from_session_id": own.id,
                    "to": to.id,
                    "body": body("@N@"),
                }
            ),
        )
        for own, to in zip(sessions, sessions[1:] + sessions[:1], strict=True)
    ]


def _brigade(setup):
    with brigade(setup) as team:
        answered, rate = load([node.url for node in team.nodes], senders_of(team))
        for node in team.nodes:
            node.kill()
        with closing(open_store(str(team.relay.flags["database"]))) as store:
            assert (
                asyncio.run(store.read(lambda tx: tx.value("SELECT count(*) FROM deliveries")))
                >= answered
            )
        return rate


def measure():
    pairs = [(_ntfy(), _brigade("sqlite")) for _ in range(REPEATS)]
    theirs, ours = (statistics.median(rates) for rates in zip(*pairs, strict=True))
    ratios = [ours / theirs for theirs, ours in pairs]
    return {
        "ntfy_per_second": theirs,
        "sqlite_per_second": ours,
        "ratio": ours / theirs,
        "pairs": {"least": min(ratios), "most": max(ratios)},
    }


def measure_others():
    return {
        f"{setup}_per_second": _brigade(setup) for setup in ("tls", "postgres", "postgres-2-nodes")
    }
