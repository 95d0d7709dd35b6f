"""What the tests need of a coding agent, in order to use it as a person does.

To add an agent, write `drivers/NAME.py` with a subclass of `Agent` that is called `Driver`.
test_every_host.py finds it there.
"""

import time
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil

from tests.support.claude import require_only_loopback
from tests.support.processes import missing, wait_for
from tests.support.tmux import Window

PATIENCE_SECONDS = 120

_POLL_SECONDS = 0.2
_SECONDS_BETWEEN_PRESSES = 3


class Screen(Window):
    """An agent's terminal interface. Every wait that fails shows what is on the screen."""

    def __init__(self, command, *, ready, env, cwd, **size):
        super().__init__(command, env=env, cwd=cwd, **size)
        self._ready = ready
        self._is_closed = False

    def expect(self, what, condition, seconds=PATIENCE_SECONDS):
        """The condition's first true value."""
        try:
            return wait_for(condition, seconds, every=_POLL_SECONDS)
        except AssertionError:
            raise AssertionError(f"waited in vain for {what}:\n{self.text().rstrip()}") from None

    def wait_to_show(self, words):
        self.expect(repr(words), lambda: words in self.words())

    def press_until(self, keys, what, condition):
        """Press again while nothing happens, as an interface drops keys while it is starting."""
        pressed_at = float("-inf")

        def has_worked():
            nonlocal pressed_at
            if condition():
                return True
            if time.monotonic() > pressed_at + _SECONDS_BETWEEN_PRESSES:
                self.press(keys)
                pressed_at = time.monotonic()
            return False

        self.expect(what, has_worked)

    def answer(self, question, keys="\r"):
        """Press keys in a dialog until it closes."""
        self.wait_to_show(question)
        self.press_until(keys, f"{question!r} to close", lambda: question not in self.words())

    def submit(self, text, *, until):
        """Type one line, and press Enter until it has had its effect. Ctrl-U clears the line."""
        self.wait_to_show(self._ready)
        self.press_until(f"\x15{text}", f"{text!r} to be typed", lambda: text in self.words())
        time.sleep(0.3)  # An Enter that comes with the text counts as part of a paste.
        self.press_until("\r", f"{text!r} to be taken", until)

    def close(self):
        if not self._is_closed:
            self._is_closed = True
            super().close()


class Agent:
    """One person's copy of a coding agent. All its terminals share a folder and a model."""

    name = ""
    """The `host` on the roster."""

    package = None
    """Its entry in tests/support/packages.py."""

    model_class = None
    """The subclass of `ScriptedModel` that speaks its provider's API."""

    ready = ""
    """Words that are on the screen whenever it takes a prompt."""

    def __init__(self, person):
        self.program = self.find_program()
        require_only_loopback()
        self.person = person
        self.env = dict(person.env)
        self.home = Path(self.env["HOME"])
        self.project = self.home / "project"
        self.project.mkdir(exist_ok=True)
        self.stack = ExitStack()
        self.model = self.model_class()
        self.stack.callback(self.model.close)
        self.stack.callback(self._end_leftovers)

    # A driver implements these.

    def connect(self):
        """Point the agent at `model`, connect it to Brigade, and allow the team's tools."""
        raise NotImplementedError

    def open(self, *, resume=False):
        """Start a terminal with `start_screen`, answer its dialogs, and return it.

        With `resume`, it goes on with the latest conversation.
        """
        raise NotImplementedError

    def tool(self, name, /, **arguments):
        """The `Use` with which the model calls one of Brigade's tools."""
        raise NotImplementedError

    def shell(self, command):
        """The `Use` with which the model runs a shell command, which asks no question."""
        raise NotImplementedError

    # A driver may override these.

    def find_program(self):
        program = self.package.program()
        if not program:
            missing(f"no private copy of {self.name}: `scripts/test --all` fetches one with npm")
        return program

    def quit(self, screen):
        """End the program, as closing its window does."""
        screen.close()

    def start_screen(self, *arguments):
        command = [self.program, *arguments]
        screen = Screen(command, ready=self.ready, env=self.env, cwd=self.project)
        self.stack.callback(screen.close)
        return screen

    def close(self):
        self.stack.close()

    def _end_leftovers(self):
        """End what outlives a terminal, such as a daemon. Only this test has this home folder."""
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.environ().get("HOME") == str(self.home):
                    process.kill()
