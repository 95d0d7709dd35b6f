"""Whom `reply_all` answers, and at which of their sessions."""

from collections.abc import Generator

from brigade_mcp.relay.services import addressing, groups, targets, task_threads, threads, traits
from brigade_mcp.relay.services.addressing import Route
from brigade_mcp.relay.services.history import Envelope
from brigade_mcp.relay.services.outgoing import Outgoing
from brigade_mcp.relay.services.targets import Origin, Target
from brigade_mcp.relay.store.base import Tx
from brigade_mcp.relay.store.batch import Batch
from brigade_mcp.wire.ids import normal_id, terminal_id


def applies(outgoing: Outgoing, parent: Envelope) -> bool:
    """A follow-up to one's own message to a group goes to the group too."""
    if parent.traits & traits.PIN:
        # The answer to a repository's pin goes to that repository, and not to all who have had it.
        return False
    if outgoing.request.reply_all:
        return True
    is_own = parent.from_session_id == outgoing.sender
    return is_own and bool(parent.traits & traits.GROUP) and not outgoing.request.to


def prefetch(tx: Batch, outgoing: Outgoing, parent: Envelope) -> Generator[None, None, bool]:
    """Say, step by step, what `resolve` will read of the thread and its members.

    Return whether that covers the whole send, as it does for a group that is all still there.
    """
    thread_id = parent.thread_id or parent.id
    threads.IN_THREAD.expect(tx, thread_id)
    groups.MEMBERS_IN.expect(tx, parent.seq)
    yield
    group_seq = _group_message(tx, outgoing.caller.member_id, parent, thread_id)
    groups.MEMBERS_IN.expect(tx, group_seq or parent.seq)
    yield
    members = groups.members_in(tx, group_seq or parent.seq)
    others = [member for member in members if member.id != outgoing.caller.member_id]
    groups.check_size(outgoing.caller, len(others))
    last_inboxes = threads.last_inboxes(tx, thread_id)
    inboxes = {member.id: last_inboxes.get(member.id, member.id) for member in others}
    for inbox in inboxes.values():
        if len(inboxes) > 1:
            tx.expect_party(inbox)
            tx.expect_lanes([inbox])
        else:
            addressing.expect_session(tx, outgoing, inbox)
    address = addressing.group_address([member.name for member in others])
    tx.expect_duplicates(outgoing.duplicate_hash(address))
    yield
    gone = [member_id for member_id, inbox in inboxes.items() if not _is_online(tx, inbox)]
    if group_seq and not (gone or outgoing.request.to or outgoing.request.for_person):
        return True
    yield from targets.prefetch(tx, gone)
    return False


def _is_online(tx: Batch, session_id: str) -> bool:
    party = tx.party(session_id)
    return party is not None and party.lease_until > tx.now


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
    last_inboxes = threads.last_inboxes(tx, thread_id)
    chosen = {
        member_id: _for_member(tx, origin, member_id, last_inboxes.get(member_id))
        for member_id in member_ids
    }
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
    return threads.last_group_message(tx, thread_id, member_id)


def _for_member(tx: Batch, origin: Origin, member_id: str, last_inbox: str | None) -> Target:
    """The member's session that last took part, if it is still there, or else any of theirs."""
    party = tx.party(last_inbox) if last_inbox else None
    if party and party.id == terminal_id(member_id):
        # Someone who writes from the command line looks for the answers there.
        return Target(party.id, party)
    if party and party.lease_until > tx.now and traits.can_show(party.shows, origin.traits):
        return Target(party.id, party, movable=True)
    return targets.for_member(tx, origin, member_id)
