"""A person at a real Claude Code, who keeps getting in the way of its mail."""

import time
from contextlib import closing

from brigade_mcp.local.seen import Seen
from tests.faults.claude_code.endpoint import DELEGATE, FILL_THE_WINDOW
from tests.support.processes import wait_for
from tests.support.terminal import Terminal

_ALLOWED = ["--allowedTools", "mcp__plugin_brigade_team,Bash,Agent"]
_ESC = "\x1b"
_CLEAR_LINE = "\x15"
_BUSY = "esc to interrupt"


class User:
    """One member's terminal, and what they do in it."""

    def __init__(self, person, endpoint, record, *, chance):
        self.endpoint = endpoint
        self._env = person.env | {"CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION": "false"}
        self._home = person.home
        self._record = record
        self._chance = chance
        self.terminal = Terminal(self._env, endpoint, "Hello.", args=_ALLOWED)

    def run(self, stop):
        actions = [
            ("type a prompt", lambda: self.type("Go on.")),
            ("press Esc in a turn", self._interrupt),
            ("press Esc in a turn", self._interrupt),
            ("press Esc after a prompt", self._take_prompt_back),
            ("ask for a subagent", lambda: self.type(DELEGATE)),
            ("type /compact", lambda: self.type("/compact")),
            ("fill the window", lambda: self.type(FILL_THE_WINDOW)),
            ("end the program, and continue", self._restart),
        ]
        while True:
            for name, action in self._chance.sample(actions, len(actions)):
                if stop.wait(self._chance.uniform(2, 8)):
                    return
                action()
                self._record.counts[name] += 1
                # Each request holds the whole conversation, and the endpoint has read these.
                self.terminal.model.requests.clear()

    def type(self, text):
        # Esc puts a prompt that it takes back into the input line.
        self.terminal.press(_CLEAR_LINE)
        self.terminal.type(text)

    def _interrupt(self):
        """Press Esc in whatever turn is running, or in one that is started for it."""
        if _BUSY not in self.terminal.words():
            self.type("Go on.")
        time.sleep(self._chance.uniform(0, 1))
        self.terminal.press(_ESC)

    def _take_prompt_back(self):
        before = self.endpoint.requests
        self.type("Never mind.")
        wait_for(lambda: self.endpoint.requests > before, 120)
        self.terminal.press(_ESC)

    def _restart(self):
        """The program gets SIGTERM, whatever it is doing."""
        self.terminal.close()
        # There is one file, or none if the program was ended before its server had started.
        for file in self._home.rglob("ses_*.seen"):
            with closing(Seen(file)) as seen:
                seen.catch_up()
                self.endpoint.note_end_of_host(seen)
        self.terminal = Terminal(self._env, self.endpoint, args=[*_ALLOWED, "--continue"])
        self.terminal.wait_to_show("❯")  # noqa: RUF001

    def close(self):
        self.terminal.close()
