"""Messages that are sent, read and acknowledged, on SQLite, beside ntfy with its subscribers.

The readers are as light as they can be, since they share the machine with what they measure. They
read both servers' streams with the same code.
"""

import asyncio
import json
import statistics
import time
from collections import defaultdict
from contextlib import AsyncExitStack, asynccontextmanager
from urllib.parse import urlsplit

from benchmarks.addresses import FORMS, LONG_LEASE, Ring, copies_of, copies_since, newest_seq
from benchmarks.common import body, brigade, ntfy, query, summary
from benchmarks.throughput import SENDERS, Sender, load
from brigade_mcp.local.system import event_loop
from brigade_mcp.pump.receipts import GATHER_SECONDS, rest_after

ROUNDS = 3
SECONDS = 2
SAMPLES = 500
WARM_UP = 20
PAUSE = 0.02

_QUIET_SECONDS = 0.1
_PATIENCE_SECONDS = 20


class Connection:
    """One HTTP connection that is kept open."""

    def __init__(self, reader, writer, token):
        self._reader = reader
        self._writer = writer
        self._headers = "Host: bench\r\n" + (f"Authorization: Bearer {token}\r\n" if token else "")

    async def _start(self, method, path, content=""):
        head = f"{method} {path} HTTP/1.1\r\n{self._headers}Content-Length: {len(content)}\r\n\r\n"
        self._writer.write((head + content).encode())
        answer = await self._reader.readuntil(b"\r\n\r\n")
        assert answer.startswith(b"HTTP/1.1 200"), answer
        return answer.lower()

    async def post(self, path, content):
        head = await self._start("POST", path, content)
        length = head.partition(b"content-length: ")[2].partition(b"\r")[0]
        return json.loads(await self._reader.readexactly(int(length)))

    async def events(self, path):
        await self._start("GET", path)
        while True:
            line = await self._reader.readline()
            assert line, "The stream has ended."
            # The other lines are blank, or give the size of a chunk.
            if line.startswith((b"data:", b"{")):
                yield json.loads(line.removeprefix(b"data:"))


@asynccontextmanager
async def connect(url, token=None):
    reader, writer = await asyncio.open_connection("127.0.0.1", urlsplit(url).port, limit=2**24)
    try:
        yield Connection(reader, writer, token)
    finally:
        writer.close()


class Tally:
    """How many copies have come all the way, from when the first was read until the last."""

    def __init__(self):
        self.count = 0
        self.first_at = None
        self.last_at = None
        self.waits = []

    def start(self):
        self.first_at = self.first_at or time.perf_counter()

    def add(self, count):
        self.count += count
        self.last_at = time.perf_counter()

    async def rate(self, stored):
        """Copies a second, once all that `stored` counts have come."""
        async with asyncio.timeout(_PATIENCE_SECONDS):
            while True:
                await asyncio.sleep(_QUIET_SECONDS)
                if self.count >= stored():
                    return self.count / (self.last_at - self.first_at)


async def _read_and_acknowledge(events, connection, session, tally):
    """As a pump does, it gathers receipts for a moment, and has one request out at a time."""
    owed = []
    has_work = asyncio.Event()

    async def read():
        async for event in events:
            for mail in event.get("messages", ()):
                tally.start()
                tally.waits.append(time.time() - mail["sent_at"])
                owed.append(mail["message_id"])
                has_work.set()

    async def acknowledge():
        rest_until = 0
        while True:
            await has_work.wait()
            await asyncio.sleep(max(GATHER_SECONDS, rest_until - time.monotonic()))
            has_work.clear()
            receipt = json.dumps({"epoch": 1, "message_ids": owed})
            owed.clear()
            started = time.monotonic()
            tally.add((await connection.post(f"{session.path}/ack", receipt))["count"])
            ended = time.monotonic()
            rest_until = ended + rest_after(ended - started)

    await asyncio.gather(read(), acknowledge())


async def _count_messages(events, tally):
    async for event in events:
        if event["event"] == "message":
            tally.start()
            tally.add(1)


async def _open_stream(stack, url, path, token=None):
    """Return its events, after the one that shows it to be open."""
    events = (await stack.enter_async_context(connect(url, token))).events(path)
    await anext(events)
    return events


async def _under_load(readers, url, senders, tally, stored):
    async with asyncio.TaskGroup() as group:
        tasks = [group.create_task(reader) for reader in readers]
        answered, _ = await asyncio.to_thread(load, [url], senders, seconds=SECONDS)
        rate = await tally.rate(stored)
        for task in tasks:
            task.cancel()
    return answered, rate


