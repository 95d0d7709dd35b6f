"""The members and online sessions that an address can mean, as lookups that sends can share."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property, lru_cache
from typing import NamedTuple

from brigade_mcp.relay.services.directory import name_key
from brigade_mcp.relay.services.online import CHOOSABLE
from brigade_mcp.relay.store.batch import Batch
from brigade_mcp.relay.store.lookup import Lookup, first
from brigade_mcp.relay.store.select import Select
from brigade_mcp.relay.store.views import PARTIES, Party
from brigade_mcp.wire.text import fold

_IS_ONLINE = f"s.lease_until > {{now}} AND {CHOOSABLE}"


class Addressee(NamedTuple):
    """A member, with the name or the alias that they were found by as `key`."""

    id: str
    team_id: str
    name: str
    name_key: str
    key: str


class OnlineSessions:
    """The sessions of a team that the relay may pick as a recipient, in no order."""

    def __init__(self, parties: list[Party]) -> None:
        self.parties = parties

    def named(self, name: str) -> list[Party]:
        return self._by_name.get(name, [])

    def in_repository(self, repo: str) -> list[Party]:
        return self._by_repository.get(repo, [])

    @cached_property
    def _by_name(self) -> dict[str, list[Party]]:
        found = defaultdict(list)
        for party in self.parties:
            for name in _names(party.member, party.name):
                found[name].append(party)
        return found

    @cached_property
    def _by_repository(self) -> dict[str, list[Party]]:
        found = defaultdict(list)
        for party in self.parties:
            found[fold(party.repo or "")].append(party)
        return found


@lru_cache(maxsize=2048)
def _names(member: str, session: str) -> tuple[str, ...]:
    """All that a session answers to.

    Anyone can name a session `bob`, so a name with an @ must start with the session's member.
    """
    with_member = {fold(f"{member}{between}{session}") for between in "/-"}
    with_at = {f"@{name}" for name in with_member}
    return tuple({*with_member, *with_at, fold(session).lstrip("@")})


BY_NAME = Select(Addressee, "members m", key="m.name_key")
BY_ALIAS = Select(
    Addressee,
    "aliases a JOIN members m ON m.id = a.member_id",
    id="m.id",
    name="m.name",
    name_key="m.name_key",
    key="a.alias_key",
)

_MEMBER: Lookup[tuple[str, str], Addressee | None] = Lookup(
    BY_NAME, "WHERE team_id IN ({team_id}) AND name_key IN ({key}) AND removed_at IS NULL", first
)
_ALIAS: Lookup[tuple[str, str], Addressee | None] = Lookup(
    BY_ALIAS, "WHERE a.team_id IN ({team_id}) AND a.alias_key IN ({key})", first
)
IN_TEAM: Lookup[str, OnlineSessions] = Lookup(
    PARTIES, f"WHERE s.team_id IN ({{team_id}}) AND {_IS_ONLINE}", OnlineSessions
)
OF_MEMBER: Lookup[str, list[Party]] = Lookup(
    PARTIES, f"WHERE s.member_id IN ({{member_id}}) AND {_IS_ONLINE}", list
)


def expect_member(tx: Batch, team_id: str, name: str) -> None:
    _MEMBER.expect(tx, (team_id, name_key(name)))


def expect_person(tx: Batch, team_id: str, name: str) -> None:
    key = (team_id, name_key(name))
    _MEMBER.expect(tx, key)
    _ALIAS.expect(tx, key)


def member(tx: Batch, team_id: str, name: str) -> Addressee | None:
    return _MEMBER.get(tx, (team_id, name_key(name)))


def alias(tx: Batch, team_id: str, name: str) -> Addressee | None:
    return _ALIAS.get(tx, (team_id, name_key(name)))


def person(tx: Batch, team_id: str, name: str) -> Addressee | None:
    return member(tx, team_id, name) or alias(tx, team_id, name)


def latest_first(tx: Batch, parties: Iterable[Party], *, without: str) -> list[Party]:
    """The sessions, the most recently active first. `without` is the id of one to leave out."""
    others = [party for party in parties if party.id != without]
    if len(others) > 1:
        others.sort(key=lambda party: (-tx.active_at(party), party.id))
    return others
