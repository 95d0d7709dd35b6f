"""Which relay to talk to from a folder, and with which token."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from brigade_mcp.local import vault
from brigade_mcp.local.repository import main_worktree
from brigade_mcp.local.settings import Membership, Settings, load_settings
from brigade_mcp.wire.address import RelayAddress
from brigade_mcp.wire.errors import InvalidInput, Unauthenticated, Unauthorized
from brigade_mcp.wire.ids import digest


@dataclass(frozen=True)
class Credentials:
    address: RelayAddress
    token: str = field(repr=False)
    allow_http: bool = False
    membership: Membership | None = None  # None where they come from the environment

    @property
    def scope(self) -> str:
        """Names the member, for state that is kept for each."""
        return digest(self.membership.member_id if self.membership else self.token)[:16]


def http_allowed() -> bool:
    return os.environ.get("BRIGADE_ALLOW_HTTP", "").lower() in ("1", "true", "yes")


def credentials_of(membership: Membership) -> Credentials:
    token = vault.fetch(membership.token.slot, membership.token.kept_in)
    return Credentials(
        RelayAddress.parse(membership.address), token, membership.allow_http, membership
    )


def rule_in_force(settings: Settings, folder: Path) -> Path | None:
    """A linked worktree with no rule of its own follows its repository's."""
    return settings.rule_for(folder) or (
        settings.rule_for(main) if (main := main_worktree(folder)) else None
    )


def _kept_out(settings: Settings, folder: Path) -> bool:
    rule = rule_in_force(settings, folder)
    return rule is not None and settings.projects[str(rule)] is None


def membership_for(settings: Settings, folder: Path | None, team: str | None = None) -> Membership:
    if not settings.teams:
        raise Unauthenticated(
            "You have not joined a team. Run `brigade join` with an invite from your admin, "
            "or start a team with `brigade serve`. No restart is needed."
        )
    if team:
        return settings.team_named(team)
    if not folder or not (rule := rule_in_force(settings, folder)):
        return settings.teams[0]
    for membership in settings.teams:
        if membership.team_id == settings.projects[str(rule)]:
            return membership
    raise Unauthorized(
        "This folder belongs to a team that you have left. Pick another with `brigade project`."
    )


def find_credentials(folder: Path | None, team: str | None = None) -> Credentials:
    """May wait a few seconds for the keyring."""
    settings = load_settings()
    if folder and not team and _kept_out(settings, folder):
        raise Unauthorized("This folder is kept out of the team. `brigade project on` lets it in.")
    url, token = os.environ.get("BRIGADE_URL"), os.environ.get("BRIGADE_TOKEN", "").strip()
    if team or not (url or token):
        return credentials_of(membership_for(settings, folder, team))
    if not (url and token):
        # A stored token goes only to the address that it was stored with.
        raise InvalidInput("BRIGADE_URL and BRIGADE_TOKEN go together. Set both, or neither.")
    if not (token.isascii() and token.isprintable()):
        raise InvalidInput("BRIGADE_TOKEN holds characters that no token has. Copy it again.")
    return Credentials(RelayAddress.parse(url), token)
