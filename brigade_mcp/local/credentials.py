"""Which relay to talk to from a folder, and with which token."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from brigade_mcp.local import vault
from brigade_mcp.local.repository import main_worktree
from brigade_mcp.local.settings import FolderRule, Membership, Settings, load_settings
from brigade_mcp.wire.address import RelayAddress
from brigade_mcp.wire.errors import InvalidInput, Unauthenticated, Unauthorized
from brigade_mcp.wire.ids import digest
from brigade_mcp.wire.text import fold


@dataclass(frozen=True)
class Credentials:
    """A relay's address, and the token to show it."""

    address: RelayAddress
    token: str = field(repr=False)
    allow_http: bool = False
    # This is None for a token that was given directly, as a bot's is.
    membership: Membership | None = None
    # `client.scope.identify` sets this for such a token, which does not say whose it is.
    known_scope: str | None = None

    @property
    def scope(self) -> str:
        """The name of the folder that holds the state of this member's sessions."""
        if self.known_scope:
            return self.known_scope
        return digest(self.membership.member_id if self.membership else self.token)[:16]


def http_allowed() -> bool:
    return os.environ.get("BRIGADE_ALLOW_HTTP", "").lower() in ("1", "true", "yes")


def credentials_of(membership: Membership) -> Credentials:
    return Credentials(
        address=RelayAddress.parse(membership.address),
        token=vault.fetch(membership.token.slot, membership.token.kept_in),
        allow_http=membership.allow_http,
        membership=membership,
    )


def given_credentials(url: str, token: str, *, allow_http: bool = False) -> Credentials:
    """Credentials that come from the environment or from a program, in place of a join."""
    token = token.strip()
    if not vault.looks_like_token(token):
        raise InvalidInput("BRIGADE_TOKEN holds text that no token has. Copy it again.")
    return Credentials(address=RelayAddress.parse(url), token=token, allow_http=allow_http)


def rule_in_force(settings: Settings, folder: Path) -> FolderRule | None:
    """A folder's rule. A linked worktree with no rule of its own follows its repository's."""
    rule = settings.rule_for(folder)
    if rule:
        return rule
    repository = main_worktree(folder)
    return settings.rule_for(repository) if repository else None


def _refuse_if_kept_out(rule: FolderRule | None) -> None:
    if rule and rule.team is None:
        raise Unauthorized("This folder is kept out of the team. `brigade project on` lets it in.")


def membership_for(settings: Settings, folder: Path | None, team: str | None = None) -> Membership:
    """The team that is named, else the folder's, else the default."""
    if not settings.teams:
        raise Unauthenticated(
            "You have not joined a team. Run `brigade join` with an invite from your admin, "
            "or start a team with `brigade serve`. No restart is needed."
        )
    if team:
        return settings.team_named(team)
    rule = rule_in_force(settings, folder) if folder else None
    if rule is None:
        return settings.teams[0]
    _refuse_if_kept_out(rule)
    for membership in settings.teams:
        # Brigade writes a team's id, but a person who edits the file writes its name.
        if fold(rule.team or "") in (membership.team_id, fold(membership.team)):
            return settings.team_named(rule.team or "")
    raise Unauthorized(
        "This folder belongs to a team that you have left. Pick another with `brigade project`."
    )


def find_credentials(folder: Path | None, team: str | None = None) -> Credentials:
    """The named team's credentials, else the environment's, else those of the folder's team.

    This may wait a few seconds for the keyring.
    """
    settings = load_settings()
    if folder and not team:
        _refuse_if_kept_out(rule_in_force(settings, folder))
    url = os.environ.get("BRIGADE_URL")
    token = os.environ.get("BRIGADE_TOKEN", "").strip()
    if team or not (url or token):
        return credentials_of(membership_for(settings, folder, team))
    if not (url and token):
        # A stored token goes only to the address that it was stored with.
        raise InvalidInput("BRIGADE_URL and BRIGADE_TOKEN go together. Set both, or neither.")
    return given_credentials(url, token)
