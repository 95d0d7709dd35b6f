"""What `brigade setup`, `upgrade`, `uninstall` and `doctor` need to know of a coding agent.

To support another agent, implement `Connector` in its folder, and list it in connectors.py.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol


@dataclass(frozen=True)
class Program:
    """The installed Brigade, by paths that stay the same across upgrades."""

    root: Path  # It is laid out as a clone is.
    version: str | None  # None means that nothing is installed yet.
    status_line: Sequence[str]  # This command prints the status line.
    records: Path  # In this folder a connector notes what it changed.


@dataclass(frozen=True)
class Change:
    """One change to the user's configuration. Nothing happens until `apply` is called."""

    name: str  # The user gives this to `--skip`.
    title: str
    details: Sequence[str]  # Each command that will run, and each edit.
    apply: Callable[[], None]
    meaning: str = ""
    # A change that lets a model act unasked is declined by default, and never made for a model.
    grants_permission: bool = False
    # `--yes` does not make a change that has such a flag. It takes the flag, or a typed answer.
    opt_in_flag: str | None = None


@dataclass(frozen=True)
class Finding:
    """One line of `brigade doctor`. A remedy makes it a warning."""

    name: str
    detail: str
    remedy: str | None = None


class Connector(Protocol):
    """Connects one coding agent to Brigade, and disconnects it again."""

    name: str  # The user gives this to `--host`.
    title: str

    def is_present(self) -> bool:
        """Whether the agent is installed on this machine."""

    def started_this_process(self) -> bool:
        """Whether the agent's model, and not a person, may be running this command."""

    def changes(self, program: Program) -> list[Change]:
        """What is still to be done, in order. It is empty once the agent is fully connected."""

    def refresh(self, program: Program) -> None:
        """Tell an agent that is already connected of a new version. The user is not asked."""

    def reversals(self, program: Program) -> list[Change]:
        """What undoes the changes that were made, and keeps the user's own later edits."""

    def findings(self, program: Program) -> list[Finding]:
        """How the agent's side of the connection stands."""
