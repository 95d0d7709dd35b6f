"""Codex, connected by `brigade setup`."""

import json
import shutil
import uuid
from pathlib import Path

from tests.hosts.driver import Agent
from tests.hosts.models import Said, ScriptedModel, as_events
from tests.install.machines import succeed
from tests.support.model import Use, text_of
from tests.support.packages import CODEX

_SETTINGS = """\
model = "scripted"
model_provider = "scripted"
check_for_update_on_startup = false

[model_providers.scripted]
name = "scripted"
base_url = "{url}/v1"
experimental_bearer_token = "scripted-model"

[projects."{project}"]
trust_level = "trusted"
"""
_TRUST_QUESTION = "Trust all and continue"

OUT_OF_QUOTA = object()
"""A reply that fails the request for good."""


class ResponsesModel(ScriptedModel):
    """OpenAI's Responses API."""

    route = "/responses"

    def is_side_request(self, raw):
        return "format" in (raw.get("text") or {})

    def parts(self, raw):
        return [_part(item) for item in raw["input"]]

    def encode(self, reply, raw):
        key = uuid.uuid4().hex
        if reply is OUT_OF_QUOTA:
            response = {"id": key, "error": {"code": "insufficient_quota", "message": "No quota."}}
            return as_events([{"type": "response.failed", "response": response}])
        if isinstance(reply, Use):
            namespace, _, name = reply.name.rpartition(".")
            item = {
                "type": "function_call",
                "call_id": f"call_{key}",
                "namespace": namespace or None,
                "name": name,
                "arguments": json.dumps(reply.input),
            }
        else:
            content = [{"type": "output_text", "text": reply}]
            item = {"type": "message", "role": "assistant", "content": content}
        usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
        return as_events(
            [
                {"type": "response.created", "response": {"id": key}},
                {"type": "response.output_item.done", "item": item},
                {"type": "response.completed", "response": {"id": key, "usage": usage}},
            ]
        )


def _part(item):
    if item["type"].endswith("_output"):
        return Said("tool", text_of(item.get("output", "")))
    text = "".join(part.get("text", "") for part in item.get("content") or [])
    return Said(item.get("role", "assistant"), text)


class Driver(Agent):
    name = "codex"
    package = CODEX
    model_class = ResponsesModel
    ready = "scripted default"  # The line for a prompt comes earlier, before there is a session.

    def __init__(self, person):
        super().__init__(person)
        self.folder = self.home / ".codex"
        self.config = self.folder / "config.toml"
        self.arguments = []
        self.hooks_answer = "2"
        """The choice in the dialog about new hooks. The third leaves them untrusted."""
        self._has_asked_about_hooks = False
        self.env["PATH"] = f"{Path(self.program).parent}:{self.env['PATH']}"

    def configure(self):
        self.folder.mkdir()
        self.config.write_text(_SETTINGS.format(url=self.model.url, project=self.project))

    def connect(self):
        self.configure()
        self.person.ok("setup", "--yes", "--host", "codex", "--skip", "path", env=self.env)
        text = self.config.read_text()
        entry = "[mcp_servers.team]\n"
        self.config.write_text(
            text.replace(entry, f'{entry}default_tools_approval_mode = "approve"\n')
            + '[mcp_servers.team.tools.TeamSetStatus]\napproval_mode = "prompt"\n'
        )

    def open(self, *, resume=False):
        screen = self.start_screen(*(["resume", "--last"] if resume else []), *self.arguments)
        if not self._has_asked_about_hooks:
            screen.wait_to_show(_TRUST_QUESTION)
            chosen = f"› {self.hooks_answer}."  # noqa: RUF001
            screen.press_until(
                self.hooks_answer,
                "the answer to be chosen",
                lambda: chosen in screen.words() or _TRUST_QUESTION not in screen.words(),
            )
            screen.press_until(
                "\r", "the dialog to close", lambda: _TRUST_QUESTION not in screen.words()
            )
            self._has_asked_about_hooks = True
        screen.wait_to_show(self.ready)
        return screen

    def run(self, *arguments):
        """Run one of Codex's commands to its end, and return what it prints."""
        return succeed(self.env, self.program, *arguments).stdout

    def tool(self, name, /, **arguments):
        return Use(f"mcp__team.{name}", arguments)

    def shell(self, command):
        return Use("exec_command", {"cmd": command, "yield_time_ms": 30_000})

    def close(self):
        super().close()
        # The daemon runs from a copy of Codex, which is too large to leave behind.
        shutil.rmtree(self.folder / "packages", ignore_errors=True)
