"""Groups. Nothing is stored for one: its members are the sender and recipients of its mail."""

from brigade_mcp.relay.services.context import Caller
from brigade_mcp.relay.store.base import Tx
from brigade_mcp.relay.store.tables import MEMBERS, MemberRow
from brigade_mcp.wire.errors import InvalidInput


def members_in(tx: Tx, seq: int) -> list[MemberRow]:
    """The sender and the recipients of a message who are still in the team, by name."""
    return MEMBERS.all(
        tx,
        "WHERE removed_at IS NULL AND id IN (SELECT member_id FROM deliveries WHERE seq = ? "
        "UNION SELECT from_member_id FROM messages WHERE seq = ?) ORDER BY name_key",
        seq,
        seq,
    )


def names_in(tx: Tx, seq: int) -> list[str]:
    return [member.name for member in members_in(tx, seq)]


def check_size(caller: Caller, recipients: int) -> None:
    limit = caller.limits.group_members
    if recipients > limit:
        raise InvalidInput(
            f"That is a group of {recipients} others; the limit is {limit} (group_members). "
            "Post to a channel instead."
        )
