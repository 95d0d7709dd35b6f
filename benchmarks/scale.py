"""Send, drain and history with 1,000,000 stored messages, against their cost with 10,000."""

import json
import statistics
import time
from collections import defaultdict
from contextlib import ExitStack, closing
from http.client import HTTPConnection

from benchmarks.common import body, brigade
from brigade_mcp.relay.store.sqlite import connect

SIZES, ROUNDS = (10_000, 1_000_000), 300


def _fill(team, count):
    """Copies of two real, delivered messages, one each way, so that all of the history is these two members' own."""
    pair = [team.alice.api.add(name).session() for name in ("sender", "recipient")]
    for sender, recipient in (pair, pair[::-1]):
        recipient.ack(sender.send(recipient, body(0))["message_id"])
    team.relay.close()
    numbers = f"WITH RECURSIVE n(i) AS (SELECT 3 UNION ALL SELECT i + 1 FROM n WHERE i < {count})"
    fresh = {"seq": "i", "id": "'msg_' || lower(hex(randomblob(10)))", "echo": "abs(random() / 16)"}
    with closing(connect(team.relay.flags["database"])) as database:
        database.execute("PRAGMA cache_size = -1000000")
        for table in ("messages", "deliveries"):
            columns = [
                fresh.get(row["name"], row["name"])
                for row in database.execute(f"PRAGMA table_info({table})")
            ]
            database.execute(f"CREATE TEMP TABLE two_{table} AS SELECT * FROM {table}")
            database.execute(
                f"{numbers} INSERT INTO {table} SELECT {', '.join(columns)} "
                f"FROM n CROSS JOIN two_{table} WHERE seq = i % 2 + 1"
            )
            assert database.execute(f"SELECT count(*) FROM {table}").fetchone()[0] == count
    team.relay.start()
    return HTTPConnection("127.0.0.1", team.relay.flags["port"]), *pair


def _round(number, connection, sender, recipient):
    def call(session, method, path, **fields):
        connection.request(
            method,
            path,
            json.dumps(fields).encode() if fields else None,
            {"authorization": f"Bearer {session.api.token}"},
        )
        response = connection.getresponse()
        assert response.status == 200
        return json.load(response)

    marks = [time.perf_counter()]
    call(
        sender,
        "POST",
        "/v1/messages",
        idempotency_key=str(number),
        from_session_id=sender.id,
        to=recipient.id,
        body=body(number + 1),
    )
    marks.append(time.perf_counter())
    (mail,) = call(recipient, "GET", f"{recipient.path}/inbox?epoch=1")["messages"]
    call(recipient, "POST", f"{recipient.path}/ack", epoch=1, message_ids=[mail["message_id"]])
    marks.append(time.perf_counter())
    assert len(call(sender, "GET", "/v1/messages")["messages"]) == 20
    marks.append(time.perf_counter())
    return {
        name: marks[index + 1] - marks[index]
        for index, name in enumerate(("send", "drain", "history"))
    }


def measure():
    times = defaultdict(lambda: defaultdict(list))
    with ExitStack() as stack:
        relays = {size: _fill(stack.enter_context(brigade()), size) for size in SIZES[::-1]}
        for number in range(ROUNDS):
            for size, parts in relays.items():
                for name, seconds in _round(number, *parts).items():
                    times[name][size].append(seconds * 1000)
    medians = {
        name: [statistics.median(each[size]) for size in SIZES] for name, each in times.items()
    }
    return {
        name: {"small_ms": small, "large_ms": large, "ratio": large / small}
        for name, (small, large) in medians.items()
    }
