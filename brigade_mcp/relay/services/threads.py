"""Who last took part in a thread, and where."""

from typing import NamedTuple

from brigade_mcp.relay.services import traits
from brigade_mcp.relay.store.base import Tx
from brigade_mcp.relay.store.batch import about_thread
from brigade_mcp.relay.store.lookup import Lookup
from brigade_mcp.relay.store.select import Select


class Exchange(NamedTuple):
    """All of a thread's mail from one session to one inbox, by the numbers of the latest."""

    thread_id: str
    from_member_id: str
    from_session_id: str
    member_id: str | None
    inbox: str | None
    last: int
    last_to_a_model: int | None
    last_to_a_group: int | None


EXCHANGES = Select(
    Exchange,
    "messages m LEFT JOIN deliveries d ON d.seq = m.seq",
    thread_id="coalesce(m.thread_id, m.id)",
    member_id="d.member_id",
    inbox="d.inbox",
    last="max(m.seq)",
    last_to_a_model="max(CASE WHEN m.for_person = 0 THEN m.seq END)",
    last_to_a_group=f"max(CASE WHEN (m.traits & {traits.GROUP}) <> 0 THEN m.seq END)",
)
IN_THREAD: Lookup[str, list[Exchange]] = Lookup(
    EXCHANGES,
    "WHERE (m.id IN ({thread_id}) OR m.thread_id IN ({thread_id})) AND m.kind <> 'notice' "
    "GROUP BY 1, 2, 3, 4, 5",
    list,
    about=about_thread,
)


def last_group_message(tx: Tx, thread_id: str, member_id: str) -> int | None:
    """The number of the thread's last message to a group that the member was in."""
    seqs = [
        exchange.last_to_a_group
        for exchange in IN_THREAD.get(tx, thread_id)
        if exchange.last_to_a_group and member_id in (exchange.from_member_id, exchange.member_id)
    ]
    return max(seqs, default=None)


def last_inboxes(tx: Tx, thread_id: str) -> dict[str, str]:
    """For each member, the session that last sent or the inbox that last received."""
    parts = []
    for exchange in IN_THREAD.get(tx, thread_id):
        parts.append((exchange.last, exchange.from_session_id, exchange.from_member_id))
        if exchange.last_to_a_model and exchange.inbox and exchange.member_id:
            parts.append((exchange.last_to_a_model, exchange.inbox, exchange.member_id))
    return {member_id: inbox for _, inbox, member_id in sorted(parts)}
