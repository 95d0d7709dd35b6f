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
from brigade_mcp.relay.store.file_tables import ChunkRow, FileRow
from brigade_mcp.relay.store.interface import Store, T
from brigade_mcp.wire import transfers
from brigade_mcp.wire.api import Access
from brigade_mcp.wire.errors import InvalidInput, RateLimited, Unavailable
from brigade_mcp.wire.files import (
    FileInfo,
    FileRef,
    FileSpace,
    Upload,
    UploadPart,
    UploadPlan,
    UploadVerdict,
)
from brigade_mcp.wire.model import Empty

# A send may have to wait for the commit of one chunk, so a chunk is small.
CHUNK_BYTES = 128 * 1024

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
        rule = partial(file_uploads.plan, request=request, disk_room=self._store.free_bytes())
        return await self._write(caller, rule)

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
        self, caller: Caller, request: Upload, content: AsyncIterator[bytes], *, size: int
    ) -> FileInfo:
        """Store a file whole, or leave nothing of it."""
        if request.sha256:
            # A retry needs no room, so it passes even if the first try filled the quota.
            plan = UploadPlan(name=request.name, bytes=size, sha256=request.sha256)
            verdict = await self.plan(caller, plan)
            if verdict.stored:
                return verdict.stored
        begin = partial(
            file_uploads.begin,
            name=request.name,
            size=size,
            sha256=request.sha256 or "",
            disk_room=self._store.free_bytes(),
        )
        file = await self._write(caller, begin)
        try:
            sha256 = await self._store_chunks(caller, file.id, _exactly(content, size), start=0)
            finish = partial(file_uploads.finish, file_id=file.id, sha256=sha256)
            return await self._write(caller, finish)
        except Unavailable as error:
            raise Unavailable(f"The file was not stored. {error.message}") from None
        finally:
            await self._discard_unless_stored(file)

    async def upload_part(
        self, caller: Caller, request: UploadPart, content: AsyncIterator[bytes], *, size: int
    ) -> UploadVerdict:
        """Add to an upload, and finish it with its last byte. A failed part can be sent again."""
        needs = transfers.UPLOAD_PART.access
        find = partial(file_uploads.own_upload, file_id=request.upload_id)
        file = await self._read(caller, needs, find)
        if request.start + size > file.size:
            raise InvalidInput(f"That part ends beyond the {file.size} bytes that were declared.")
        await self._store_chunks(caller, file.id, _exactly(content, size), start=request.start)
        if request.start + size < file.size:
            return UploadVerdict(upload_id=file.id)

        # Other nodes may have taken the earlier parts, so the hash is that of what is stored.
        digest = hashlib.sha256()
        rule = partial(file_uploads.chunk_received, file_id=file.id)
        async for chunk in self._chunks(caller, needs, rule, file.size):
            digest.update(chunk)
        finish = partial(file_uploads.finish, file_id=file.id, sha256=digest.hexdigest())
        try:
            return UploadVerdict(stored=await self._write(caller, finish))
        finally:
            await self._discard_unless_stored(file)

    def download(self, caller: Caller, file: FileInfo) -> AsyncGenerator[bytes]:
        """The file's chunks. It raises as soon as the caller may no longer read the file."""
        rule = partial(file_access.chunk, file_id=file.file_id)
        return self._chunks(caller, transfers.DOWNLOAD.access, rule, file.bytes)

    async def _chunks(
        self, caller: Caller, needs: Access, rule: Callable[..., bytes], size: int
    ) -> AsyncGenerator[bytes]:
        start = 0
        while start < size:
            async with self._turns[caller.team_id], resting():
                content = await self._read(caller, needs, partial(rule, start=start))
            start += len(content)
            yield content

    async def _store_chunks(
        self, caller: Caller, file_id: str, content: AsyncIterator[bytes], *, start: int
    ) -> str:
        """Returns the content's hash."""
        digest = hashlib.sha256()
        async for piece in _in_chunks(content, caller.limits.heartbeat):
            chunk = ChunkRow(file_id=file_id, start=start, content=piece)
            async with self._turns[caller.team_id], resting():
                await self._write(caller, partial(file_uploads.add_chunk, chunk=chunk))
            digest.update(piece)
            start += len(piece)
        return digest.hexdigest()

    async def _discard_unless_stored(self, file: FileRow) -> None:
        # If the database is down, the upload's lease runs out and a sweep deletes it.
        with suppress(Unavailable):
            await file_cleanup.discard_upload(self._store, file.team_id, file.id)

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
