"""A stand-in for Claude Code around a real MCP server, for what needs speed or exact timing.

It has the inbox socket and fires the plugin's hooks. tests/host holds the real program to the same facts.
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
from tests.support.processes import BRIGADE, ROOT

HOOKS = [
    json.loads((ROOT / "hooks" / name).read_text())["hooks"]
    for name in ("hooks.json", "bridge.json")
]


class InboxSocket:
    """Puts the time of arrival and the content of each post on a queue."""

    def __init__(self):
        self._folder = tempfile.TemporaryDirectory()
        self.path, self.posts = os.path.join(self._folder.name, "inbox.sock"), queue.Queue()
        self._listener = socket.create_server(self.path, family=socket.AF_UNIX)
        self.env = {
            "CLAUDE_CODE_MESSAGING_SOCKET": self.path,
            "CLAUDE_CODE_MESSAGING_TOKEN": uuid.uuid4().hex,
        }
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
    def __init__(
        self, env, *, conversation=None, socket=True, cwd=None, command=(*BRIGADE, "mcp"), **extra
    ):
        self.conversation, self.cwd, self.command = conversation or str(uuid.uuid4()), cwd, command
        self.inbox = InboxSocket()
        self.env = (
            env
            | {"CLAUDE_CODE_SESSION_ID": self.conversation}
            | (self.inbox.env if socket else {})
            | extra
        )
        self.start()

    def start(self):
        self.mcp = Mcp(self.env, self.cwd, self.command)
        self.mcp.tools()

    @property
    def id(self):
        return self.mcp.call("TeamListSessions")["self"]["session_id"]

    def start_hooks(self, event, **facts):
        """Calls all the hooks that the plugin has for this event."""
        facts = {"session_id": self.conversation, **facts}

        def filled(hook):
            return {
                key: re.sub(r"\$\{(.*)\}", lambda m: facts.get(m[1], ""), text)
                for key, text in hook["input"].items()
            }

        hooks = [hook for file in HOOKS for group in file.get(event, []) for hook in group["hooks"]]
        return [self.mcp.start(hook["tool"], **filled(hook)) for hook in hooks]

    def hook(self, event, **facts):
        return self.mcp.finish(self.start_hooks(event, **facts)[0])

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


def roster(team):
    """The sessions that are online, by id."""
    sessions = team.alice.api("GET", "/v1/sessions")["sessions"]
    return {session["session_id"]: session for session in sessions}
