"""5,000 idle sessions: memory, CPU, and all of them coming back at once."""

import asyncio
import json
import resource
import time

import uvloop

from benchmarks.common import brigade, cpu_seconds, mebibytes, ntfy
from brigade_mcp.wire.ids import new_id
from brigade_mcp.wire.limits import Limits

SESSIONS, EACH_MEMBER, AT_ONCE = 5000, 100, 100
HEARTBEAT = Limits().heartbeat


class Connection:
    def __init__(self, reader, writer):
        self.reader, self.writer = reader, writer

    @classmethod
    async def open(cls, port):
        return cls(*await asyncio.open_connection("127.0.0.1", port))

    async def request(self, method, path, token="", content="", *, until):
        login = f"authorization: Bearer {token}\r\n" if token else ""
        self.writer.write(
            f"{method} {path} HTTP/1.1\r\nhost: x\r\n{login}content-length: {len(content)}\r\n\r\n{content}".encode()
        )
        status = await self.reader.readline()
        assert b" 200 " in status, status
        await self.reader.readuntil(until)
        if method == "PUT":
            await self.reader.readuntil(b"}")


class Session:
    """As a pump does, it holds two connections: one for its stream, and one for its heartbeats."""

    def __init__(self, port, token):
        self.port, self.token, self.path = port, token, f"/v1/sessions/{new_id('ses')}"

    async def beat(self):
        content = json.dumps({"epoch": 1, "name": "idle", "repo": "shop", "branch": "main"})
        await self.calls.request("PUT", self.path, self.token, content, until=b"heartbeat_seconds")

    async def connect(self):
        self.calls = await Connection.open(self.port)
        await self.beat()
        self.stream = await Connection.open(self.port)
        await self.stream.request("GET", f"{self.path}/stream?epoch=1", self.token, until=b"data:")


async def gradually(work):
    return [
        done
        for start in range(0, len(work), AT_ONCE)
        for done in await asyncio.gather(*work[start : start + AT_ONCE])
    ]


async def _ntfy():
    async def subscribe(number):
        connection = await Connection.open(server.port)
        await connection.request("GET", f"/topic{number}/json", until=b'"open"')
        return connection

    with ntfy() as server:
        connections = await gradually([subscribe(number) for number in range(SESSIONS)])
        await asyncio.sleep(5)
        memory = mebibytes(server)
        for connection in connections:
            connection.writer.close()
        return memory


async def _brigade():
    with brigade() as team:
        relay, pump = team.relay, team.member("idler").host()
        tokens = [
            team.alice.api.add(f"member{number}").token for number in range(SESSIONS // EACH_MEMBER)
        ]
        sessions = [
            Session(relay.flags["port"], token) for token in tokens for _ in range(EACH_MEMBER)
        ]
        await gradually([session.connect() for session in sessions])

        async def beat_in_turn(number):
            await asyncio.sleep(HEARTBEAT * number / SESSIONS)
            await sessions[number].beat()

        processes = {"relay": relay.process, "mcp": pump.mcp.process}
        before, started = (
            {name: cpu_seconds(each) for name, each in processes.items()},
            time.perf_counter(),
        )
        await asyncio.gather(*map(beat_in_turn, range(SESSIONS)))
        elapsed = time.perf_counter() - started
        result = {
            f"{name}_cpu_percent": 100 * (cpu_seconds(each) - before[name]) / elapsed
            for name, each in processes.items()
        }
        result["relay_mib"] = mebibytes(relay.process)

        relay.kill()
        for session in sessions:
            session.calls.writer.close()
            session.stream.writer.close()
        await asyncio.to_thread(relay.start)
        started = time.perf_counter()
        await asyncio.wait_for(asyncio.gather(*(session.connect() for session in sessions)), 120)
        return result | {"reconnect_seconds": time.perf_counter() - started}


def measure():
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    theirs, ours = uvloop.run(_ntfy()), uvloop.run(_brigade())
    return {"ntfy_mib": theirs, **ours, "memory_ratio": ours["relay_mib"] / theirs}
