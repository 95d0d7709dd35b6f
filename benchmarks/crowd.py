"""A large team, driven from one event loop."""

import asyncio
import json
import re
import resource
from contextlib import closing

from benchmarks.common import body, brigade
from benchmarks.idle import gradually
from brigade_mcp.local.system import event_loop
from brigade_mcp.wire import features
from brigade_mcp.wire.ids import new_id, new_key, new_token

SESSIONS = 2000
EACH_MEMBER = 4


def run(scenario, setup):
    """Run a coroutine function on a new team, whose sessions need send no heartbeats."""
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    with brigade(setup, lease_seconds=3600) as team:
        return event_loop.run(scenario(team))


class Connection:
    """Just enough of an HTTP client, as thousands of real ones would outweigh the relay."""

    @classmethod
    async def open(cls, port, token):
        self = cls()
        self.token = token
        self.reader, self.writer = await asyncio.open_connection("127.0.0.1", port)
        return self

    async def start(self, method, path, **fields):
        content = json.dumps(fields) if fields else ""
        lines = [
            f"{method} {path} HTTP/1.1",
            "host: x",
            f"content-length: {len(content)}",
            f"authorization: Bearer {self.token}",
        ]
        self.writer.write("\r\n".join([*lines, "", content]).encode())
        head = await self.reader.readuntil(b"\r\n\r\n")
        assert head.startswith(b"HTTP/1.1 200 "), head
        return head

    async def call(self, method, path, **fields):
        head = await self.start(method, path, **fields)
        length = re.search(rb"content-length: (\d+)", head)[1]
        return json.loads(await self.reader.readexactly(int(length)))

    async def events(self):
        while line := await self.reader.readline():
            if line.startswith(b"data:"):
                yield json.loads(line[5:])

    def close(self):
        self.writer.close()


class Session:
    """As a pump does, it holds one connection for its calls, and one for its stream."""

    def __init__(self, port, token):
        self.port = port
        self.token = token
        self.id = new_id("ses")
        self.path = f"/v1/sessions/{self.id}"
        self.calls = None
        self.stream = None

    async def connect(self):
        """Call this again after a long rest, as the relay closes idle connections."""
        if self.calls:
            self.calls.close()
        self.calls = await Connection.open(self.port, self.token)
        await self.report()

    async def report(self, **changes):
        fields = {"name": "work", "repo": "shop", "branch": "main", "delivery": "socket"}
        await self.calls.call("PUT", self.path, epoch=1, shows=features.SHOWN, **fields | changes)

    async def open_stream(self):
        self.stream = await Connection.open(self.port, self.token)
        await self.stream.start("GET", f"{self.path}/stream?epoch=1&shows={features.SHOWN}")

    async def send(self, to, key=None):
        key = key or new_key()
        fields = {"idempotency_key": key, "from_session_id": self.id, "to": to, "body": body(key)}
        return await self.calls.call("POST", "/v1/messages", **fields)

    def close(self):
        for connection in filter(None, (self.calls, self.stream)):
            connection.close()


async def add_members(port, admin_token, names):
    """Invite each, join, and return their tokens."""

    async def add(name):
        token = new_token()
        with closing(await Connection.open(port, admin_token)) as connection:
            invite = await connection.call("POST", "/v1/invites", member=name)
            secret = invite["secret"]
            await connection.call("POST", "/v1/join", secret=secret, token=token, device="laptop")
        return token

    return await gradually([add(name) for name in names])


async def open_sessions(team):
    """Fill a team with 2,000 sessions of 500 members."""
    port = team.relay.flags["port"]
    names = [f"member{number}" for number in range(SESSIONS // EACH_MEMBER)]
    tokens = await add_members(port, team.alice.api.token, names)
    sessions = [Session(port, token) for token in tokens * EACH_MEMBER]
    await gradually([session.connect() for session in sessions])
    return sessions
