"""Teams, members, invites, tokens and the audit log."""

from typing import Literal

from pydantic import Field

from brigade_mcp.wire.model import Model, Seconds, Token, Word

Role = Literal["admin", "member"]
# A `notify` token may ask what waits for each person, and can read no mail.
# A `slack` token may say who outside the team wrote a message.
Gateway = Literal["notify", "slack"]


class Me(Model):
    """Who a token is, and what its relay can do."""

    team_id: str
    team: str
    member_id: str
    member: str
    role: str
    token_id: str
    send_only: bool
    inbound: str
    muted: list[str]
    relay_version: str
    features: list[str] = Field([], description="What this relay can do beyond the first release.")
    admins: list[str] = Field([], description="Whom to ask when something is wrong.")
    body_bytes: int | None = Field(None, description="The largest body that this relay takes.")
    gateway: str | None = Field(None, description="The gateway that this token was made for.")
    away_notices: bool = Field(True, description="The member may be told of mail that waits.")


class Join(Model):
    """A request to trade an invite for membership."""

    secret: Word = Field(repr=False)
    token: Token = Field(
        description="Made by the joiner, so that a retry after a lost reply gets the same one."
    )
    device: Word
    held_token_ids: list[Word] = Field(
        [],
        max_length=100,
        description="The ids of the tokens that this device already holds. "
        "The join is refused if it would replace another member's working one.",
    )


class NewInvite(Model):
    """A request for an invite."""

    member: Word | None = Field(None, description="Default: another device of the caller's own.")
    role: Role = "member"
    expires_seconds: Seconds | None = None


class InviteInfo(Model):
    """An open invite, without its secret."""

    invite_id: str
    member: str
    role: str
    new_device: bool
    created_by: str
    expires_at: float


class IssuedInvite(InviteInfo):
    """A new invite, with the secret that is shown only this once."""

    secret: str = Field(repr=False)
    address: str | None = Field(description="The relay's public address, where it knows one.")


class Invites(Model):
    """The open invites that the caller may see."""

    invites: list[InviteInfo]


class InviteRef(Model):
    """Names one invite."""

    invite: Word = Field(description="An invite's id, or the name that it was made for.")


class MemberInfo(Model):
    """A member, with their devices."""

    member: str
    role: str = Field(description="admin, member or bot")
    joined_at: float
    devices: list[str]
    aliases: list[str] = []
    versions: dict[str, str] = Field(
        {}, description="The Brigade version last seen on each device."
    )
    sessions_online: int
    last_used_at: float | None


class Members(Model):
    """The team's members, by name."""

    members: list[MemberInfo]


class MemberRef(Model):
    """Names one member."""

    member: Word


class Removal(MemberRef):
    """A request to remove a member."""

    keep_bots: bool = Field(False, description="Leave working the bot tokens that they were shown.")


class NewRole(MemberRef):
    """A request to change a member's role."""

    role: Role


class NewToken(Model):
    """A request for a bot's token. It makes the bot, unless one has that name."""

    name: Word = Field(description="The bot's name, as recipients will see it.")
    send_only: bool = False
    gateway: Gateway | None = Field(None, description="Give it the rights of this gateway.")
    expires_seconds: Seconds = 90 * 86_400


class TokenInfo(Model):
    """A token, without its value."""

    token_id: str
    member: str
    name: str
    kind: str = Field(description="device, browser or bot")
    send_only: bool
    gateway: str | None = None
    created_at: float
    expires_at: float | None
    last_used_at: float | None


class IssuedToken(TokenInfo):
    """A new token, with the value that is shown only this once."""

    token: str = Field(repr=False)
    address: str | None = Field(description="The relay's public address, where it knows one.")


class Tokens(Model):
    """The working tokens that the caller may see."""

    tokens: list[TokenInfo]


class Removed(Model):
    """What else ended when a member was removed."""

    revoked_tokens: list[TokenInfo] = Field([], description="Bot tokens that they had been shown.")


class TokenRef(Model):
    """Names one token."""

    token_id: Word


class Rotation(TokenRef):
    """A request for a token's successor."""

    grace_seconds: Seconds | None = Field(
        None, description="End the old token after this. Default: leave it working."
    )


class AuditQuery(Model):
    """A request for the newest entries of the audit log."""

    limit: int = Field(100, ge=1, le=100_000)


class AuditEntry(Model):
    """One act of administration."""

    at: float
    actor: str
    action: str
    subject: str


class Audit(Model):
    """Part of the audit log."""

    entries: list[AuditEntry] = Field(description="Oldest first.")
