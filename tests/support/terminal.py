"""The real Claude Code in a terminal."""

import json
import os
import pty
import re
import subprocess
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

from tests.support.claude import claude_program, scripted_env
from tests.support.model import Model
from tests.support.processes import ROOT, stop


class Terminal:
    """The interactive program, which runs every agent in the background. No tool is approved beforehand."""

    def __init__(self, env, script, prompt):
        project = Path(env["HOME"]) / "project"
        project.mkdir(exist_ok=True)
        accepted = {
            "hasCompletedOnboarding": True,
            "customApiKeyResponses": {"approved": ["scripted-model"]},
            "projects": {str(project): {"hasTrustDialogAccepted": True}},
        }
        (project.parent / ".claude.json").write_text(json.dumps(accepted))
        command = [claude_program(), "--plugin-dir", ROOT, "--permission-mode", "default", prompt]
        self.model, self.screen, self._runtime = Model(script), b"", tempfile.TemporaryDirectory()
        self._keyboard, device = pty.openpty()
        env = env | scripted_env(self.model, self._runtime.name) | {"TERM": "xterm"}
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), device)
        self.process = subprocess.Popen(
            command, cwd=project, env=env, start_new_session=True, **streams
        )
        os.close(device)
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self):
        with suppress(OSError):
            while chunk := os.read(self._keyboard, 65536):
                self.screen += chunk

    def press(self, keys):
        os.write(self._keyboard, keys.encode())

    def shows(self):
        """All that was drawn, without styles and spaces, as the program moves the cursor in place of those."""
        return re.sub(r"\x1b\[[0-9;?<>]*[a-zA-Z]|\s", "", self.screen.decode(errors="replace"))

    def close(self):
        stop(self.process)
        os.close(self._keyboard)
        self.model.close()
        with suppress(OSError):
            self._runtime.cleanup()
