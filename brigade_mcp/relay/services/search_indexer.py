"""When indexing is done: in the background while there is time to spare, and before a search."""

import asyncio
import time
from functools import partial

from brigade_mcp.relay.services import search_indexing
from brigade_mcp.relay.store.interface import Store
from brigade_mcp.relay.store.text_index import TextIndex
from brigade_mcp.wire.errors import Unavailable

CHORE_SECONDS = 5

# How long a search waits for the index, before it answers from what is there.
_CATCH_UP_SECONDS = 5.0

# While mail is arriving, the chore takes one step in this time, and so about 1% of the relay's.
_BUSY_REST_SECONDS = 0.5
# On a distant database a step holds its team's lock far longer, so the rest grows with it.
_BUSY_REST_IN_STEPS = 20


async def catch_up(store: Store, index: TextIndex, team_id: str, through: int) -> bool:
    """Index a team's messages up to `through`. False means that some are still missing."""
    step = partial(search_indexing.step, index=index, team_id=team_id, through=through)
    deadline = time.monotonic() + _CATCH_UP_SECONDS
    try:
        while await store.write(step, team_id):
            if time.monotonic() >= deadline:
                return False
    except Unavailable:
        # On a full disk, what has been indexed can still be searched.
        return False
    return True


class Indexer:
    """The chore that indexes new messages, and those of an upgraded or moved database."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._newest_seq = 0
        self._finished_at_seq = 0

    async def run(self) -> None:
        """Index what is there now, taking the teams in turn."""
        index = self._store.text_index
        through = await self._store.read(search_indexing.newest_seq)
        # A message that commits late, below this number, waits for the next one or for a search.
        if index is None or through == self._finished_at_seq:
            return
        team_ids = await self._store.read(partial(search_indexing.teams_behind, through=through))
        failure = None
        while team_ids:
            team_id = team_ids.pop(0)
            step = partial(search_indexing.step, index=index, team_id=team_id, through=through)
            started = time.monotonic()
            try:
                if await self._store.write(step, team_id):
                    team_ids.append(team_id)
            except Unavailable as error:
                # One team that is stuck must not keep the others from being indexed.
                failure = error
            await self._rest(worked=time.monotonic() - started)
        if failure:
            raise failure
        self._finished_at_seq = through

    async def _rest(self, worked: float) -> None:
        newest_seq = await self._store.read(search_indexing.newest_seq)
        is_busy = newest_seq != self._newest_seq
        self._newest_seq = newest_seq
        busy_rest = min(max(_BUSY_REST_SECONDS, worked * _BUSY_REST_IN_STEPS), CHORE_SECONDS)
        await asyncio.sleep(busy_rest if is_busy else worked)
