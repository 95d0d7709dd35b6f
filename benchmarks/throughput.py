"""Durable sends a second from 64 senders, with wrk as the load."""

import itertools
import json
import statistics
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from benchmarks.common import body, brigade, find_program, ntfy, query
from tests.support.processes import BRIGADE

SENDERS = 64
SECONDS = 5
REPEATS = 7
SCRIPT = Path(__file__).with_name("send.lua")

_RUNS = itertools.count()


class Sender(NamedTuple):
    """What one of wrk's senders posts. `@N@` in the body becomes a number that is new each time."""

    path: str
    token: str
    body: str


def load(urls, senders, *, seconds=SECONDS, connections=SENDERS):
    """How many requests were answered, and how many a second. The urls share the connections."""
    options = ["-t1", f"-c{connections // len(urls)}", f"-d{seconds}s", "--timeout=10s"]
    options += ["-s", SCRIPT]
    answered = 0
    rate = 0
    with tempfile.NamedTemporaryFile("w") as file:
        file.writelines("\t".join(sender) + "\n" for sender in senders)
        file.flush()
        runs = []
        for url in urls:
            command = [find_program("wrk"), *options, url, "--", file.name, str(next(_RUNS))]
            runs.append(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        for run in runs:
            last_line = run.communicate()[0].rpartition("RESULT")[2]
            count, failed, microseconds = map(int, last_line.split())
            assert not failed, last_line
            answered += count
            rate += count / microseconds * 1e6
    return answered, rate


def _count_rows(database, table):
    return query(database, f"SELECT count(*) FROM {table}")[0][0]


def _ntfy_rate():
    senders = [Sender(f"/topic{number}", "", body("@N@")) for number in range(SENDERS)]
    with ntfy() as server:
        answered, rate = load([server.url], senders)
        assert _count_rows(server.database, "messages") >= answered
        return rate


def senders_of(team):
    """64 members, each with a token and a session, each sending to the next."""
    sessions = [team.alice.api.add(f"member{number}").session() for number in range(SENDERS)]
    senders = []
    for number, session in enumerate(sessions):
        message = {
            "idempotency_key": "@N@",
            "from_session_id": session.id,
            "to": sessions[(number + 1) % SENDERS].id,
            "body": body("@N@"),
        }
        senders.append(Sender("/v1/messages", session.api.token, json.dumps(message)))
    return senders


def sends_per_second(setup, program=BRIGADE):
    with brigade(setup, program=program) as team:
        answered, rate = load([node.url for node in team.nodes], senders_of(team))
        for node in team.nodes:
            node.kill()
        assert _count_rows(team.relay.flags["database"], "deliveries") >= answered
        return rate


def alternate(ours, theirs, repeats=REPEATS):
    """Two rates, measured in turn, as the machine's speed varies from minute to minute."""
    pairs = [(ours(), theirs()) for _ in range(repeats)]
    ratios = [our_rate / their_rate for our_rate, their_rate in pairs]
    return {
        "per_second": statistics.median(pair[0] for pair in pairs),
        "beside": statistics.median(pair[1] for pair in pairs),
        "ratio": statistics.median(ratios),
        "least_ratio": min(ratios),
        "most_ratio": max(ratios),
    }


def measure():
    return alternate(lambda: sends_per_second("sqlite"), _ntfy_rate)


def measure_others():
    setups = ("tls", "postgres", "postgres-2-nodes")
    return {f"{setup}_per_second": sends_per_second(setup) for setup in setups}
