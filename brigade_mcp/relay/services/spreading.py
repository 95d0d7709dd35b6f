"""Giving out the copies of a large send, one part at a time. `spreads.py` keeps the parts.

The sender is answered once every copy is on disk. If the relay stops before that, the rest are
given out by a chore, or by the sender's retry or next send, whichever comes first.
"""

import asyncio
import time
from weakref import WeakValueDictionary

from brigade_mcp.relay.services import (
    broadcasts,
    posting,
    spreads,
    traits,
)
from brigade_mcp.relay.services.context import Caller
from brigade_mcp.relay.services.sending import Draft
from brigade_mcp.relay.services.spreads import Spreading, StillSpreading
from brigade_mcp.relay.store.base import Tx
from brigade_mcp.relay.store.batch import Batch
from brigade_mcp.relay.store.interface import Store
from brigade_mcp.relay.store.tables import MESSAGES
from brigade_mcp.wire.limits import Limits
from brigade_mcp.wire.messages import Sent

_ON_A_BOARD = traits.POST | traits.PIN

# After each part its recipients read and acknowledge. A rest as long as the part took lets that end
# before the next one begins. It is bounded, as the sender waits for all of them.
_LONGEST_REST_SECONDS = 0.05

# A team's parts take turns, or those of several sends would add up to one long batch. This is only
# for speed: the database orders them. A lock is dropped once nobody holds it or waits for it.
_turns: WeakValueDictionary[tuple[Store, str], asyncio.Lock] = WeakValueDictionary()


async def send(store: Store, draft: Draft) -> Sent:
    """Run a send to its end, however many transactions that takes."""
    caller = draft.caller
    while True:
        try:
            outcome = await store.write(draft.send, caller.team_id, draft.prefetch)
        except StillSpreading:
            await finish(store, caller.limits, caller.team_id)
            continue
        if not isinstance(outcome, Spreading):
            return outcome
        await asyncio.gather(
            store.prepare_for_many_writes(), finish(store, caller.limits, caller.team_id)
        )
        return await _receipt(store, caller, outcome.seq)


async def finish(store: Store, limits: Limits, team_id: str) -> None:
    """Give out all that the team owes now. What is sent meanwhile is left to its own sender."""
    last_seq = await store.read(
        lambda tx: tx.number("SELECT coalesce(max(seq), 0) FROM spreads WHERE team_id = ?", team_id)
    )
    async with _turns.setdefault((store, team_id), asyncio.Lock()):
        while True:
            started = time.monotonic()
            if not await store.write(lambda tx: give_part(tx, limits, team_id, last_seq), team_id):
                return
            worked = time.monotonic() - started
            await asyncio.sleep(min(worked, _LONGEST_REST_SECONDS))


def teams_that_owe_copies(tx: Tx) -> list[str]:
    return tx.texts("SELECT DISTINCT team_id FROM spreads")


def give_part(tx: Batch, limits: Limits, team_id: str, last_seq: int) -> bool:
    """Give out the team's oldest part, up to the message `last_seq`. False if there was none."""
    part = spreads.oldest(tx, team_id)
    if part is None or part.seq > last_seq:
        return False
    spreads.forget(tx, part)
    message = MESSAGES.one(tx, "WHERE seq = ?", part.seq)
    if message is None:
        # The relay was stopped for longer than it keeps messages.
        return True
    recipients = part.recipients.split()
    if message.traits & _ON_A_BOARD:
        posting.give(tx, limits, message, recipients)
    else:
        broadcasts.give(tx, limits, message, recipients, prompted=bool(part.prompted))
    return True


async def _receipt(store: Store, caller: Caller, seq: int) -> Sent:
    def of_post(tx: Tx) -> Sent | None:
        if MESSAGES.only(tx, "WHERE seq = ?", seq).traits & _ON_A_BOARD:
            return posting.receipt(tx, caller, seq)
        return None

    return await store.read(of_post) or await broadcasts.receipt(store, caller, seq)
