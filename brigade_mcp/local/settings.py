"""This user's teams, which folders take part in which, and which share their edits.

Nothing here is ever read from a repository. The first release shares this file, so it stays at
version 1 for as long as keys are only added.
"""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, StrictBool, field_validator

from brigade_mcp.local.files import Document, home, locked
from brigade_mcp.local.repository import main_worktree, worktree_root
from brigade_mcp.wire.errors import InvalidInput, NotFound
from brigade_mcp.wire.text import fold

# A rule for this folder covers every other, on every drive.
EVERYWHERE = Path("/")


class TokenPlace(BaseModel):
    """Where a token is kept: under which name, and whether in the keyring or in a file."""

    model_config = ConfigDict(extra="allow", defer_build=True)
    slot: str
    kept_in: str
    # The relay's id for the token. The first release did not save it.
    token_id: str | None = None


class Membership(BaseModel):
    """A team that this device has joined."""

    model_config = ConfigDict(extra="allow", defer_build=True)
    team_id: str
    team: str
    member_id: str
    member: str
    address: str
    allow_http: bool = False
    token: TokenPlace
    # These are the people to ask when the relay is down, as last heard from it.
    admins: list[str] = []


@dataclass(frozen=True)
class FolderRule:
    """Gives a folder, and those below it, to a team. With no team it keeps them out of all."""

    folder: Path
    team: str | None


@dataclass(frozen=True)
class SharingRule:
    """Says whether the sessions in a folder, and below it, share the paths that they change."""

    folder: Path
    is_on: bool


def _expand(written: str) -> str:
    """A folder as a shell would read it. A whole path stays as it is, as it may hold a `$`."""
    if os.path.isabs(written):
        return written
    return os.path.expanduser(os.path.expandvars(written.strip()))


def _is_whole_path(written: str) -> bool:
    return Path(written) == EVERYWHERE or os.path.isabs(_expand(written))


def _real_folder(written: str) -> Path:
    if Path(written) == EVERYWHERE:
        return EVERYWHERE
    return Path(os.path.realpath(_expand(written)))


def _resolved(folder: Path) -> Path:
    return folder if folder == EVERYWHERE else folder.resolve()


def _nearest_first(folder: Path) -> list[Path]:
    """The folders whose rules could apply to this one."""
    real = _resolved(folder)
    return [real, *real.parents, EVERYWHERE]


def _is_above(folder: Path, other: Path) -> bool:
    return folder != other and folder in (*other.parents, EVERYWHERE)


def _without_folder(rules: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """The rules, less the folder's own, however it is spelled."""
    real = _resolved(folder)
    return {written: rule for written, rule in rules.items() if _real_folder(written) != real}


class Settings(Document):
    """The content of settings.json."""

    # The first team is the default.
    teams: list[Membership] = []
    # Each folder maps to its team's id, or to null if it is kept out.
    projects: dict[str, str | None] = {}
    # The hash of each invite that is being used maps to the token that was made for it.
    joining: dict[str, TokenPlace] = {}
    used_invites: list[str] = []
    notifications: bool = True
    # Each folder maps to whether its sessions share their changed paths. With no rule they do not.
    share_edits: dict[str, StrictBool] = {}

    @field_validator("projects", "share_edits")
    @classmethod
    def _require_whole_paths(cls, rules: dict[str, Any]) -> dict[str, Any]:
        """A rule that could never match must not leave its folder in the team unnoticed."""
        for written in rules:
            if "\0" in written or not _is_whole_path(written):
                raise ValueError(f"the folder {written[:200]!r} must start with / or ~/")
        return rules

    def team_named(self, name: str) -> Membership:
        """The team that has this name or id."""
        found = [team for team in self.teams if fold(name) in (fold(team.team), team.team_id)]
        if len(found) == 1:
            return found[0]
        known = ", ".join(f"{team.team} ({team.team_id})" for team in found or self.teams)
        if found:
            raise InvalidInput(f"Several of your teams have that name. Give the id: {known}.")
        raise NotFound(f"You are in no team of that name. Yours: {known or 'none'}.")

    def rule_for(self, folder: Path) -> FolderRule | None:
        """The rule of the nearest folder, at or above this one, that has a rule."""
        teams: dict[Path, str | None] = {}
        for written, team in self.projects.items():
            ruled = _real_folder(written)
            # Where one folder is spelled in two ways, keeping it out is the safe reading.
            if team is None or ruled not in teams:
                teams[ruled] = team
        for candidate in _nearest_first(folder):
            if candidate in teams:
                return FolderRule(folder=candidate, team=teams[candidate])
        return None

    def remove_rule(self, folder: Path) -> None:
        """Remove a folder's own rule, however it is spelled."""
        self.projects = _without_folder(self.projects, folder)

    def set_rule(self, folder: Path, team_id: str | None) -> None:
        self.remove_rule(folder)
        self.projects[str(_resolved(folder))] = team_id

    def shares_edits(self, folder: Path) -> bool:
        """Whether a session in this folder may tell the relay which paths it has changed."""
        rule = self.sharing_rule_for(folder)
        return rule is not None and rule.is_on

    def sharing_rule_for(self, folder: Path) -> SharingRule | None:
        """The nearest rule. In a linked worktree, its repository's rule counts too."""
        if not self.share_edits:
            return None
        own = self._nearest_sharing_rule(folder)
        repository = main_worktree(folder)
        inherited = self._nearest_sharing_rule(repository) if repository else None
        if own is None or inherited is None:
            return own or inherited
        if _is_above(own.folder, inherited.folder):
            return inherited
        is_for_worktree = own.folder.is_relative_to(worktree_root(folder) or folder)
        if is_for_worktree or _is_above(inherited.folder, own.folder):
            return own
        # Neither rule is the narrower, so off is the safe reading.
        return inherited if own.is_on else own

    def set_sharing(self, folder: Path, *, is_on: bool | None) -> None:
        """Give a folder a rule of its own. None removes the rule."""
        self.share_edits = _without_folder(self.share_edits, folder)
        if is_on is not None:
            self.share_edits[str(_resolved(folder))] = is_on

    def _nearest_sharing_rule(self, folder: Path) -> SharingRule | None:
        rules: dict[Path, bool] = {}
        for written, is_on in self.share_edits.items():
            ruled = _real_folder(written)
            # Where one folder is spelled in two ways, off is the safe reading.
            rules[ruled] = is_on and rules.get(ruled, True)
        for candidate in _nearest_first(folder):
            if candidate in rules:
                return SharingRule(folder=candidate, is_on=rules[candidate])
        return None


def settings_file() -> Path:
    return home() / "settings.json"


def load_settings() -> Settings:
    return Settings.load(settings_file())


@contextmanager
def edit_settings() -> Iterator[Settings]:
    """Lock and read the settings, and save them if the block ends without an error."""
    with locked(home()):
        settings = load_settings()
        yield settings
        settings.save(settings_file())
