"""Putting `brigade` on the PATH where the system stores that itself, as Windows does."""

import os
import shutil
from pathlib import Path

from brigade_mcp.host.connector import Change, Program
from brigade_mcp.local.system.current_release import COMMAND
from brigade_mcp.local.system.stored_settings import set_user_path, user_path


class StoredPath:
    """The installed command's folder, as an entry in the user's PATH.

    The folder is Brigade's own, so the entry is too, and no record of it is needed.
    """

    def __init__(self, program: Program) -> None:
        self.link = program.root / COMMAND
        self._folder = self.link.parent

    def _is_own(self, entry: str) -> bool:
        return Path(os.path.expandvars(entry)) == self._folder

    @property
    def is_linked(self) -> bool:
        return any(map(self._is_own, user_path()))

    @property
    def is_found(self) -> bool:
        """Whether typing `brigade` in the user's present shell runs the installed copy."""
        found = shutil.which("brigade")
        return found is not None and Path(found).resolve() == self.link.resolve()

    def changes(self) -> list[Change]:
        change = Change(
            name="path",
            title="Put `brigade` on your PATH",
            details=[f"add {self._folder} to your account's Path variable"],
            apply=lambda: set_user_path([*user_path(), str(self._folder)]),
        )
        return [] if self.is_linked else [change]

    def reversals(self) -> list[Change]:
        change = Change(
            name="path",
            title="Take `brigade` off your PATH",
            details=[f"take {self._folder} out of your account's Path variable"],
            apply=lambda: set_user_path([each for each in user_path() if not self._is_own(each)]),
        )
        return [change] if self.is_linked else []
