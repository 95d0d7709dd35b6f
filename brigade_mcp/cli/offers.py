"""Showing changes to the user's configuration, asking about each, and making those agreed to."""

import shutil
import textwrap
from collections.abc import Collection, Iterable
from pathlib import Path

import click

from brigade_mcp.cli.output import say
from brigade_mcp.host.commands import is_run_by_agent
from brigade_mcp.host.connector import Change, Connector
from brigade_mcp.host.connectors import CONNECTORS
from brigade_mcp.install.command_path import CommandPath
from brigade_mcp.install.installation import Installation
from brigade_mcp.install.release import running_launcher
from brigade_mcp.local.system.current_release import COMMAND
from brigade_mcp.local.system.keyboard import Keyboard
from brigade_mcp.local.system.shells import command_to_run
from brigade_mcp.wire.errors import BrigadeError


def run_by_a_model() -> bool:
    return is_run_by_agent() or any(connector.started_this_process() for connector in CONNECTORS)


def command_name() -> str:
    """What the user can type now to run Brigade."""
    installation = Installation()
    path = CommandPath(installation.program)
    if path.is_found:
        return "brigade"
    launcher: Path | None = path.link if path.is_linked else installation.current / COMMAND
    if installation.version is None:
        launcher = None if shutil.which("brigade") else running_launcher()
    return command_to_run(launcher) if launcher else "brigade"


def ask(keyboard: Keyboard, question: str, *, default: bool) -> bool:
    """Ask until the answer is yes or no. Ctrl-D means no."""
    while True:
        click.echo(f"{question} [{'Y/n' if default else 'y/N'}] ", nl=False, err=True)
        line = keyboard.read_line()
        if line is None:
            say(err=True)
            return False
        answer = line.strip().lower()
        if answer in ("", "y", "yes", "n", "no"):
            return answer.startswith("y") if answer else default


def show(change: Change, *, err: bool) -> None:
    say(f"\n{change.title}", err=err)
    width = min(shutil.get_terminal_size().columns, 100) - 3
    for line in textwrap.wrap(change.meaning, width):
        say(f"  {line}", err=err)
    for detail in change.details:
        say(f"    {detail}", err=err)


class Offers:
    """The questions of one run, and what came of them."""

    def __init__(
        self, *, yes: bool, skip: Collection[str] = (), flags: Collection[str] = ()
    ) -> None:
        self._yes = yes
        self._skip = skip
        self._flags = flags
        self._keyboard = None if yes else Keyboard.find()
        self.left: list[str] = []
        self.has_failed = False

    def fail(self, what: str, error: BrigadeError | OSError) -> None:
        """Report a step that failed. The steps after it are still tried."""
        say(f"  Failed: {error.message if isinstance(error, BrigadeError) else error}", err=True)
        self.left.append(what)
        self.has_failed = True

    def offer(self, change: Change) -> None:
        if change.name in self._skip:
            return
        # A question is shown on the stream that it is asked on, in case the other is redirected.
        show(change, err=self._keyboard is not None)
        if change.grants_permission and run_by_a_model():
            say("  Not done: only a person may allow this, in a terminal outside the agent.")
            self.left.append(change.title)
        elif self._keyboard:
            if ask(self._keyboard, "  Do this?", default=not change.grants_permission):
                self.apply(change)
        elif self._yes:
            self.apply(change)
        else:
            say("  Not done, as there is no terminal to ask in.")
            self.left.append(change.title)

    def suggest(self, change: Change, *, flag: str) -> None:
        """Offer a change that discloses something, and that setup is complete without.

        `--yes` does not make it: that takes an answer at the keyboard, or its own `flag`.
        """
        if change.name in self._skip:
            return
        if self._keyboard and not run_by_a_model():
            self.offer(change)
            return
        show(change, err=False)
        say(f"  Left off. To turn it on, run that command yourself, or give setup {flag}.")

    def apply(self, change: Change) -> None:
        try:
            change.apply()
        except (BrigadeError, OSError) as error:
            self.fail(change.title, error)
        else:
            say("  Done.")

    def connect(self, installation: Installation, connectors: Iterable[Connector]) -> None:
        """Offer the PATH, and all that each coding agent needs."""
        program = installation.program
        for change in CommandPath(program).changes():
            self.offer(change)
        for connector in connectors:
            try:
                connector.refresh(program)
                changes = connector.changes(program)
            except (BrigadeError, OSError) as error:
                say(f"\nConnect {connector.title}")
                self.fail(f"Connect {connector.title}", error)
                continue
            for change in changes:
                self._offer_or_suggest(change)

    def _offer_or_suggest(self, change: Change) -> None:
        flag = change.opt_in_flag
        if flag is None or flag in self._flags or (self._keyboard and not run_by_a_model()):
            self.offer(change)
        elif change.name not in self._skip:
            say(f"\n{change.title}\n  Left off. To turn it on, give setup {flag}.")

    def say_what_is_left(self) -> None:
        if not self.left:
            return
        say("\nLeft to do:")
        for what in self.left:
            say(f"  - {what}")
        agreeing = "" if self._yes or self._keyboard else ", or add --yes to agree to all"
        say(f"To finish, run `{command_name()} setup` in a terminal{agreeing}.")
