"""The seam between the relay and a database."""

from collections.abc import Callable, Collection
from typing import Protocol, TypeVar

from brigade_mcp.relay.store.base import Tx
from brigade_mcp.relay.store.batch import Batch
from brigade_mcp.relay.store.group_commit import Prefetch
from brigade_mcp.relay.store.text_index import TextIndex

T = TypeVar("T")

# Is given the topics that have news. None means that any of them may have.
Wake = Callable[[Collection[str] | None], None]

# Stands in for a team's id in a write that belongs to no team, such as one that creates a team.
NO_TEAM = ""


class Store(Protocol):
    """A database, opened and migrated by its constructor.

    Any failure of the database itself is raised as `Unavailable`.
    """

    on_wake: Wake
    # None where the database cannot keep one.
    text_index: TextIndex | None

    async def read(self, job: Callable[[Tx], T]) -> T:
        """Run a job on one snapshot. It waits for no write."""

    async def write(
        self, job: Callable[[Batch], T], team_id: str = NO_TEAM, prefetch: Prefetch | None = None
    ) -> T:
        """Run a job that changes only this team's rows, and return once they are on disk.

        `prefetch` runs before any job of the batch, to say what this one is going to read.
        """

    async def prepare_for_many_writes(self) -> None:
        """Do beforehand any upkeep that they would set off, and that all teams would wait for."""

    async def listen(self) -> None:
        """Pass other nodes' wake-ups to `on_wake`, until cancelled."""

    def free_bytes(self) -> int | None:
        """The room that is left on the database's disk, where that can be known."""

    def close(self) -> None:
        """Wait for the commit that is under way, and let go of the database."""
