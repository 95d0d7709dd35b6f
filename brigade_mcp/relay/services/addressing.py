"""From what a sender typed to the inboxes that it means."""

from typing import NamedTuple

from brigade_mcp.relay.services import leases, online
from brigade_mcp.relay.services.context import Caller
from brigade_mcp.relay.services.directory import TERMINAL, find_member, member_list, why_no_member
from brigade_mcp.relay.services.names import listed, quoted
from brigade_mcp.relay.services.screening import screen_of
from brigade_mcp.relay.store.batch import Batch
from brigade_mcp.relay.store.tables import MemberRow
from brigade_mcp.relay.store.views import Party
from brigade_mcp.wire.errors import InvalidInput, NotFound
from brigade_mcp.wire.ids import DID, terminal_id
from brigade_mcp.wire.text import fold

SESSION_PREFIXES = ("ses_", "cli_")
_REPO = "repo:"


class Target(NamedTuple):
    """Where one copy of a message goes."""

    inbox: str
    # For mail that waits for a member's next session, this is their terminal.
    party: Party
    # It is meant for the person, so it may go on to another of their sessions.
    movable: bool = False
    # It is meant for this repository, so it may go on to another session there.
    repo: str | None = None


def resolve(tx: Batch, caller: Caller, sender: str, address: str) -> list[Target]:
    to = fold(address).removeprefix(DID)
    if to.startswith(SESSION_PREFIXES):
        party = tx.party(to)
        if party and party.team_id == caller.team_id:
            return [Target(to, party)]
    if to.startswith("@"):
        member = find_member(tx, caller.team_id, to)
        if member:
            return [_for_member(tx, member, sender)]

    others = [party for party in online.in_team(tx, caller.team_id) if party.id != sender]
    if to == "@all":
        return _for_all(tx, others)
    if to.startswith(_REPO):
        return [_for_repository(tx, caller, address, others)]
    return [_by_name(tx, caller, sender, to, others)]


def people_behind(tx: Batch, targets: list[Target]) -> list[Target]:
    """The terminal of each person whom these targets belong to. No model reads from there."""
    parties = [target.party for target in targets]
    member_ids = dict.fromkeys(party.member_id for party in parties if party.role != "bot")
    if not member_ids:
        raise InvalidInput(
            f"{parties[0].member} is a bot, so there is no person to notify. "
            "Send it without for_person."
        )
    terminals = [_terminal(tx, member_id) for member_id in member_ids]
    return [Target(terminal.id, terminal) for terminal in terminals]


def _terminal(tx: Batch, member_id: str) -> Party:
    terminal = tx.party(terminal_id(member_id))
    assert terminal, "Every member has a terminal."
    return terminal


def _for_member(tx: Batch, member: MemberRow, sender: str) -> Target:
    for party in online.of_member(tx, member.id):
        if party.id != sender:
            leases.lapse_for_member(tx, member.id)
            return Target(party.id, party, movable=True)
    return Target(member.id, _terminal(tx, member.id), movable=True)


def _for_all(tx: Batch, others: list[Party]) -> list[Target]:
    if not others:
        raise NotFound(
            "No other session is online, so @all reaches nobody. Mail to @member waits for them."
        )
    tx.expect_lanes(party.id for party in others)
    return [Target(party.id, party) for party in others]


def _for_repository(tx: Batch, caller: Caller, address: str, others: list[Party]) -> Target:
    repo = fold(address).removeprefix(DID).removeprefix(_REPO).strip()
    for party in others:
        if party.repo and fold(party.repo) == repo:
            return Target(party.id, party, repo=repo)
    screen = screen_of(tx, caller.member_id)
    shown = {
        _REPO + party.repo for party in others if party.repo and not screen.hides(party.member_id)
    }
    raise NotFound(
        f"No online session works on {quoted(address)}. "
        f"Repositories online: {listed(sorted(shown))}."
    )


def _names(party: Party) -> set[str]:
    """All that a session answers to.

    Anyone can name a session `bob`, so a name with an @ must start with the session's member.
    """
    with_member = {fold(f"{party.member}{between}{party.name}") for between in "/-"}
    with_at = {f"@{name}" for name in with_member}
    return {*with_member, *with_at, fold(party.name).lstrip("@")}


def _by_name(tx: Batch, caller: Caller, sender: str, to: str, others: list[Party]) -> Target:
    """A member's name, a session's name, or a member with a session's or a repository's name."""
    person, _, rest = to.partition("/")
    member = find_member(tx, caller.team_id, person)
    if member and rest == TERMINAL:
        terminal = _terminal(tx, member.id)
        return Target(terminal.id, terminal)

    named = [party for party in others if to in _names(party)]
    candidates = []
    if member and not rest:
        if all(party.member_id == member.id for party in named):
            return _for_member(tx, member, sender)
        candidates.append(f"@{member.name}")
    elif len(named) == 1:
        return Target(named[0].id, named[0])
    if named:
        candidates += _labels(tx, caller, named)
        raise InvalidInput(f"{quoted(to)} is ambiguous. Use one of: {listed(candidates)}.")

    if member:
        for party in others:
            if party.member_id == member.id and fold(party.repo or "") == rest:
                return Target(party.id, party, movable=True, repo=rest)
    why = None if member else why_no_member(tx, caller.team_id, person)
    raise NotFound(
        f"{why or f'No session or member is called {quoted(to)}.'} "
        f"Members: {member_list(tx, caller.team_id)}. "
        f"Sessions online: {listed(_labels(tx, caller, others))}."
    )


def _labels(tx: Batch, caller: Caller, parties: list[Party]) -> list[str]:
    screen = screen_of(tx, caller.member_id)
    labels = []
    for party in parties:
        name = "" if screen.hides(party.member_id) else f"/{party.name}"
        labels.append(f"{party.id} ({party.member}{name})")
    return labels
