"""Claude Code, with this checkout as its plugin."""

import json
import tempfile

from tests.hosts.driver import Agent
from tests.hosts.models import Said, ScriptedModel
from tests.support.claude import claude_program, scripted_env
from tests.support.model import Use, brigade_tool, reply_events, text_of
from tests.support.processes import ROOT
from tests.support.terminal import accept_first_run_questions


class MessagesModel(ScriptedModel):
    """Anthropic's Messages API."""

    route = "/v1/messages"

    def parts(self, raw):
        return [Said(message["role"], text_of(message)) for message in raw["messages"]]

    def encode(self, reply, raw):
        return "".join(
            f"event: {name}\ndata: {json.dumps({'type': name, **data})}\n\n"
            for name, data in reply_events(reply, raw["model"])
        )


class Driver(Agent):
    name = "claude-code"
    model_class = MessagesModel
    ready = "❯"  # noqa: RUF001

    def find_program(self):
        return claude_program()

    def connect(self):
        folder = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self.env |= scripted_env(self.model, self.stack.enter_context(folder))
        accept_first_run_questions(self.home, self.project)

    def open(self, *, resume=False):
        arguments = ["--plugin-dir", ROOT, "--permission-mode", "default"]
        arguments += ["--allowedTools", "mcp__plugin_brigade_team,Bash"]
        if resume:
            arguments.append("--continue")
        return self.start_screen(*arguments)

    def tool(self, name, /, **arguments):
        return brigade_tool(name, **arguments)

    def shell(self, command):
        return Use("Bash", {"command": command})
