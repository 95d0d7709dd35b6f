"""5,000 idle sessions: memory, CPU, and all of them coming back at once."""

import asyncio
import json
import re
import resource
import time

import uvloop

from benchmarks.common import brigade, cpu_seconds, mebibytes, ntfy
from brigade_mcp.wire.ids import new_id
from brigade_mcp.wire.limits import Limits

SESSIONS = 5000
EACH_MEMBER = 100
AT_ONCE = 100
HEARTBEAT = Limits().heartbeat


class Connection:
    """Just enough of an HTTP client, as 10,000 real ones would outweigh the relay."""

    def __init__(self, reader, writer):
        self.reader = reader
        self.writer = writer

    @classmethod
    async def open(cls, port):
        return cls(*await asyncio.open_connection("127.0.0.1", port))

    async def _start(self, method, path, token, content=""):
        lines = [f"{method} {path} HTTP/1.1", "host: x", f"content-length: {len(content)}"]
        if token:
            lines.append(f"authorization: Bearer {token}")
        self.writer.write("\r\n".join([*lines, "", content]).encode())
        head = await self.reader.readuntil(b"\r\n\r\n")
        assert head.startswith(b"HTTP/1.1 200 "), head
        return head

    async def put(self, path, token, content):
        head = await self._start("PUT", path, token, content)
        length = re.search(rb"content-length: (\d+)", head)[1]
        await self.reader.readexactly(int(length))

    async def follow(self, path, token="", *, until):
        await self._start("GET", path, token)
        await self.reader.readuntil(until)


class Session:
    """As a pump does, it holds two connections: one for its stream, and one for its heartbeats."""

    def __init__(self, port, token):
        self.port = port
        self.token = token
        self.path = f"/v1/sessions/{new_id('ses')}"

    async def beat(self):
        content = json.dumps({"epoch": 1, "name": "idle", "repo": "shop", "branch": "main"})
        await self.calls.put(self.path, self.token, content)

    async def connect(self):
        self.calls = await Connection.open(self.port)
        await self.beat()
        self.stream = await Connection.open(self.port)
        await self.stream.follow(f"{self.path}/stream?epoch=1", self.token, until=b"data:")

    def disconnect(self):
        self.calls.writer.close()
        self.stream.writer.close()


async def gradually(work):
    results = []
    for start in range(0, len(work), AT_ONCE):
        results += await asyncio.gather(*work[start : start + AT_ONCE])
    return results


async def _ntfy():
    async def subscribe(number):
        connection = await Connection.open(server.port)
        await connection.follow(f"/topic{number}/json", until=b'"open"')
        return connection

    with ntfy() as server:
        connections = await gradually([subscribe(number) for number in range(SESSIONS)])
        await asyncio.sleep(5)
        memory = mebibytes(server.process)
        for connection in connections:
            connection.writer.close()
        return memory


async def _cpu_during_heartbeats(sessions, processes):
    async def beat_in_turn(number):
        await asyncio.sleep(HEARTBEAT * number / SESSIONS)
        await sessions[number].beat()

    before = {name: cpu_seconds(process) for name, process in processes.items()}
    started = time.perf_counter()
    await asyncio.gather(*map(beat_in_turn, range(SESSIONS)))
    elapsed = time.perf_counter() - started
    return {
        f"{name}_cpu_percent": 100 * (cpu_seconds(process) - before[name]) / elapsed
        for name, process in processes.items()
    }


async def _seconds_to_reconnect(relay, sessions):
    relay.kill()
    for session in sessions:
        session.disconnect()
    await asyncio.to_thread(relay.start)
    started = time.perf_counter()
    await asyncio.wait_for(asyncio.gather(*(session.connect() for session in sessions)), 120)
    return time.perf_counter() - started


async def _brigade():
    with brigade() as team:
        relay = team.relay
        real_session = team.member("idler").host()
        sessions = []
        for number in range(SESSIONS // EACH_MEMBER):
            token = team.alice.api.add(f"member{number}").token
            sessions += [Session(relay.flags["port"], token) for _ in range(EACH_MEMBER)]
        await gradually([session.connect() for session in sessions])

        processes = {"relay": relay.process, "mcp": real_session.mcp.process}
        result = await _cpu_during_heartbeats(sessions, processes)
        result["relay_mib"] = mebibytes(relay.process)
        result["reconnect_seconds"] = await _seconds_to_reconnect(relay, sessions)
        return result


def measure():
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    theirs = uvloop.run(_ntfy())
    ours = uvloop.run(_brigade())
    return {"ntfy_mib": theirs, **ours, "memory_ratio": ours["relay_mib"] / theirs}
