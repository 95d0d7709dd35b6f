"""Copilot CLI, connected by `brigade setup`."""

import json
import subprocess
from http.server import BaseHTTPRequestHandler
from pathlib import Path

from tests.hosts.chat_completions import ChatCompletionsModel
from tests.hosts.driver import PATIENCE_SECONDS, Agent
from tests.support.model import Use
from tests.support.packages import COPILOT


class _OutOfQuota(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def do_POST(self):
        self.rfile.read(int(self.headers["content-length"]))
        self.send_response(402)
        self.send_header("content-type", "application/json")
        self.end_headers()
        self.wfile.write(b'{"error": {"code": "quota_exceeded", "message": "No quota."}}')


class Driver(Agent):
    name = "copilot"
    package = COPILOT
    model_class = ChatCompletionsModel
    ready = "/ commands"

    def __init__(self, person):
        super().__init__(person)
        self.folder = self.home / ".copilot"
        self.arguments = ["--allow-tool", "team", "--allow-tool", "shell", "--allow-all-paths"]
        self.env |= {
            "PATH": f"{Path(self.program).parent}:{self.env['PATH']}",
            "TMPDIR": str(self.home),
            "COPILOT_OFFLINE": "true",
            "COPILOT_PROVIDER_BASE_URL": f"{self.model.url}/v1",
            "COPILOT_MODEL": "scripted",
            # The program unpacks 235 MB at its first start, so all tests share one copy.
            "COPILOT_PKG_CACHE_HOME": str(COPILOT.folder / "unpacked"),
        }

    def configure(self):
        self.folder.mkdir()
        trust = {"trustedFolders": [str(self.project)]}
        (self.folder / "config.json").write_text(json.dumps(trust))
        settings = {"banner": "never", "showTipsOnStartup": False}
        (self.folder / "settings.json").write_text(json.dumps(settings))

    def connect(self, *options):
        self.configure()
        setup = ("setup", "--yes", "--host", "copilot", "--skip", "path")
        self.person.ok(*setup, *options, env=self.env)

    def open(self, *, resume=False):
        screen = self.start_screen(*self.arguments, *(["--continue"] if resume else []))
        screen.wait_to_show(self.ready)
        return screen

    def run(self, *arguments, **options):
        """Run one of Copilot's commands to its end, and return what it prints."""
        done = subprocess.run(
            [self.program, *arguments],
            env=self.env,
            cwd=self.project,
            capture_output=True,
            text=True,
            timeout=PATIENCE_SECONDS,
            **options or {"stdin": subprocess.DEVNULL},
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    def use_up_quota(self):
        self.model.RequestHandlerClass = _OutOfQuota

    def tool(self, name, /, **arguments):
        return Use(f"team-{name}", arguments)

    def shell(self, command):
        return Use("bash", {"command": command, "description": "Run it", "initial_wait": 120})
