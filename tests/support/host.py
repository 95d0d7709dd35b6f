"""A stand-in for Claude Code around a real MCP server, for tests that need speed or exact timing.

It has the inbox socket, and fires the plugin's hooks. tests/host holds the real program to the
same facts.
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

from brigade_mcp.local.status_line import FOLDER_NAME, file_name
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
        self._token = uuid.uuid4().hex
        self.path = os.path.join(self._folder.name, "inbox.sock")
        self.posts = queue.Queue()
        self.env = {
            "CLAUDE_CODE_MESSAGING_SOCKET": self.path,
            "CLAUDE_CODE_MESSAGING_TOKEN": self._token,
        }
        self._listener = socket.create_server(self.path, family=socket.AF_UNIX)
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with suppress(OSError):
            while True:
                connection, _ = self._listener.accept()
                with connection, connection.makefile("rb") as lines, suppress(ValueError):
                    self._read_post(lines)

    def _read_post(self, lines):
        auth = json.loads(lines.readline())
        post = json.loads(lines.readline())
        if auth == {"type": "auth", "token": self._token}:
            self.posts.put((time.perf_counter(), post["message"]["content"]))

    def next(self, seconds=30):
        _, content = self.posts.get(timeout=seconds)
        return content

    def close(self):
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        self._folder.cleanup()


def _fill_in(hook, facts):
    """A hook's arguments. As in Claude Code, a fact that is missing becomes empty text."""
    return {
        name: re.sub(r"\$\{(.*)\}", lambda match: facts.get(match[1], ""), template)
        for name, template in hook["input"].items()
    }


class FakeHost:
    """One conversation and its MCP server. Any further keywords are environment variables."""

    def __init__(
        self, env, *, conversation=None, socket=True, cwd=None, command=(*BRIGADE, "mcp"), **extra
    ):
        self.conversation = conversation or str(uuid.uuid4())
        self.cwd = cwd
        self.command = command
        self.inbox = InboxSocket()
        self.env = env | {"CLAUDE_CODE_SESSION_ID": self.conversation}
        if socket:
            self.env |= self.inbox.env
        self.env |= extra
        self.start()

    def start(self):
        self.mcp = Mcp(
            self.env, self.cwd, self.command, client_name="claude-code", client_version="2.1.358"
        )
        self.mcp.tools()

    @property
    def id(self):
        return self.mcp.call("TeamListSessions")["self"]["session_id"]

    def start_hooks(self, event, *, server=None, **facts):
        """Call all the hooks that the plugin has for this event, whatever their matchers."""
        server = server or self.mcp
        facts = {"session_id": self.conversation, **facts}
        calls = []
        for file in HOOKS:
            for group in file.get(event, []):
                for hook in group["hooks"]:
                    calls.append(server.start(hook["tool"], **_fill_in(hook, facts)))
        return calls

    def hook(self, event, **facts):
        """Fire an event, and return the answer of its first hook."""
        return self.mcp.finish(self.start_hooks(event, **facts)[0])

    def prompt(self, text="hello"):
        """Run a whole turn that a person started. Return the context that the hook added."""
        output = self.hook("UserPromptSubmit", prompt=text)
        self.hook("Stop")
        return context_of(output)

    def work(self, argument=""):
        """Type /brigade:work. Return the answer of the hook that sees the command."""
        prompt = f"/brigade:work {argument}".strip()
        output = self.hook(
            "UserPromptExpansion", command_name="brigade:work", command_args=argument, prompt=prompt
        )
        self.prompt(prompt)
        return output

    def before_tool(self, tool, *, event="PreToolUse", agent_id="", **tool_input):
        """Fire the hook whose matcher names this tool, and return its answer."""
        facts = {f"tool_input.{name}": str(value) for name, value in tool_input.items()}
        facts |= {
            "session_id": self.conversation,
            "agent_id": agent_id,
            "tool_name": tool,
            "tool_input": json.dumps(tool_input, default=str),
        }
        (group,) = [each for each in HOOKS[0][event] if tool in each["matcher"].split("|")]
        (hook,) = group["hooks"]
        return self.mcp.call(hook["tool"], **_fill_in(hook, facts))

    def edit(self, file, text="changed\n", **options):
        """Write a file as the Write tool does. Return the answer of the hook that comes before."""
        output = self.before_tool("Write", file_path=file, **options)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
        return output

    def show(self, post):
        """Whether the hook lets this post through to the model."""
        return self.hook("UserPromptSubmit", prompt=post).get("decision") != "block"

    def take(self):
        """The next post that reaches the model, in a turn of its own."""
        post = self.inbox.next()
        while not self.show(post):
            post = self.inbox.next()
        self.hook("Stop")
        return post

    def close(self):
        self.mcp.close()
        self.inbox.close()


def context_of(output):
    """The text that a hook's answer gives the model. The first release gave it as a reason."""
    return output.get("hookSpecificOutput", {}).get("additionalContext") or output.get("reason", "")


def question_of(output):
    """What a hook's answer has the host ask its user, or an empty string."""
    decision = output.get("hookSpecificOutput", {})
    is_asking = decision.get("permissionDecision") == "ask"
    return decision["permissionDecisionReason"] if is_asking else ""


def status_line(person, host):
    """The status line of a session, as its server last wrote it."""
    file = person.home / FOLDER_NAME / file_name(host.conversation)
    return file.read_text().partition("\n")[2] if file.exists() else ""


def roster(team):
    """The sessions that are online, by id."""
    sessions = team.alice.api("GET", "/v1/sessions")["sessions"]
    return {session["session_id"]: session for session in sessions}
