"""Choosing the inbox for a member or a repository."""

from collections.abc import Iterator
from typing import NamedTuple

from brigade_mcp.relay.services import browser_mail, leases, reachable, repositories, traits
from brigade_mcp.relay.services.context import Caller
from brigade_mcp.relay.store.batch import Batch
from brigade_mcp.relay.store.views import Party
from brigade_mcp.wire.errors import InvalidInput
from brigade_mcp.wire.ids import terminal_id
from brigade_mcp.wire.text import fold


class Target(NamedTuple):
    """Where one copy of a message goes."""

    inbox: str
    # For mail that waits for a member's next session, this is their terminal.
    party: Party
    # It is meant for the person, so it may go on to another of their sessions.
    movable: bool = False
    # It is meant for this repository, so it may go on to another session there.
    repo: str | None = None


class Origin(NamedTuple):
    """What the choice of an inbox needs to know of a message."""

    caller: Caller
    sender: str
    traits: int


def terminal_of(tx: Batch, member_id: str) -> Party:
    terminal = tx.party(terminal_id(member_id))
    assert terminal, "Every member has a terminal."
    return terminal


def is_in(party: Party, repo: str) -> bool:
    return fold(party.repo or "") == repo


def prefetch(tx: Batch, member_ids: list[str]) -> Iterator[None]:
    """Say, step by step, what `for_member` will read for these members."""
    if not member_ids:
        return
    reachable.OF_MEMBER.expect(tx, *member_ids)
    leases.LAPSED.expect(tx, *member_ids)
    yield
    for member_id in member_ids:
        if not reachable.OF_MEMBER.get(tx, member_id):
            tx.expect_party(terminal_id(member_id))
            browser_mail.ONLY_BROWSERS.expect(tx, member_id)
    yield


def for_member(tx: Batch, origin: Origin, member_id: str, repo: str | None = None) -> Target:
    """Their most recently active session that can take it, or else their own inbox."""
    online = reachable.OF_MEMBER.get(tx, member_id)
    for party in reachable.latest_first(tx, online, without=origin.sender):
        if not traits.can_show(party.shows, origin.traits):
            continue
        if repo is None or is_in(party, repo):
            leases.lapse_for_member(tx, member_id)
            return Target(party.id, party, movable=True, repo=repo)
    return Target(member_id, terminal_of(tx, member_id), movable=True, repo=repo)


def in_repository(tx: Batch, origin: Origin, repo: str) -> Target | None:
    """The most recently active session there. The sender's own come after everyone else's."""
    there = reachable.IN_TEAM.get(tx, origin.caller.team_id).in_repository(repo)
    able = [
        party
        for party in reachable.latest_first(tx, there, without=origin.sender)
        if traits.can_show(party.shows, origin.traits)
    ]
    if not able:
        return None
    party = min(able, key=lambda party: party.member_id == origin.caller.member_id)
    return Target(party.id, party, repo=repo)


def next_in_repository(tx: Batch, caller: Caller, repo: str) -> Target:
    """A repository's own inbox. The copy counts as its sender's until a session takes it."""
    stand_in = terminal_of(tx, caller.member_id)._replace(
        member=repositories.PREFIX + repo, role="member", inbound="accept"
    )
    return Target(repositories.inbox_of(caller.team_id, repo), stand_in, repo=repo)


def people_behind(tx: Batch, targets: list[Target]) -> list[Target]:
    """The terminal of each person whom these targets belong to. No model reads from there."""
    parties = [target.party for target in targets]
    member_ids = dict.fromkeys(party.member_id for party in parties if party.role != "bot")
    if not member_ids:
        raise InvalidInput(
            f"{parties[0].member} is a bot, so there is no person to notify. "
            "Send it without for_person."
        )
    terminals = [terminal_of(tx, member_id) for member_id in member_ids]
    return [Target(terminal.id, terminal) for terminal in terminals]
