"""Moving a file into the database and out of it, one chunk in memory at a time.

Each chunk is a transaction of its own, which checks the caller again.
"""

import asyncio
import hashlib
import time
from collections import Counter, defaultdict
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial

from brigade_mcp.relay.services import access, file_access, file_cleanup, file_uploads
from brigade_mcp.relay.services.context import Caller
from brigade_mcp.relay.services.file_pacing import resting
from brigade_mcp.relay.store.base import Tx
from brigade_mcp.relay.store.batch import Batch
from brigade_mcp.relay.store.file_tables import ChunkRow
from brigade_mcp.relay.store.interface import Store, T
from brigade_mcp.wire import transfers
from brigade_mcp.wire.api import Access
from brigade_mcp.wire.errors import InvalidInput, RateLimited, Unavailable
from brigade_mcp.wire.files import FileInfo, FileRef, FileSpace, UploadPlan, UploadVerdict
from brigade_mcp.wire.ids import new_id
from brigade_mcp.wire.model import Empty

# A send may have to wait for the commit of one chunk, so a chunk is small.
CHUNK_BYTES = 64 * 1024

# Each transfer holds a few chunks in memory. This bounds that on one node.
TRANSFERS_PER_MEMBER = 32


class FileTransfers:
    """The uploads and downloads of one node."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._under_way: Counter[str] = Counter()
        # A team's transfers take turns, so that many of them slow its mail no more than one.
        self._turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def space(self, caller: Caller, request: Empty) -> FileSpace:
        rule = partial(file_uploads.space, _=request)
        return await self._read(caller, transfers.SPACE.access, rule)

    async def plan(self, caller: Caller, request: UploadPlan) -> UploadVerdict:
        return await self._write(caller, partial(file_uploads.plan, request=request))

    async def info(self, caller: Caller, request: FileRef) -> FileInfo:
        rule = partial(file_access.info, request=request)
        return await self._read(caller, transfers.INFO.access, rule)

    @contextmanager
    def slot(self, caller: Caller) -> Iterator[None]:
        """Count the block as one of the caller's transfers, or refuse it."""
        member_id = caller.member_id
        if self._under_way[member_id] >= TRANSFERS_PER_MEMBER:
            raise RateLimited(
                f"You have {TRANSFERS_PER_MEMBER} transfers under way, which is the limit. "
                "Try again when one has ended.",
                retry_after=1,
            )
        self._under_way[member_id] += 1
        try:
            yield
        finally:
            self._under_way[member_id] -= 1
            if not self._under_way[member_id]:
                del self._under_way[member_id]

    async def upload(
        self,
        caller: Caller,
        content: AsyncIterator[bytes],
        *,
        name: str,
        size: int,
        sha256: str | None,
    ) -> FileInfo:
        """Store a file whole, or leave nothing of it."""
        file_id = new_id("file")
        await self._write(
            caller, partial(file_uploads.begin, file_id=file_id, name=name, size=size)
        )
        try:
            actual = await self._store_chunks(caller, file_id, _exactly(content, size))
            if sha256 not in (None, actual):
                raise InvalidInput(
                    "The content does not have the sha256 that was given, so it was not kept. "
                    "Send it again."
                )
            finish = partial(file_uploads.finish, file_id=file_id, sha256=actual)
            return await self._write(caller, finish)
        except Unavailable as error:
            raise Unavailable(f"The file was not stored. {error.message}") from None
        finally:
            # If the database is down, the upload's lease runs out and a sweep deletes it.
            with suppress(Unavailable):
                await file_cleanup.discard_upload(self._store, caller.team_id, file_id)

    async def download(self, caller: Caller, file: FileInfo) -> AsyncGenerator[bytes]:
        """The file's chunks. It raises as soon as the caller may no longer read the file."""
        start = 0
        while start < file.bytes:
            rule = partial(file_access.chunk, file_id=file.file_id, start=start)
            async with self._turns[caller.team_id], resting():
                content = await self._read(caller, transfers.DOWNLOAD.access, rule)
            start += len(content)
            yield content

    async def _store_chunks(
        self, caller: Caller, file_id: str, content: AsyncIterator[bytes]
    ) -> str:
        """Returns the content's hash."""
        digest = hashlib.sha256()
        start = 0
        async for piece in _in_chunks(content, caller.limits.heartbeat):
            chunk = ChunkRow(file_id=file_id, start=start, content=piece)
            async with self._turns[caller.team_id], resting():
                await self._write(caller, partial(file_uploads.add_chunk, chunk=chunk))
            digest.update(piece)
            start += len(piece)
        return digest.hexdigest()

    async def _read(self, caller: Caller, needs: Access, rule: Callable[[Tx, Caller], T]) -> T:
        return await self._store.read(lambda tx: rule(tx, access.recheck(tx, caller, needs)))

    async def _write(self, caller: Caller, rule: Callable[[Batch, Caller], T]) -> T:
        def write(tx: Batch) -> T:
            return rule(tx, access.recheck(tx, caller, transfers.UPLOAD.access))

        return await self._store.write(write, caller.team_id)


async def _exactly(content: AsyncIterator[bytes], size: int) -> AsyncIterator[bytes]:
    """The same content, refused as soon as it shows to be of another size than was declared."""
    received = 0
    async for piece in content:
        received += len(piece)
        if received > size:
            break
        yield piece
    if received != size:
        raise InvalidInput(f"The content does not have the {size} bytes that were declared.")


async def _in_chunks(content: AsyncIterator[bytes], seconds: float) -> AsyncIterator[bytes]:
    """Full chunks. A slow link gives a short one now and then, which renews the upload's lease."""
    waiting = bytearray()
    due = time.monotonic() + seconds
    async for piece in content:
        waiting += piece
        while len(waiting) >= CHUNK_BYTES or (waiting and time.monotonic() >= due):
            yield bytes(waiting[:CHUNK_BYTES])
            del waiting[:CHUNK_BYTES]
            due = time.monotonic() + seconds
    if waiting:
        yield bytes(waiting)
