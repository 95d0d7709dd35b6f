"""Claude Code's inbox socket. It never answers and it drops silently, so a write proves nothing."""

import json
import os
from dataclasses import dataclass, field
from typing import Self

from brigade_mcp.local.system.pipes import send_to_local_socket

_WRITE_SECONDS = 5


@dataclass(frozen=True)
class InboxSocket:
    """The socket through which a text starts a turn in one Claude Code session."""

    path: str
    token: str = field(repr=False)

    @classmethod
    def from_environment(cls) -> Self | None:
        path = os.environ.get("CLAUDE_CODE_MESSAGING_SOCKET")
        if not path:
            return None
        return cls(path, os.environ.get("CLAUDE_CODE_MESSAGING_TOKEN", ""))

    async def post(self, content: str) -> None:
        """Raise OSError where the socket is gone or takes nothing."""
        lines: list[object] = []
        if self.token:
            lines.append({"type": "auth", "token": self.token})
        lines.append({"type": "user", "message": {"role": "user", "content": content}})
        data = "".join(json.dumps(line) + "\n" for line in lines)
        await send_to_local_socket(self.path, data.encode(), timeout=_WRITE_SECONDS)
