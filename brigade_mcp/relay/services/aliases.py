"""Aliases: other names, such as git emails, by which a member can be addressed."""

import re
from collections import defaultdict

from brigade_mcp.relay.services import audit
from brigade_mcp.relay.services.context import Caller
from brigade_mcp.relay.services.directory import (
    find_by_alias,
    find_member,
    member_named,
    name_key,
    open_invites,
)
from brigade_mcp.relay.services.names import is_reserved, quoted, without_marks
from brigade_mcp.relay.store.base import Tx
from brigade_mcp.relay.store.batch import Batch
from brigade_mcp.relay.store.tables import ALIASES, AliasRow, MemberRow
from brigade_mcp.wire.aliases import Alias
from brigade_mcp.wire.errors import Conflict, InvalidInput, NotFound, Unauthorized
from brigade_mcp.wire.model import Empty

# This is as long as an email address can be. The brackets are for those of build bots.
_ALIAS = re.compile(r"\w[\w.@'+=%\[\]-]{0,253}")


def change(tx: Batch, caller: Caller, request: Alias) -> Empty:
    member = member_named(tx, caller.team_id, request.member)
    if member.id != caller.member_id and caller.role != "admin":
        raise Unauthorized(f"Only {member.name} or an admin can change {member.name}'s aliases.")
    alias = request.alias.strip().removeprefix("@")
    if request.remove:
        _remove(tx, caller, member, alias)
    else:
        _add(tx, caller, member, alias)
    return Empty()


def _add(tx: Batch, caller: Caller, member: MemberRow, alias: str) -> None:
    _check_form(alias)
    holder = find_by_alias(tx, caller.team_id, alias)
    if holder and holder.id == member.id:
        return
    if holder:
        raise Conflict(
            f"{quoted(alias)} is already an alias of {holder.name}. They or an admin can remove it."
        )
    invited = {invite.name_key for invite in open_invites(tx, caller.team_id)}
    if find_member(tx, caller.team_id, alias) or name_key(alias) in invited:
        raise Conflict(f"{quoted(alias)} is the name of a member, or of someone who is invited.")
    limit = caller.limits.aliases_per_member
    if len(by_member(tx, caller.team_id)[member.id]) >= limit:
        raise InvalidInput(f"{member.name} has {limit} aliases (aliases_per_member). Remove one.")
    row = AliasRow(
        team_id=caller.team_id, alias_key=name_key(alias), alias=alias, member_id=member.id
    )
    ALIASES.insert(tx, row)
    audit.record(tx, caller, "alias.add", f"{alias} to {member.name}")


def _check_form(alias: str) -> None:
    # Folding can turn one character into several, and one of those into a comma.
    for form in (alias, name_key(alias)):
        if not _ALIAS.fullmatch(without_marks(form)) or is_reserved(form):
            raise InvalidInput(
                "An alias is one word, such as bob@example.com, of up to 254 letters, digits and "
                ". _ - + @ ' = % [ ]. It is neither `all` nor an id."
            )


def _remove(tx: Batch, caller: Caller, member: MemberRow, alias: str) -> None:
    removed = tx.run(
        "DELETE FROM aliases WHERE team_id = ? AND alias_key = ? AND member_id = ?",
        caller.team_id,
        name_key(alias),
        member.id,
    )
    if not removed:
        raise NotFound(f"{member.name} has no alias {quoted(alias)}.")
    audit.record(tx, caller, "alias.remove", f"{alias} from {member.name}")


def by_member(tx: Tx, team_id: str) -> defaultdict[str, list[str]]:
    found: defaultdict[str, list[str]] = defaultdict(list)
    for row in ALIASES.all(tx, "WHERE team_id = ? ORDER BY alias_key", team_id):
        found[row.member_id].append(row.alias)
    return found


def free(tx: Batch, member: MemberRow) -> None:
    """Let others have the aliases of a member who has gone."""
    tx.run("DELETE FROM aliases WHERE team_id = ? AND member_id = ?", member.team_id, member.id)
