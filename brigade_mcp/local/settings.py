"""This user's teams, and which folders take part in which. Nothing here is ever read from a repository."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic import BaseModel, ConfigDict

from brigade_mcp.local.files import Document, home, locked
from brigade_mcp.wire.errors import InvalidInput, NotFound
from brigade_mcp.wire.text import fold


class TokenPlace(BaseModel):
    model_config = ConfigDict(extra="allow", defer_build=True)
    slot: str
    kept_in: str


class Membership(BaseModel):
    model_config = ConfigDict(extra="allow", defer_build=True)
    team_id: str
    team: str
    member_id: str
    member: str
    address: str
    allow_http: bool = False
    token: TokenPlace


class Settings(Document):
    teams: list[Membership] = []  # the first is the default
    projects: dict[str, str | None] = {}  # a folder's team id, or null to keep it out
    joining: dict[str, TokenPlace] = {}  # by an invite's hash: the token made for it
    used_invites: list[str] = []
    notifications: bool = True

    def team_named(self, name: str) -> Membership:
        found = [team for team in self.teams if fold(name) in (fold(team.team), team.team_id)]
        if len(found) == 1:
            return found[0]
        known = ", ".join(f"{team.team} ({team.team_id})" for team in found or self.teams) or "none"
        if found:
            raise InvalidInput(f"Several of your teams have that name. Give the id: {known}.")
        raise NotFound(f"You are in no team of that name. Yours: {known}.")

    def rule_for(self, folder: Path) -> Path | None:
        """The nearest folder at or above this one that has a rule."""
        folder = folder.resolve()
        return next(
            (each for each in (folder, *folder.parents) if str(each) in self.projects), None
        )


def settings_file() -> Path:
    return home() / "settings.json"


def load_settings() -> Settings:
    return Settings.load(settings_file())


@contextmanager
def edit_settings() -> Iterator[Settings]:
    with locked(home()):
        settings = load_settings()
        yield settings
        settings.save(settings_file())
