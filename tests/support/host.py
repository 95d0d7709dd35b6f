"""A stand-in for Claude Code around a real MCP server, for what needs speed or exact timing.

It has the inbox socket and fires the hooks of hooks/hooks.json. tests/host holds the real program to the same facts.
"""

import json
import os
import queue
import re
import socket
import tempfile
import threading
import time
import uuid
from contextlib import suppress

from tests.support.mcp import Mcp
from tests.support.processes import ROOT

HOOKS = json.loads((ROOT / "hooks" / "hooks.json").read_text())["hooks"]


class InboxSocket:
    """Puts the time of arrival and the content of each post on a queue."""

    def __init__(self):
        self._folder = tempfile.TemporaryDirectory()
        self.path, self.posts = os.path.join(self._folder.name, "inbox.sock"), queue.Queue()
        self._listener = socket.create_server(self.path, family=socket.AF_UNIX)
        self.env = {"CLAUDE_CODE_MESSAGING_SOCKET": self.path, "CLAUDE_CODE_MESSAGING_TOKEN": uuid.uuid4().hex}
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with suppress(OSError):
            while True:
                with (
                    (connection := self._listener.accept()[0]),
                    connection.makefile("rb") as lines,
                    suppress(ValueError),
                ):
                    auth, post = json.loads(lines.readline()), json.loads(lines.readline())
                    if auth == {"type": "auth", "token": self.env["CLAUDE_CODE_MESSAGING_TOKEN"]}:
                        self.posts.put((time.perf_counter(), post["message"]["content"]))

    def next(self, seconds=30):
        return self.posts.get(timeout=seconds)[1]

    def close(self):
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        self._folder.cleanup()


class FakeHost:
    def __init__(self, env, *, conversation=None, socket=True, cwd=None, **extra):
        self.conversation, self.cwd = conversation or str(uuid.uuid4()), cwd
        self.inbox = InboxSocket()
        self.env = env | {"CLAUDE_CODE_SESSION_ID": self.conversation} | (self.inbox.env if socket else {}) | extra
        self.start()

    def start(self):
        self.mcp = Mcp(self.env, self.cwd)

    @property
    def id(self):
        return self.mcp.call("TeamListSessions")["self"]["session_id"]

    def start_hook(self, event, **facts):
        (hook,) = HOOKS[event][0]["hooks"]
        facts = {"session_id": self.conversation, **facts}
        filled = {
            key: re.sub(r"\$\{(.*)\}", lambda m: facts.get(m[1], ""), text) for key, text in hook["input"].items()
        }
        return self.mcp.start(hook["tool"], **filled)

    def hook(self, event, **facts):
        return self.mcp.finish(self.start_hook(event, **facts))

    def prompt(self, text="hello"):
        """A whole turn that a person started. Returns the context that the hook added."""
        output = self.hook("UserPromptSubmit", prompt=text)
        self.hook("Stop")
        return context_of(output)

    def show(self, post):
        """Whether the hook lets this post through to the model."""
        return self.hook("UserPromptSubmit", prompt=post).get("decision") != "block"

    def take(self):
        """The next post that reaches the model, in a turn of its own."""
        while not self.show(post := self.inbox.next()):
            pass
        self.hook("Stop")
        return post

    def close(self):
        self.mcp.close()
        self.inbox.close()


def context_of(output):
    return output.get("hookSpecificOutput", {}).get("additionalContext") or output.get("reason", "")
