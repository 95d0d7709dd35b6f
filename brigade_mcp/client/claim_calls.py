"""The public client's calls on claims and overlapping edits. `Team` inherits them."""

from collections.abc import Sequence
from pathlib import Path

from anyio import to_thread

from brigade_mcp.client import pages
from brigade_mcp.client.claims import Checkout, Pattern
from brigade_mcp.client.session_calls import SessionCalls
from brigade_mcp.client.team_calls import FilePath
from brigade_mcp.wire import api, features
from brigade_mcp.wire.edits import Claimed, Claims, NewClaims, Overlaps, OverlapsQuery, Unclaim
from brigade_mcp.wire.errors import InvalidInput


class ClaimCalls(SessionCalls):
    """Reserving paths.

    `folder` picks the repository, and is where a relative path starts. Its default is the `folder`
    of `Team.connect`. `everywhere` means all of the team's repositories instead.
    """

    async def claim(
        self,
        paths: Sequence[Pattern],
        *,
        reason: str | None = None,
        minutes: int | None = None,
        folder: FilePath | None = None,
    ) -> Claimed:
        """Reserve files, folders or globs, so that a teammate's session asks before it edits one.

        A claim locks nothing, and is made even where it has `conflicts`. Claiming a path again
        renews it. With no `minutes` it lasts as long as the relay allows.
        """
        start = self._start(folder)

        def prepare() -> NewClaims:
            checkout = Checkout.require(start)
            return checkout.claim(paths, start=start, reason=reason, minutes=minutes)

        request = await to_thread.run_sync(prepare)
        await self._require(features.EDITS)
        request.from_session_id = await self._acting_session_id()
        return await self._from_session(lambda: self._client.call(api.CLAIM, request))

    async def release_claims(
        self,
        paths: Sequence[Pattern] | None = None,
        *,
        folder: FilePath | None = None,
        everywhere: bool = False,
    ) -> int:
        """End the member's claims on these paths or, with None, all. Returns how many ended."""
        if everywhere and paths is not None:
            raise InvalidInput("A path belongs to one repository, so give paths or all, not both.")
        start = self._start(folder)

        def prepare() -> Unclaim:
            return Checkout.require(start).release(paths, start=start)

        request = Unclaim() if everywhere else await to_thread.run_sync(prepare)
        await self._require(features.EDITS)
        if request.paths == []:
            return 0
        return (await self._client.call(api.UNCLAIM, request)).count

    async def claims(self, *, folder: FilePath | None = None, everywhere: bool = False) -> Claims:
        """The claims in force, oldest first. Outside a repository, those of all repositories."""
        repo_key = None if everywhere else await self._repo_key(folder)
        await self._require(features.EDITS)
        return await pages.read_claims(self._client, repo_key)

    async def overlaps(
        self, *, folder: FilePath | None = None, everywhere: bool = False
    ) -> Overlaps:
        """The unmerged paths that several sessions have changed. The scope is as in `claims`."""
        repo_key = None if everywhere else await self._repo_key(folder)
        await self._require(features.EDITS)
        return await self._client.call(api.OVERLAPS, OverlapsQuery(repo_key=repo_key))

    async def _repo_key(self, folder: FilePath | None) -> str | None:
        checkout = await to_thread.run_sync(Checkout.find, self._start(folder))
        return checkout.key if checkout else None

    def _start(self, folder: FilePath | None) -> Path:
        return Path(folder or self._folder).absolute()
