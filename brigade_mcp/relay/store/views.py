"""The typed queries whose results a batch keeps in memory."""

from typing import NamedTuple

from brigade_mcp.relay.store.select import Select


class Party(NamedTuple):
    """A session as a sender or a recipient of mail."""

    id: str
    team_id: str
    member_id: str
    member: str
    role: str
    inbound: str
    name: str
    repo: str | None
    busy: int
    blocked: str | None
    shows: int
    lease_until: float
    window_at: float
    window_sends: int
    active_at: float
    epoch: int
    delivery: str


# A removed member's sessions are no parties.
PARTIES = Select(
    Party,
    "sessions s JOIN members m ON m.id = s.member_id AND m.removed_at IS NULL",
    member="m.name",
    role="m.role",
    inbound="m.inbound",
)


class Credential(NamedTuple):
    """A token and its member as they are now, which each request is checked against."""

    id: str
    expires_at: float | None
    revoked_at: float | None
    member_id: str
    role: str
    inbound: str
    # Nearly nobody mutes or is muted, so this count saves a send the query for the mutes.
    mutes: int
    # It is 1 while a large send of the member's has copies left to give out.
    is_spreading: int
    window_at: float
    window_sends: int


CREDENTIALS = Select(
    Credential,
    "tokens t JOIN members m ON m.id = t.member_id",
    revoked_at="coalesce(t.revoked_at, m.removed_at)",
    role="m.role",
    inbound="m.inbound",
    mutes=(
        "(SELECT count(*) FROM mutes WHERE member_id = m.id)"
        " + (SELECT count(*) FROM mutes WHERE muted_id = m.id)"
    ),
    is_spreading="CAST(EXISTS (SELECT 1 FROM spreads WHERE member_id = m.id) AS INTEGER)",
    window_at="m.window_at",
    window_sends="m.window_sends",
)


class Fingerprint(NamedTuple):
    """A hash of all that a retry of a message must repeat."""

    id: str
    fingerprint: int


FINGERPRINTS = Select(Fingerprint, "messages m")


class Duplicate(NamedTuple):
    """A message, by the hash that it shares with those that are identical to it."""

    hash: int


DUPLICATES = Select(Duplicate, "messages m", hash="m.echo")
