"""Work mode: a user's standing agreement that their session takes its repository's tasks.

It is kept only in memory, so a session that is resumed never starts working by itself.
"""

from collections.abc import Callable
from pathlib import Path

from brigade_mcp.host.protocol import HookAnswer
from brigade_mcp.local.repository import repository_and_branch, repository_root
from brigade_mcp.wire.text import inert, one_line, shorten

_STARTING = ("", "start", "on")
_STOPPING = ("stop", "off")
_NAME_CHARS = 64


class WorkMode:
    """Whether the session is offered for tasks. Only a command that a person typed turns it on."""

    def __init__(self, *, command: str, tell_user: Callable[[str], None]) -> None:
        self.is_on = False
        self._command = command
        self._tell_user = tell_user
        self._repository: Path | None = None

    def obey(self, argument: str, *, folder: Path, obstacle: str | None) -> HookAnswer:
        """Carry out the user's command. `obstacle` says why the session cannot work, if so."""
        word = argument.strip().lower()
        if word in _STOPPING:
            self.is_on = False
            text = "Work mode is off. This session is offered no tasks."
        elif word not in _STARTING:
            state = "on" if self.is_on else "off"
            text = f"Work mode is still {state}. Type {self._command} or {self._command} stop."
        elif obstacle:
            self.is_on = False
            text = f"Work mode is off. {obstacle}"
        else:
            self.is_on = True
            self._repository = repository_root(folder)
            text = (
                f"Work mode is on. While it is idle, this session takes {_scope(folder)}, "
                f"until {self._command} stop."
            )
        return HookAnswer(context=f"<brigade>{inert(text)}</brigade>", notice=f"Brigade: {text}")

    def follow(self, folder: Path) -> None:
        """The user agreed to one repository's tasks. Its worktrees are the same repository."""
        if self.is_on and repository_root(folder) != self._repository:
            self.end("This session has moved to another repository.")

    def end(self, why: str) -> None:
        if self.is_on:
            self.is_on = False
            self._tell_user(f"Work mode is off. {why}")


def _scope(folder: Path) -> str:
    name, _ = repository_and_branch(folder)
    if name is None:
        return "the team's tasks that name no repository"
    return f"the team's tasks for {shorten(one_line(name), _NAME_CHARS)}"
