"""Whom `reply_all` answers, and at which of their sessions."""

from brigade_mcp.relay.services import addressing, groups, targets, task_threads, traits
from brigade_mcp.relay.services.addressing import Route
from brigade_mcp.relay.services.history import Envelope
from brigade_mcp.relay.services.outgoing import Outgoing
from brigade_mcp.relay.services.targets import Origin, Target
from brigade_mcp.relay.store.base import Tx
from brigade_mcp.relay.store.batch import Batch
from brigade_mcp.wire.ids import normal_id, terminal_id

# This takes the thread's id twice.
_IN_THREAD = "(m.id = ? OR m.thread_id = ?) AND m.kind <> 'notice'"


def applies(outgoing: Outgoing, parent: Envelope) -> bool:
    """A follow-up to one's own message to a group goes to the group too."""
    if parent.traits & traits.PIN:
        # The answer to a repository's pin goes to that repository, and not to all who have had it.
        return False
    if outgoing.request.reply_all:
        return True
    is_own = parent.from_session_id == outgoing.sender
    return is_own and bool(parent.traits & traits.GROUP) and not outgoing.request.to


def resolve(tx: Batch, outgoing: Outgoing, parent: Envelope, address: str) -> Route:
    """Everyone else in the thread, and whoever `to` adds. `address` is that of a plain reply."""
    if parent.traits & traits.TASK_ROOT:
        return _for_task(tx, outgoing, parent)
    caller = outgoing.caller
    origin = Origin(caller=caller, sender=outgoing.sender, traits=outgoing.traits)
    thread_id = parent.thread_id or parent.id
    group_seq = _group_message(tx, caller.member_id, parent, thread_id)
    members = groups.members_in(tx, group_seq or parent.seq)
    member_ids = [member.id for member in members if member.id != caller.member_id]
    added = []
    to = outgoing.request.to
    if to and not normal_id(to).startswith("msg_"):
        for target in addressing.resolve(tx, outgoing, to).targets:
            if target.party.member_id not in (*member_ids, caller.member_id):
                added.append(target)
    if not member_ids or (len(member_ids) == 1 and not added and not group_seq):
        return addressing.resolve(tx, outgoing, address)

    groups.check_size(caller, len(member_ids))
    chosen = {member_id: _for_member(tx, origin, member_id, thread_id) for member_id in member_ids}
    for target in added:
        chosen.setdefault(target.party.member_id, target)
    return addressing.for_group(caller, list(chosen.values()))


def _for_task(tx: Batch, outgoing: Outgoing, root: Envelope) -> Route:
    """Everyone who has a part in the task now, and whoever `to` adds."""
    addresses = task_threads.addresses(tx, outgoing.caller, outgoing.sender, root)
    to = outgoing.request.to
    if to and not normal_id(to).startswith("msg_"):
        addresses.append(to)
    chosen: dict[str, Target] = {}
    for address in addresses:
        for target in addressing.resolve(tx, outgoing, address).targets:
            # It is meant for the person, whichever of their sessions has the task.
            is_agent = target.inbox.startswith("ses_") and target.repo is None
            chosen.setdefault(
                target.party.member_id, target._replace(movable=True) if is_agent else target
            )
    return addressing.for_group(outgoing.caller, list(chosen.values()))


def _group_message(tx: Tx, member_id: str, parent: Envelope, thread_id: str) -> int | None:
    """The parent if it went to a group, or else the last in its thread that the member was in."""
    if parent.traits & traits.GROUP:
        return parent.seq
    seqs = tx.numbers(
        f"SELECT m.seq FROM messages m WHERE {_IN_THREAD} AND (m.traits & {traits.GROUP}) <> 0 "
        "AND (m.from_member_id = ? "
        "OR EXISTS (SELECT 1 FROM deliveries d WHERE d.seq = m.seq AND d.member_id = ?)) "
        "ORDER BY m.seq DESC LIMIT 1",
        thread_id,
        thread_id,
        member_id,
        member_id,
    )
    return seqs[0] if seqs else None


def _for_member(tx: Batch, origin: Origin, member_id: str, thread_id: str) -> Target:
    """The member's session that last took part, if it is still there, or else any of theirs."""
    # The empty strings keep the planner on the thread's index, and off the member's whole history.
    latest = tx.texts(
        f"SELECT m.from_session_id, m.seq FROM messages m WHERE {_IN_THREAD} "
        "AND m.from_member_id || '' = ? UNION ALL "
        f"SELECT d.inbox, m.seq FROM messages m CROSS JOIN deliveries d WHERE {_IN_THREAD} "
        "AND d.seq = m.seq AND d.member_id || '' = ? AND m.for_person = 0 "
        "ORDER BY 2 DESC LIMIT 1",
        *(thread_id, thread_id, member_id) * 2,
    )
    party = tx.party(latest[0]) if latest else None
    if party and party.id == terminal_id(member_id):
        # Someone who writes from the command line looks for the answers there.
        return Target(party.id, party)
    if party and party.lease_until > tx.now and traits.can_show(party.shows, origin.traits):
        return Target(party.id, party, movable=True)
    return targets.for_member(tx, origin, member_id)
