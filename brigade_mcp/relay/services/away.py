"""What waits for a person who is away. Its queries load no summary, body or title."""

from typing import NamedTuple

from brigade_mcp.relay.services import meta, online, repositories, traits
from brigade_mcp.relay.services.context import Caller
from brigade_mcp.relay.services.deliveries import IN_MEMBERS_INBOXES, IS_WRITTEN
from brigade_mcp.relay.services.directory import member_named
from brigade_mcp.relay.store.base import Tx
from brigade_mcp.relay.store.batch import Batch
from brigade_mcp.relay.store.select import Select
from brigade_mcp.wire.address import RelayAddress
from brigade_mcp.wire.away import AwayNotices, Waiting, WaitingMail, WaitingQuery
from brigade_mcp.wire.errors import NotFound, Unauthorized
from brigade_mcp.wire.model import Empty

_MAIL_SHOWN = 100

# Notes, posts and pins are meant to wait, and other mail to one session is that session's business.
# Posted mail has probably been read.
_NEEDS_THE_PERSON = (
    f"d.stage IS NOT NULL AND d.status <> 'posted' AND {IS_WRITTEN} "
    f"AND (m.kind = 'question' OR m.for_person = 1 OR (m.traits & {traits.TASK}) <> 0 "
    "OR (m.wake = 1 AND d.movable = 1))"
)
# Mail that the person has read in the web app may go on waiting for a session of theirs.
_IS_NEW = (
    "NOT EXISTS (SELECT 1 FROM mail_marks k WHERE k.member_id = d.member_id AND k.seq = d.seq)"
)


class Unread(NamedTuple):
    """A copy that waits, with the repository of its address and that of its session."""

    seq: int
    id: str
    kind: str
    traits: int
    from_member: str
    stage: str | None
    created_at: float
    addressed_repo: str | None
    session_repo: str | None


UNREAD = Select(
    Unread,
    "deliveries d JOIN messages m ON m.seq = d.seq JOIN members p ON p.id = m.from_member_id "
    "LEFT JOIN sessions s ON s.id = d.inbox",
    id="m.id",
    kind="m.kind",
    traits="m.traits",
    from_member="p.name",
    addressed_repo="d.repo",
    session_repo="s.repo",
)


def set_notices(tx: Batch, caller: Caller, request: AwayNotices) -> Empty:
    tx.run(
        "UPDATE members SET away_notices = ? WHERE id = ?", int(request.enabled), caller.member_id
    )
    return Empty()


def waiting(tx: Tx, caller: Caller, query: WaitingQuery) -> Waiting:
    if caller.gateway != "notify":
        raise Unauthorized(
            "This is only for a token from `brigade token create NAME --gateway notify`."
        )
    member = member_named(tx, caller.team_id, query.member)
    if member.role == "bot":
        raise NotFound(f"{member.name} is a bot, so there is no person to notify.")
    address = meta.get(tx, meta.PUBLIC_ADDRESS) or meta.get(tx, meta.LOCAL_ADDRESS)
    web_url = RelayAddress.parse(address).url if address else None
    if not member.away_notices or _is_there(tx, member.id, query.away_seconds):
        return Waiting(member=member.name, web_url=web_url)

    clauses = f"WHERE {_NEEDS_THE_PERSON} AND {_IS_NEW} AND {IN_MEMBERS_INBOXES}"
    # A broadcast has a copy for each of the member's sessions.
    by_seq = {copy.seq: copy for copy in UNREAD.all(tx, clauses, member.id, member.id)}
    newest = [by_seq[seq] for seq in sorted(by_seq)[-_MAIL_SHOWN:]]
    # A sender can put any words after the slash of an address, so only real repositories are named.
    addressed = {copy.addressed_repo for copy in newest if copy.addressed_repo}
    known = {repo for repo in addressed if repositories.is_known(tx, caller.team_id, repo)}
    return Waiting(
        member=member.name,
        mail=[_describe(tx, copy, known) for copy in newest],
        left_out=len(by_seq) - len(newest),
        web_url=web_url,
    )


def _is_there(tx: Tx, member_id: str, seconds: int) -> bool:
    return tx.exists(
        "SELECT 1 FROM sessions s WHERE s.member_id = ? AND s.lease_until > ? "
        f"AND {online.CHOOSABLE} AND s.active_at > ?",
        member_id,
        tx.now,
        tx.now - seconds,
    )


def _describe(tx: Tx, copy: Unread, known_repos: set[str]) -> WaitingMail:
    repo = copy.session_repo
    if copy.addressed_repo in known_repos and copy.stage != "held":
        repo = copy.addressed_repo
    return WaitingMail(
        message_id=copy.id,
        kind="task" if copy.traits & traits.TASK else copy.kind,
        from_member=copy.from_member,
        repo=repo,
        waited_seconds=max(0.0, tx.now - copy.created_at),
    )
