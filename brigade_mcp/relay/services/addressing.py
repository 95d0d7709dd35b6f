"""From what a sender typed to the inboxes that it means."""

from collections.abc import Iterator
from typing import NamedTuple

from brigade_mcp.relay.services import groups, reachable, repositories, targets
from brigade_mcp.relay.services.context import Caller
from brigade_mcp.relay.services.directory import TERMINAL, member_list, members_of, why_no_member
from brigade_mcp.relay.services.names import check_length, listed, quoted
from brigade_mcp.relay.services.outgoing import Outgoing
from brigade_mcp.relay.services.reachable import Addressee
from brigade_mcp.relay.services.screening import screen_of
from brigade_mcp.relay.services.targets import Origin, Target
from brigade_mcp.relay.store.base import Tx
from brigade_mcp.relay.store.batch import Batch
from brigade_mcp.relay.store.tables import MESSAGES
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


def normal(address: str) -> str:
    return fold(address).removeprefix(DID)


def expect_session(tx: Batch, outgoing: Outgoing, session_id: str) -> None:
    """Say what a send to a session's id will read."""
    tx.expect_party(session_id)
    tx.expect_lanes([session_id])
    tx.expect_duplicates(outgoing.duplicate_hash(session_id))


def prefetch(tx: Batch, outgoing: Outgoing, address: str) -> Iterator[None]:
    """Say, step by step, what `resolve` will read."""
    team_id = outgoing.caller.team_id
    to = normal(address)
    if to.startswith(SESSION_PREFIXES):
        expect_session(tx, outgoing, to)
        yield
        return
    if to.startswith(repositories.PREFIX):
        reachable.IN_TEAM.expect(tx, team_id)
        yield
        return

    if to.startswith("@"):
        reachable.expect_member(tx, team_id, to)
    people = []
    for part in _parts(to):
        person, slash, _ = part.partition("/")
        people.append(person)
        reachable.expect_person(tx, team_id, person)
        if slash or "@" not in person:
            reachable.IN_TEAM.expect(tx, team_id)
        if slash:
            repositories.KNOWN.expect(tx, team_id)
    yield
    members = [reachable.person(tx, team_id, person) for person in people]
    yield from targets.prefetch(tx, [member.id for member in members if member])


def resolve(tx: Batch, outgoing: Outgoing, address: str) -> Route:
    caller = outgoing.caller
    to = normal(address)
    if to.startswith(SESSION_PREFIXES):
        party = tx.party(to)
        if party and party.team_id == caller.team_id:
            return Route([Target(to, party)], address)
    origin = Origin(caller=caller, sender=outgoing.sender, traits=outgoing.traits)
    if to.startswith("@"):
        member = reachable.member(tx, caller.team_id, to)
        if member:
            return Route([targets.for_member(tx, origin, member.id)], address)

    if to == ALL:
        return Route(_for_all(tx, caller, _others(tx, origin)), address, is_broadcast=True)
    if to.startswith(repositories.PREFIX):
        return Route([_for_repository(tx, outgoing, origin, address)], address)
    if "," in to:
        return _for_list(tx, origin, to)
    return Route([_by_name(tx, origin, to)], address)


def is_all(address: str) -> bool:
    return normal(address) == ALL


def group_address(names: list[str]) -> str:
    return ",".join(f"@{name}" for name in names)


def for_group(caller: Caller, chosen: list[Target]) -> Route:
    """The route to some members, one copy each. A group of one is no group."""
    groups.check_size(caller, len(chosen))
    address = group_address([target.party.member for target in chosen])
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


def _parts(to: str) -> list[str]:
    return [part for part in map(str.strip, to.split(",")) if part]


def _others(tx: Batch, origin: Origin) -> list[Party]:
    """The team's online sessions, but for the sender."""
    online = reachable.IN_TEAM.get(tx, origin.caller.team_id)
    return reachable.latest_first(tx, online.parties, without=origin.sender)


def _named(tx: Batch, origin: Origin, name: str) -> list[Party]:
    """Those of the others that answer to this name."""
    online = reachable.IN_TEAM.get(tx, origin.caller.team_id)
    return reachable.latest_first(tx, online.named(name), without=origin.sender)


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


def _for_repository(tx: Batch, outgoing: Outgoing, origin: Origin, address: str) -> Target:
    caller = origin.caller
    request = outgoing.request
    repo = normal(address).removeprefix(repositories.PREFIX).strip()
    if request.for_person:
        # It goes to a terminal, so what the session can show does not matter.
        origin = origin._replace(traits=0)
    target = targets.in_repository(tx, origin, repo) if repo else None
    if target:
        return target
    may_wait = request.kind not in ("ping", "pong") and not request.for_person
    if may_wait and repositories.is_known(tx, caller.team_id, repo):
        return targets.next_in_repository(tx, caller, repo)
    screen = screen_of(tx, caller.member_id)
    shown = {
        repositories.PREFIX + party.repo
        for party in _others(tx, origin)
        if party.repo and not screen.hides(party.member_id)
    }
    never = ", and the team has had none there before" if may_wait else ""
    raise NotFound(
        f"No online session works on {quoted(address)}{never}. "
        f"Repositories online: {listed(sorted(shown))}."
    )


def _for_list(tx: Batch, origin: Origin, to: str) -> Route:
    """Members with commas between them. Each may have a session's or a repository's name."""
    caller = origin.caller
    wanted: dict[str, tuple[str, Addressee]] = {}
    for part in _parts(to):
        person, slash, rest = part.partition("/")
        member = reachable.person(tx, caller.team_id, person)
        if member:
            wanted.setdefault(member.id, (f"@{fold(member.name)}{slash}{rest}", member))
        elif _named(tx, origin, to):
            # A session's name may have a comma in it.
            return Route([_by_name(tx, origin, to)], to)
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
    chosen = [_by_name(tx, origin, part, member) for part, member in wanted.values()]
    return for_group(caller, chosen)


def _by_name(tx: Batch, origin: Origin, to: str, member: Addressee | None = None) -> Target:
    """A member, a session's name, or a member with a session's or a repository's name.

    `member` is the one whose name it starts with, if that is already known.
    """
    caller = origin.caller
    person, slash, rest = to.partition("/")
    member = member or reachable.member(tx, caller.team_id, person)
    if member and to == f"@{member.name_key}":
        return targets.for_member(tx, origin, member.id)
    if member and rest == TERMINAL:
        terminal = targets.terminal_of(tx, member.id)
        return Target(terminal.id, terminal)

    if member is None:
        member = reachable.alias(tx, caller.team_id, person)
        # A session that is named after an email address must not catch its owner's mail.
        if member and ("@" in person.lstrip("@") or not _named(tx, origin, to)):
            return _by_name(tx, origin, f"@{member.name_key}{slash}{rest}", member)

    named = _named(tx, origin, to)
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
        f"Sessions online: {listed(_labels(tx, caller, _others(tx, origin)))}."
    )


def _means_repository(tx: Tx, member: Addressee, to: str, rest: str) -> bool:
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
