"""From what a sender typed to the inboxes that it means."""

from typing import NamedTuple

from brigade_mcp.relay.services import groups, online, repositories, targets
from brigade_mcp.relay.services.context import Caller
from brigade_mcp.relay.services.directory import (
    TERMINAL,
    find_by_alias,
    find_member,
    member_list,
    members_of,
    why_no_member,
)
from brigade_mcp.relay.services.names import check_length, listed, quoted
from brigade_mcp.relay.services.outgoing import Outgoing
from brigade_mcp.relay.services.screening import screen_of
from brigade_mcp.relay.services.targets import Origin, Target
from brigade_mcp.relay.store.base import Tx
from brigade_mcp.relay.store.batch import Batch
from brigade_mcp.relay.store.tables import MESSAGES, MemberRow
from brigade_mcp.relay.store.views import Party
from brigade_mcp.wire.errors import InvalidInput, NotFound
from brigade_mcp.wire.ids import DID
from brigade_mcp.wire.text import fold

SESSION_PREFIXES = ("ses_", "cli_")
ALL = "@all"


class Route(NamedTuple):
    """The copies of a message, and its address as history will show it."""

    targets: list[Target]
    address: str
    is_group: bool = False
    is_broadcast: bool = False


def resolve(tx: Batch, outgoing: Outgoing, address: str) -> Route:
    caller = outgoing.caller
    to = fold(address).removeprefix(DID)
    if to.startswith(SESSION_PREFIXES):
        party = tx.party(to)
        if party and party.team_id == caller.team_id:
            return Route([Target(to, party)], address)
    origin = Origin(caller=caller, sender=outgoing.sender, traits=outgoing.traits)
    if to.startswith("@"):
        member = find_member(tx, caller.team_id, to)
        if member:
            return Route([targets.for_member(tx, origin, member.id)], address)

    others = [party for party in online.in_team(tx, caller.team_id) if party.id != origin.sender]
    if to == ALL:
        return Route(_for_all(tx, caller, others), address, is_broadcast=True)
    if to.startswith(repositories.PREFIX):
        return Route([_for_repository(tx, outgoing, origin, address, others)], address)
    if "," in to:
        return _for_list(tx, origin, to, others)
    return Route([_by_name(tx, origin, to, others)], address)


def is_all(address: str) -> bool:
    return fold(address).removeprefix(DID) == ALL


def for_group(caller: Caller, chosen: list[Target]) -> Route:
    """The route to some members, one copy each. A group of one is no group."""
    groups.check_size(caller, len(chosen))
    address = ",".join(f"@{target.party.member}" for target in chosen)
    return Route(chosen, address, is_group=len(chosen) > 1)


def not_reached(tx: Tx, caller: Caller, message_id: str) -> list[str]:
    """The people who got no copy of a message, if it went to @all."""
    message = MESSAGES.only(tx, "WHERE id = ?", message_id)
    if not is_all(message.address):
        return []
    reached = {member.id for member in groups.members_in(tx, message.seq)}
    return [
        member.name
        for member in members_of(tx, caller.team_id)
        if member.id not in reached
        and member.role != "bot"
        and member.created_at <= message.created_at
    ]


def _for_all(tx: Batch, caller: Caller, others: list[Party]) -> list[Target]:
    if not others:
        absent = [
            f"@{member.name}"
            for member in members_of(tx, caller.team_id)
            if member.id != caller.member_id and member.role != "bot"
        ]
        raise NotFound(
            f"No other session is online, so @all reaches nobody. Offline: {listed(absent)}. "
            "Mail to @member waits for them, and so does a post to #general."
        )
    tx.expect_lanes(party.id for party in others)
    return [Target(party.id, party) for party in others]


def _for_repository(
    tx: Batch, outgoing: Outgoing, origin: Origin, address: str, others: list[Party]
) -> Target:
    caller = origin.caller
    request = outgoing.request
    repo = fold(address).removeprefix(DID).removeprefix(repositories.PREFIX).strip()
    if request.for_person:
        # It goes to a terminal, so what the session can show does not matter.
        origin = origin._replace(traits=0)
    target = targets.in_repository(origin, repo, others) if repo else None
    if target:
        return target
    may_wait = request.kind not in ("ping", "pong") and not request.for_person
    if may_wait and repositories.is_known(tx, caller.team_id, repo):
        return targets.next_in_repository(tx, caller, repo)
    screen = screen_of(tx, caller.member_id)
    shown = {
        repositories.PREFIX + party.repo
        for party in others
        if party.repo and not screen.hides(party.member_id)
    }
    never = ", and the team has had none there before" if may_wait else ""
    raise NotFound(
        f"No online session works on {quoted(address)}{never}. "
        f"Repositories online: {listed(sorted(shown))}."
    )


