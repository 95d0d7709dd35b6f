"""OpenCode, connected by `brigade setup`."""

import json
import shutil
from pathlib import Path

from tests.hosts.chat_completions import ChatCompletionsModel
from tests.hosts.driver import Agent
from tests.install.machines import succeed
from tests.support.model import Use
from tests.support.packages import OPENCODE


class Driver(Agent):
    name = "opencode"
    package = OPENCODE
    model_class = ChatCompletionsModel
    ready = "ctrl+p commands"

    def __init__(self, person):
        super().__init__(person)
        self.folder = self.home / ".config" / "opencode"
        self.env["PATH"] = f"{Path(self.program).parent}:{self.env['PATH']}"
        self.env["TMPDIR"] = str(self.home / "temporary")
        Path(self.env["TMPDIR"]).mkdir()
        # It would otherwise spend over a minute on trying to reach npm.
        self.env["npm_config_offline"] = "true"
        self.env["OPENCODE_DISABLE_MODELS_FETCH"] = "1"

    def configure(self, **more):
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{self.model.url}/v1", "apiKey": "scripted-model"},
            "models": {"scripted": {}},
        }
        settings = {
            "model": "scripted/scripted",
            "provider": {"scripted": provider},
            "autoupdate": False,
            "snapshot": False,
            "permission": {"team_TeamSetStatus": "ask", "external_directory": "allow"},
        }
        self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder / "opencode.json").write_text(json.dumps(settings | more))
        # With these it does not try to install a package, for which each start takes a lock.
        (self.folder / "node_modules").mkdir()
        lock = {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}
        (self.folder / "package-lock.json").write_text(json.dumps(lock))

    def connect(self, *arguments):
        self.configure()
        self.person.ok(
            "setup", "--yes", "--host", "opencode", "--skip", "path", *arguments, env=self.env
        )

    def open(self, *, resume=False):
        screen = self.start_screen(*(["--continue"] if resume else []))
        screen.wait_to_show(self.ready)
        return screen

    def run(self, *arguments):
        """Run `opencode run` to its end, and return what it prints."""
        return succeed(self.env, self.program, "run", *arguments, "--dir", self.project).stdout

    def tool(self, name, /, **arguments):
        return Use(f"team_{name}", arguments)

    def shell(self, command):
        return Use("bash", {"command": command, "description": "A command"})

    def close(self):
        super().close()
        # Each start unpacks its native libraries there.
        shutil.rmtree(self.env["TMPDIR"], ignore_errors=True)