async def _brigade_rate(url, ring, form):
    """Messages a second, and the seconds from the storing of each to its reader."""
    senders = ring.senders(form)
    seq = newest_seq(ring.database)
    tally = Tally()

    def stored():
        return query(ring.database, f"SELECT count(*) FROM deliveries WHERE seq > {seq}")[0][0]

    async with AsyncExitStack() as stack:
        readers = []
        for session in ring.sessions:
            token = session.api.token
            events = await _open_stream(stack, url, f"{session.path}/stream?epoch=1", token)
            connection = await stack.enter_async_context(connect(url, token))
            readers.append(_read_and_acknowledge(events, connection, session, tally))
        answered, rate = await _under_load(readers, url, senders, tally, stored)
    delivered = copies_since(ring.database, seq, "delivered")
    assert delivered == tally.count >= answered * copies_of(form)
    return rate / copies_of(form), tally.waits


async def _ntfy_rate(copies):
    senders = [Sender(f"/topic{number}", "", body("@N@")) for number in range(SENDERS)]
    tally = Tally()
    with ntfy() as server:

        def stored():
            return copies * query(server.database, "SELECT count(*) FROM messages")[0][0]

        async with AsyncExitStack() as stack:
            readers = [
                _count_messages(await _open_stream(stack, server.url, f"{sender.path}/json"), tally)
                for sender in senders * copies
            ]
            answered, rate = await _under_load(readers, server.url, senders, tally, stored)
    assert tally.count >= answered * copies
    return rate / copies


def measure():
    """Messages a second. One to a group has two readers, and so has the topic beside it."""
    samples = defaultdict(list)
    waits = []
    for _ in range(ROUNDS):
        with brigade(**LONG_LEASE) as team:
            ring = Ring(team.alice.api, team.relay.flags["database"])
            samples["ntfy"].append(event_loop.run(_ntfy_rate(copies=1)))
            for form in FORMS:
                rate, waited = event_loop.run(_brigade_rate(team.relay.url, ring, form))
                samples[form].append(rate)
                waits += waited
            samples["ntfy_to_two"].append(event_loop.run(_ntfy_rate(copies=2)))
    rates = {name: statistics.median(each) for name, each in samples.items()}
    beside = {1: rates["ntfy"], 2: rates["ntfy_to_two"]}
    ratios = {form: rates[form] / beside[copies_of(form)] for form in FORMS}
    return {"per_second": rates, "ratios_to_ntfy": ratios, "wait": summary(waits)}


async def _time_one(connection, path, content, events):
    """The seconds until a message is on its stream and until it is answered, and its event."""

    async def arrival():
        while True:
            event = await anext(events)
            if event.get("messages") or event.get("message"):
                return time.perf_counter(), event

    await asyncio.sleep(PAUSE)
    arriving = asyncio.create_task(arrival())
    started = time.perf_counter()
    await connection.post(path, content)
    answered_at = time.perf_counter()
    arrived_at, event = await asyncio.wait_for(arriving, _PATIENCE_SECONDS)
    return arrived_at - started, answered_at - started, event


async def _latencies(url, ring, server):
    sender = ring.senders("id")[0]
    recipient = ring.sessions[1]
    token = recipient.api.token
    times = defaultdict(list)
    async with AsyncExitStack() as stack:
        ours = await stack.enter_async_context(connect(url, sender.token))
        receipts = await stack.enter_async_context(connect(url, token))
        theirs = await stack.enter_async_context(connect(server.url))
        our_events = await _open_stream(stack, url, f"{recipient.path}/stream?epoch=1", token)
        their_events = await _open_stream(stack, server.url, "/topic/json")
        for number in range(WARM_UP + SAMPLES):
            text = body("@N@").replace("@N@", str(number))
            content = sender.body.replace("@N@", str(number))
            to_stream, to_answer, event = await _time_one(ours, sender.path, content, our_events)
            (mail,) = event["messages"]
            assert mail["body"] == text
            times["to_stream"].append(to_stream)
            times["to_answer"].append(to_answer)
            receipt = json.dumps({"epoch": 1, "message_ids": [mail["message_id"]]})
            await receipts.post(f"{recipient.path}/ack", receipt)

            to_stream, to_answer, event = await _time_one(theirs, "/topic", text, their_events)
            assert event["message"] == text
            times["ntfy_to_stream"].append(to_stream)
            times["ntfy_to_answer"].append(to_answer)
    return {name: summary(each[WARM_UP:]) for name, each in times.items()}


def measure_latency():
    """The relay's share of one send. ntfy passes a message on before it stores it."""
    with brigade(**LONG_LEASE) as team, ntfy() as server:
        ring = Ring(team.alice.api, team.relay.flags["database"], size=2)
        figures = event_loop.run(_latencies(team.relay.url, ring, server))
    ratios = {
        name: figures[name]["median_ms"] / figures[f"ntfy_{name}"]["median_ms"]
        for name in ("to_stream", "to_answer")
    }
    return {**figures, "ratios_to_ntfy": ratios}