def _person(tx: Tx, team_id: str, name: str) -> MemberRow | None:
    return find_member(tx, team_id, name) or find_by_alias(tx, team_id, name)


def _for_list(tx: Batch, origin: Origin, to: str, others: list[Party]) -> Route:
    """Members with commas between them. Each may have a session's or a repository's name."""
    caller = origin.caller
    wanted: dict[str, str] = {}
    for part in filter(None, map(str.strip, to.split(","))):
        person, slash, rest = part.partition("/")
        member = _person(tx, caller.team_id, person)
        if member:
            wanted.setdefault(member.id, f"@{fold(member.name)}{slash}{rest}")
        elif any(to in _names(party) for party in others):
            # A session's name may have a comma in it.
            return Route([_by_name(tx, origin, to, others)], to)
        else:
            why = why_no_member(tx, caller.team_id, person)
            raise NotFound(
                f"{why or f'No member is called {quoted(person)}.'} Nothing was sent. "
                f"A group is made of members: {member_list(tx, caller.team_id)}."
            )
    if not wanted:
        raise InvalidInput("That address names nobody. A group looks like @bob,@carol.")
    if len(wanted) > 1:
        wanted.pop(caller.member_id, None)
    groups.check_size(caller, len(wanted))
    return for_group(caller, [_by_name(tx, origin, part, others) for part in wanted.values()])


def _names(party: Party) -> set[str]:
    """All that a session answers to.

    Anyone can name a session `bob`, so a name with an @ must start with the session's member.
    """
    with_member = {fold(f"{party.member}{between}{party.name}") for between in "/-"}
    with_at = {f"@{name}" for name in with_member}
    return {*with_member, *with_at, fold(party.name).lstrip("@")}


def _by_name(tx: Batch, origin: Origin, to: str, others: list[Party]) -> Target:
    """A member, a session's name, or a member with a session's or a repository's name."""
    caller = origin.caller
    person, slash, rest = to.partition("/")
    member = find_member(tx, caller.team_id, person)
    if member and to == f"@{member.name_key}":
        return targets.for_member(tx, origin, member.id)
    if member and rest == TERMINAL:
        terminal = targets.terminal_of(tx, member.id)
        return Target(terminal.id, terminal)

    named = [party for party in others if to in _names(party)]
    if member is None:
        member = find_by_alias(tx, caller.team_id, person)
        # A session that is named after an email address must not catch its owner's mail.
        if member and (not named or "@" in person.lstrip("@")):
            return _by_name(tx, origin, f"@{member.name_key}{slash}{rest}", others)

    candidates = []
    if member and not rest:
        if all(party.member_id == member.id for party in named):
            return targets.for_member(tx, origin, member.id)
        candidates.append(f"@{member.name}")
    elif len(named) == 1:
        return Target(named[0].id, named[0])
    if named:
        candidates += _labels(tx, caller, named)
        raise InvalidInput(f"{quoted(to)} is ambiguous. Use one of: {listed(candidates)}.")

    if member and _means_repository(tx, member, to, rest):
        check_length("repository's name", rest, caller.limits.summary_chars, "summary_chars")
        return targets.for_member(tx, origin, member.id, repo=rest.strip())
    why = None if member else why_no_member(tx, caller.team_id, person)
    raise NotFound(
        f"{why or f'No session or member is called {quoted(to)}.'} "
        f"Members: {member_list(tx, caller.team_id)}. "
        f"Sessions online: {listed(_labels(tx, caller, others))}."
    )


def _means_repository(tx: Tx, member: MemberRow, to: str, rest: str) -> bool:
    """Whether what follows a member's name is a repository, and not a session that has gone."""
    if repositories.is_known(tx, member.team_id, rest):
        return True
    # A build may report on a repository in which nobody has opened a session yet.
    session_names = tx.texts("SELECT name FROM sessions WHERE member_id = ?", member.id)
    return to.startswith("@") and rest not in map(fold, session_names)


def _labels(tx: Batch, caller: Caller, parties: list[Party]) -> list[str]:
    screen = screen_of(tx, caller.member_id)
    labels = []
    for party in parties:
        name = "" if screen.hides(party.member_id) else f"/{party.name}"
        labels.append(f"{party.id} ({party.member}{name})")
    return labels
