"""Who may know of a message, and who may read its text. History, search and files all ask here."""

from collections.abc import Mapping, Sequence

from brigade_mcp.relay.services import posts, task_marks
from brigade_mcp.relay.services.context import Caller
from brigade_mcp.relay.services.screening import Screen, screen_of
from brigade_mcp.relay.store.base import Tx, marks
from brigade_mcp.relay.store.tables import DELIVERIES

_HANDED_OVER = ("posted", "delivered", "answered")


def received_by(member_ids: Sequence[str]) -> str:
    """A condition on a message `m`, which takes the ids."""
    return (
        "EXISTS (SELECT 1 FROM deliveries d "
        f"WHERE d.seq = m.seq AND d.member_id IN ({marks(member_ids)}))"
    )


# The caller sent the message `m`, or was sent it, or it is a post or a task. This takes
# `values_for(caller)`.
IS_KNOWN = (
    f"(m.from_member_id = ? OR {received_by(['caller'])} OR {posts.IS_POST_OF_TEAM} "
    f"OR {task_marks.IS_ROOT_IN_TEAM})"
)


def values_for(caller: Caller) -> tuple[str, str, str, str]:
    return caller.member_id, caller.member_id, caller.team_id, caller.team_id


def with_text(
    tx: Tx, screen: Screen, authors: Mapping[int, str], *, unread_bodies: bool
) -> set[int]:
    """Those of some known messages whose text a member may look up. `authors` is by number.

    Looking up must not be a way round a control, nor a second way in for mail still to come.
    """
    own = {seq for seq, author in authors.items() if author == screen.member_id}
    others = [seq for seq in authors if seq not in own]
    in_channels = posts.channels_of(tx, others)
    withheld = posts.withheld(tx, screen, {seq: authors[seq] for seq in in_channels})
    direct = [seq for seq in others if seq not in in_channels]
    copies = DELIVERIES.among(tx, "WHERE d.member_id = ? AND d.seq IN", direct, screen.member_id)
    received = {
        copy.seq
        for copy in copies
        if copy.status in _HANDED_OVER or (unread_bodies and copy.status != "refused")
    }
    with_no_copy = set(direct).difference(copy.seq for copy in copies)
    tasks = task_marks.readable_roots(tx, screen, list(with_no_copy))
    return own | received | tasks | (in_channels.keys() - withheld)


def may_read_text(tx: Tx, caller: Caller, seq: int) -> bool:
    """Whether the caller may have a message's text now, by looking it up or from an inbox."""
    authors = tx.texts(
        f"SELECT from_member_id FROM messages m WHERE seq = ? AND {IS_KNOWN}",
        seq,
        *values_for(caller),
    )
    if not authors:
        return False
    screen = screen_of(tx, caller.member_id)
    if with_text(tx, screen, {seq: authors[0]}, unread_bodies=False):
        return True
    return tx.exists(
        "SELECT 1 FROM deliveries WHERE seq = ? AND member_id = ? AND stage = 'ready'",
        seq,
        caller.member_id,
    )
