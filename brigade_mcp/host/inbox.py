"""Claude Code's inbox socket. It never answers, and drops silently, so a write that succeeds proves nothing."""

import json
import os
import socket
from dataclasses import dataclass, field

import anyio

# Measured on the host: 30 posts at once, one more every 2 s, 50 waiting at most, 60,000 characters whole. Brigade
# keeps below each, as the user's other sessions share the allowance.
BURST = 25
REFILL_SECONDS = 2.2
QUEUE = 25
POST_CHARS = 40_000

_WRITE_SECONDS = 5


@dataclass(frozen=True)
class InboxSocket:
    path: str
    token: str = field(repr=False)

    @classmethod
    def from_environment(cls) -> "InboxSocket | None":
        path = os.environ.get("CLAUDE_CODE_MESSAGING_SOCKET")
        return cls(path, os.environ.get("CLAUDE_CODE_MESSAGING_TOKEN", "")) if path else None

    async def post(self, content: str) -> None:
        """Raises OSError where the socket is gone or takes nothing."""
        lines: list[object] = [{"type": "auth", "token": self.token}] if self.token else []
        lines.append({"type": "user", "message": {"role": "user", "content": content}})
        data = memoryview("".join(json.dumps(line) + "\n" for line in lines).encode())
        # anyio's stream would yield to the event loop several times on the way; this nearly never has to wait.
        with socket.socket(socket.AF_UNIX) as connection, anyio.fail_after(_WRITE_SECONDS):
            connection.setblocking(False)
            connection.connect(self.path)
            while data:
                try:
                    data = data[connection.send(data) :]
                except BlockingIOError:
                    await anyio.wait_writable(connection)
