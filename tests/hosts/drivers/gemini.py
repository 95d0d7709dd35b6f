"""Gemini CLI, connected by `brigade setup`, with its indirect wake on."""

import json
import re
import secrets
import shlex
import shutil
import subprocess
from http.server import BaseHTTPRequestHandler
from pathlib import Path

from tests.hosts.driver import Agent
from tests.hosts.models import Request, Said, ScriptedModel, as_events
from tests.support.model import Refusal, Use
from tests.support.packages import GEMINI
from tests.support.processes import missing

_SETTINGS = {
    "model": {"name": "gemini-2.5-flash", "disableLoopDetection": True},
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "privacy": {"usageStatisticsEnabled": False},
    "ui": {"showSpinner": False},  # Drawing it takes a whole core.
}
_ALLOWED = """\
[[rule]]
mcpName = "team"
toolName = ["TeamListSessions", "TeamSendMessage", "TeamReadInbox", "TeamAsk", "TeamTask"]
decision = "allow"
priority = 100
modes = ["default"]

[[rule]]
toolName = ["run_shell_command", "write_file", "invoke_agent"]
decision = "allow"
priority = 100
modes = ["default"]
"""
_REQUEST_TO_WAIT = re.compile(r"call run_shell_command\((\{.*?\})\)")

SUMMARY = "<state_snapshot>Nothing of note.</state_snapshot>"


class _Handler(BaseHTTPRequestHandler):
    """Gemini's own requests, such as those for a summary, are not streamed."""

    def log_message(self, *args):
        pass

    def do_POST(self):
        model = self.server
        raw = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if model.route not in self.path:
            self._reply(200, "application/json", json.dumps(_response(SUMMARY)))
            return
        reply = "ok" if model.is_side_request(raw) else model.answer(raw)
        if isinstance(reply, Refusal):
            error = {"code": reply.status, "message": reply.message}
            self._reply(reply.status, "application/json", json.dumps({"error": error}))
        else:
            self._reply(200, "text/event-stream", model.encode(reply, raw))

    def _reply(self, status, kind, body):
        self.send_response(status)
        self.send_header("content-type", kind)
        self.end_headers()
        self.wfile.write(body.encode())


def _response(reply):
    parts = [
        {"functionCall": {"name": each.name, "args": each.input}}
        if isinstance(each, Use)
        else {"text": each}
        for each in (reply if isinstance(reply, list) else [reply])
    ]
    return {"candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}]}


def _said(role, part):
    if role == "model":
        return Said("assistant", part.get("text", ""))
    if "functionResponse" in part:
        return Said("tool", "\n".join(map(str, part["functionResponse"]["response"].values())))
    return Said(role, part.get("text", ""))


class GeminiModel(ScriptedModel):
    """Google's Gemini API. Unless `obeys` is False, it starts the waiting command when asked to."""

    route = ":streamGenerateContent"

    def __init__(self):
        super().__init__()
        self.RequestHandlerClass = _Handler
        self.obeys = True

    def parts(self, raw):
        system = [_said("system", part) for part in raw["systemInstruction"]["parts"]]
        turns = raw["contents"]
        return system + [_said(turn["role"], part) for turn in turns for part in turn["parts"]]

    def answer(self, raw):
        request = Request(self.parts(raw), raw)
        asked = _REQUEST_TO_WAIT.search(request.news())
        if asked and self.obeys:
            self.requests.append(request)
            return Use("run_shell_command", json.loads(asked[1]))
        return super().answer(raw)

    def encode(self, reply, raw):
        # Gemini compresses a history only if that lowers this count.
        usage = {"promptTokenCount": len(json.dumps(raw)) // 4}
        return as_events([_response(reply) | {"usageMetadata": usage}])


class Driver(Agent):
    name = "gemini"
    package = GEMINI
    model_class = GeminiModel
    ready = "gemini-2.5-flash"

    def __init__(self, person):
        super().__init__(person)
        node = shutil.which("node") or missing("Node is not installed")
        self.folder = self.home / ".gemini"
        self.env |= {
            "PATH": f"{Path(self.program).parent}:{self.env['PATH']}:{Path(node).parent}",
            "GEMINI_API_KEY": "scripted-model",
            "GOOGLE_GEMINI_BASE_URL": self.model.url,
        }

    def configure(self):
        (self.folder / "policies").mkdir(parents=True)
        (self.folder / "policies" / "tests.toml").write_text(_ALLOWED)
        (self.folder / "settings.json").write_text(json.dumps(_SETTINGS, indent=2))
        trusted = {str(self.project): "TRUST_FOLDER"}
        (self.folder / "trustedFolders.json").write_text(json.dumps(trusted))

    def connect(self, *, wake=True):
        self.configure()
        flags = ["--wake-gemini"] if wake else []
        self.person.ok("setup", "--yes", "--host", "gemini", "--skip", "path", *flags, env=self.env)

    def open(self, *, resume=False):
        screen = self.start_screen(*(["--resume", "latest"] if resume else []))
        screen.wait_to_show("Type your message")
        return screen

    def run(self, *arguments):
        """Run Gemini CLI to its end with no terminal, and return what it prints."""
        finished = subprocess.run(
            [self.program, *arguments],
            env=self.env,
            cwd=self.project,
            input="",
            capture_output=True,
            text=True,
        )
        assert finished.returncode == 0, finished.stderr
        return finished.stdout

    def tool(self, name, /, **arguments):
        return Use(f"mcp_team_{name}", arguments)

    def shell(self, command):
        """It runs from a file, as Gemini asks about any word that a result has also held."""
        script = self.home / f"{secrets.token_hex(4)}.sh"
        script.write_text(command)
        return Use("run_shell_command", {"command": f"sh {shlex.quote(str(script))}"})
