"""The rows of each table. The migrations say what the less obvious columns mean.

Both databases keep a flag as the integer 0 or 1.
"""

from typing import NamedTuple

from brigade_mcp.relay.store.select import Table


class TeamRow(NamedTuple):
    """A team. `name_key` is its name in the form in which names are compared."""

    id: str
    name: str
    name_key: str
    created_at: float


class MemberRow(NamedTuple):
    """A person or a bot. The row outlives a removal, as history refers to it."""

    id: str
    team_id: str
    name: str
    name_key: str
    role: str
    created_at: float
    inbound: str = "accept"
    removed_at: float | None = None
    window_at: float = 0.0
    window_sends: int = 0
    away_notices: int = 1


class MuteRow(NamedTuple):
    """One member's mute of another."""

    member_id: str
    muted_id: str


class AliasRow(NamedTuple):
    """Another name of a member's. `alias_key` is in the form in which names are compared."""

    team_id: str
    alias_key: str
    alias: str
    member_id: str


class TokenRow(NamedTuple):
    """A device's or a bot's token, of which only the hash is kept."""

    id: str
    hash: str
    member_id: str
    name: str
    send_only: int
    created_at: float
    lifetime: float | None
    expires_at: float | None
    shown_to: str | None
    replaces: str | None
    last_used_at: float | None = None
    revoked_at: float | None = None
    version: str | None = None
    gateway: str | None = None


class InviteRow(NamedTuple):
    """An invite, of whose secret only the hash is kept."""

    id: str
    hash: str
    team_id: str
    name: str
    name_key: str
    role: str
    member_id: str | None
    created_by: str | None
    expires_at: float
    revoked_at: float | None = None
    token_id: str | None = None


class SessionRow(NamedTuple):
    """A coding agent's session, or a member's terminal."""

    id: str
    team_id: str
    member_id: str
    name: str
    delivery: str
    active_at: float
    repo: str | None = None
    branch: str | None = None
    status: str | None = None
    busy: int = 0
    epoch: int = 0
    lease_until: float = 0.0
    window_at: float = 0.0
    window_sends: int = 0
    version: str | None = None
    host: str | None = None
    blocked: str | None = None
    one_shot: int = 0
    token_id: str | None = None
    lapses_at: float | None = None
    shows: int = 0
    takes_tasks: int = 0
    offered_at: float = 0.0
    task_rounds: int = 0
    task_round_at: float = 0.0
    has_task_news: int = 0


class StreamRow(NamedTuple):
    """An open event stream, on any node."""

    id: str
    member_id: str
    holder: str
    lease_until: float


class MessageRow(NamedTuple):
    """A message, stored once however many recipients it has. `echo` is its duplicate hash."""

    seq: int
    id: str
    from_session_id: str
    from_member_id: str
    from_name: str
    address: str
    kind: str
    wake: int
    for_person: int
    reply_to: str | None
    thread_id: str | None
    created_at: float
    fingerprint: int
    echo: int
    summary: bytes | None
    body: bytes
    traits: int = 0


class DeliveryRow(NamedTuple):
    """One recipient's copy of a message."""

    seq: int
    lane: str
    inbox: str
    member_id: str
    sender: str
    movable: int
    repo: str | None
    stage: str | None
    status: str
    reason: str | None
    created_at: float
    settled_at: float | None


class LaneRow(NamedTuple):
    """What is counted from one sending session to one inbox."""

    waiting: int
    turn: int
    turn_at: float
    last_seq: int
    trail: str
    circle: str
    ring_turns: int
    inbox: str
    sender: str


class AuditRow(NamedTuple):
    """One act of administration. The database numbers the rows."""

    team_id: str
    at: float
    actor: str
    action: str
    subject: str


TEAMS = Table(TeamRow, "teams t")
MEMBERS = Table(MemberRow, "members m")
MUTES = Table(MuteRow, "mutes u")
ALIASES = Table(AliasRow, "aliases a")
TOKENS = Table(TokenRow, "tokens t")
INVITES = Table(InviteRow, "invites i")
SESSIONS = Table(SessionRow, "sessions s")
STREAMS = Table(StreamRow, "streams s")
MESSAGES = Table(MessageRow, "messages m")
DELIVERIES = Table(DeliveryRow, "deliveries d")
LANES = Table(LaneRow, "lanes l")
AUDIT = Table(AuditRow, "audit a")
