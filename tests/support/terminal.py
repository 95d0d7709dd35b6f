"""The real Claude Code in a terminal."""

import json
import re
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from tests.support.claude import claude_program, scripted_env
from tests.support.model import Model
from tests.support.processes import ROOT, wait_for
from tests.support.tmux import Window

_POLL_SECONDS = 0.2
_SECONDS_BETWEEN_PRESSES = 3


def _accept_first_run_questions(home, project):
    file = Path(home) / ".claude.json"
    state = json.loads(file.read_text()) if file.exists() else {}
    state["hasCompletedOnboarding"] = True
    state["customApiKeyResponses"] = {"approved": ["scripted-model"]}
    state.setdefault("projects", {})[str(project)] = {"hasTrustDialogAccepted": True}
    file.write_text(json.dumps(state))


class Terminal(Window):
    """The interactive program. It runs every agent in the background, and no tool is approved.

    With `plugin=None` it loads whatever is installed in its home.
    """

    def __init__(self, env, script, prompt=None, *, args=(), plugin=ROOT, folder="project", **size):
        project = Path(env["HOME"]) / folder
        project.mkdir(exist_ok=True, parents=True)
        _accept_first_run_questions(env["HOME"], project)
        command = [claude_program(), *args]
        if plugin:
            command += ["--plugin-dir", plugin]
        if "--permission-mode" not in args:
            command += ["--permission-mode", "default"]
        if prompt:
            command += ["--", prompt]
        self.model = Model(script)
        self._runtime = tempfile.TemporaryDirectory()
        env = scripted_env(self.model, self._runtime.name) | env
        super().__init__(command, env=env, cwd=project, **size)

    def shows(self):
        """All that was ever drawn, without styles and spaces, which the program draws as moves."""
        drawn = self.screen.decode(errors="replace")
        return re.sub(r"\x1b\[[0-9;?<>]*[a-zA-Z]|\s", "", drawn)

    def wait_to_show(self, words, seconds=90):
        """Wait until these words are on the screen. A failure shows what is there instead."""
        try:
            wait_for(lambda: words in self.words(), seconds, every=_POLL_SECONDS)
        except AssertionError:
            raise AssertionError(f"{words!r} is not on the screen:\n{self.text()}") from None

    def type(self, text):
        """Type a prompt of one line, and submit it."""
        self.wait_to_show("❯")  # noqa: RUF001
        self.press(text)
        self.wait_to_show(text)
        time.sleep(0.3)  # An Enter that comes with the text counts as part of a paste.
        self.press("\r")

    def answer(self, question, key="\r"):
        """Press a key in a dialog until it closes. One that has just opened ignores keys."""
        self.wait_to_show(question)
        pressed_at = 0

        def has_closed():
            nonlocal pressed_at
            if question not in self.words():
                return True
            if time.monotonic() > pressed_at + _SECONDS_BETWEEN_PRESSES:
                self.press(key)
                pressed_at = time.monotonic()
            return False

        wait_for(has_closed, 90, every=_POLL_SECONDS)

    def close(self):
        super().close()
        self.model.close()
        with suppress(OSError):
            self._runtime.cleanup()
