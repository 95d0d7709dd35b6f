"""Send, drain and history with 1,000,000 stored messages, against their cost with 10,000."""

import json
import sqlite3
import statistics
import time
from collections import defaultdict
from contextlib import ExitStack, closing
from http.client import HTTPConnection

from benchmarks.common import body, brigade

SMALL = 10_000
LARGE = 1_000_000
ROUNDS = 300

# What must differ between the copies of a row, as SQL. `i` counts the copies.
FRESH_COLUMNS = {
    "seq": "i",
    "id": "'msg_' || lower(hex(randomblob(10)))",
    "echo": "abs(random() / 16)",
}


def _copy_rows(database, table, count):
    names = [row[1] for row in database.execute(f"PRAGMA table_info({table})")]
    columns = ", ".join(FRESH_COLUMNS.get(name, name) for name in names)
    database.execute(f"CREATE TEMP TABLE two_{table} AS SELECT * FROM {table}")
    database.execute(
        f"WITH RECURSIVE n(i) AS (SELECT 3 UNION ALL SELECT i + 1 FROM n WHERE i < {count}) "
        f"INSERT INTO {table} SELECT {columns} FROM n CROSS JOIN two_{table} WHERE seq = i % 2 + 1"
    )
    database.commit()
    assert database.execute(f"SELECT count(*) FROM {table}").fetchone()[0] == count


class FilledRelay:
    """A relay whose whole history is copies of two delivered messages between two members."""

    def __init__(self, team, count):
        self.sender = team.alice.api.add("sender").session()
        self.recipient = team.alice.api.add("recipient").session()
        self.recipient.ack(self.sender.send(self.recipient, body(0))["message_id"])
        self.sender.ack(self.recipient.send(self.sender, body(0))["message_id"])
        team.relay.close()
        with closing(sqlite3.connect(team.relay.flags["database"])) as database:
            database.execute("PRAGMA cache_size = -1000000")
            for table in ("messages", "deliveries"):
                _copy_rows(database, table, count)
        team.relay.start()
        self._connection = HTTPConnection("127.0.0.1", team.relay.flags["port"])

    def _call(self, session, method, path, **fields):
        content = json.dumps(fields).encode() if fields else None
        headers = {"authorization": f"Bearer {session.api.token}"}
        self._connection.request(method, path, content, headers)
        response = self._connection.getresponse()
        assert response.status == 200
        return json.load(response)

    def send(self, number):
        self._call(
            self.sender,
            "POST",
            "/v1/messages",
            idempotency_key=str(number),
            from_session_id=self.sender.id,
            to=self.recipient.id,
            body=body(number + 1),
        )

    def drain(self, number):
        path = self.recipient.path
        (mail,) = self._call(self.recipient, "GET", f"{path}/inbox?epoch=1")["messages"]
        self._call(self.recipient, "POST", f"{path}/ack", epoch=1, message_ids=[mail["message_id"]])

    def history(self, number):
        assert len(self._call(self.sender, "GET", "/v1/messages")["messages"]) == 20


def measure():
    steps = ("send", "drain", "history")
    times = defaultdict(list)
    with ExitStack() as stack:
        relays = {
            size: FilledRelay(stack.enter_context(brigade()), size) for size in (LARGE, SMALL)
        }
        for number in range(ROUNDS):
            for size, relay in relays.items():
                for step in steps:
                    started = time.perf_counter()
                    getattr(relay, step)(number)
                    times[step, size].append(1000 * (time.perf_counter() - started))
    result = {}
    for step in steps:
        small = statistics.median(times[step, SMALL])
        large = statistics.median(times[step, LARGE])
        result[step] = {"small_ms": small, "large_ms": large, "ratio": large / small}
    return result
