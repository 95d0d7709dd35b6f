"""Uploading and downloading files, in constant memory and with their hashes checked."""

import hashlib
import os
import tempfile
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import ExitStack, aclosing, closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

from anyio import to_thread

from brigade_mcp.client.relay import RelayClient
from brigade_mcp.client.transport import ProxyTooLarge
from brigade_mcp.local import incoming_files
from brigade_mcp.local.outgoing_files import OutgoingFile, open_file
from brigade_mcp.wire import api, features, transfers
from brigade_mcp.wire.errors import InvalidInput, NotFound, Unavailable
from brigade_mcp.wire.files import (
    FileInfo,
    FileRef,
    Upload,
    UploadPart,
    UploadPlan,
    check_count,
    check_size,
    harmless_name,
)
from brigade_mcp.wire.ids import normal_id
from brigade_mcp.wire.model import Empty

# It is given a file's name, the bytes that have been moved, and the file's size.
Progress = Callable[[str, int, int], None]

# A proxy may take a whole upload at once, and only then pass it on to the relay.
_STORING_SECONDS = 120


@dataclass(frozen=True, kw_only=True)
class SavedFile:
    """A file that has been downloaded, and whose content matches its hash."""

    file_id: str
    name: str
    path: Path
    bytes: int
    sha256: str


def default_body(files: Sequence[FileInfo]) -> str:
    """The text of a message whose sender gave only files."""
    return f"Attached: {', '.join(file.name for file in files)}"


async def upload_all(
    client: RelayClient,
    paths: Sequence[str | os.PathLike[str]],
    *,
    progress: Progress | None = None,
) -> list[FileInfo]:
    """Upload files for a send to name. The same name and content give the same id again."""
    if isinstance(paths, str | os.PathLike):
        raise InvalidInput("Give the files to attach as a list of paths.")
    with ExitStack() as stack:
        files = [stack.enter_context(closing(open_file(path))) for path in paths]
        return await upload_opened(client, files, progress=progress)


async def upload_opened(
    client: RelayClient, files: Sequence[OutgoingFile], *, progress: Progress | None = None
) -> list[FileInfo]:
    """Check all of the files, and only then upload any."""
    if not files:
        return []
    await _require_files(client)
    space = await client.call(transfers.SPACE, Empty())
    check_count(len(files), space.files_per_message)
    for file in files:
        check_size(file.name, file.size, space.file_bytes)
    hashes = [await to_thread.run_sync(file.inspect) for file in files]
    return [
        await _upload(client, file, sha256, progress)
        for file, sha256 in zip(files, hashes, strict=True)
    ]


async def _require_files(client: RelayClient) -> None:
    me = await client.call(api.ME, Empty())
    features.require(features.FILES, me.features)


async def _upload(
    client: RelayClient, file: OutgoingFile, sha256: str, progress: Progress | None
) -> FileInfo:
    plan = UploadPlan(name=file.name, bytes=file.size, sha256=sha256)
    verdict = await client.call(transfers.PLAN, plan)
    if verdict.stored:
        return verdict.stored

    # The relay refuses content with another hash, so what it keeps is what was scanned.
    request = Upload(name=file.name, bytes=file.size, sha256=sha256)
    content = partial(_pieces, file, progress)
    try:
        return await client.call(transfers.UPLOAD, request, content=content, wait=_STORING_SECONDS)
    except ProxyTooLarge:
        return await _upload_in_parts(client, plan, content())


async def _pieces(file: OutgoingFile, progress: Progress | None) -> AsyncIterator[bytes]:
    pieces = file.pieces()
    done = 0
    while True:
        if progress:
            progress(file.name, done, file.size)
        piece = await to_thread.run_sync(next, pieces, b"")
        if not piece:
            return
        yield piece
        done += len(piece)


async def _upload_in_parts(
    client: RelayClient, plan: UploadPlan, pieces: AsyncIterator[bytes]
) -> FileInfo:
    """Send each piece as a request of its own, which is small enough for a proxy."""
    verdict = await client.call(transfers.PLAN, plan.model_copy(update={"in_parts": True}))
    start = 0
    async for piece in pieces:
        if verdict.upload_id is None:
            break
        part = UploadPart(upload_id=verdict.upload_id, start=start, bytes=len(piece))
        verdict = await client.call(
            transfers.UPLOAD_PART, part, content=partial(_only, piece), wait=_STORING_SECONDS
        )
        start += len(piece)
    if verdict.stored is None:
        raise Unavailable(f"The relay did not store {plan.name}. Send it again.")
    return verdict.stored


async def _only(piece: bytes) -> AsyncIterator[bytes]:
    yield piece


async def download(
    client: RelayClient,
    file_id: str,
    path: str | os.PathLike[str] | None = None,
    *,
    overwrite: bool = False,
    progress: Progress | None = None,
    outside: Path | None = None,
) -> SavedFile:
    """Save a file at `path`, which may be a folder, or else in Brigade's private folder.

    That private folder is never inside the folder `outside`.
    """
    file = await _look_up(client, file_id)
    try:
        if path is None:
            folder = incoming_files.private_store(outside)
            target = incoming_files.private_path(folder, file)
        else:
            target = incoming_files.chosen_path(path, file, overwrite=overwrite)
            folder = target.parent
        # This has no name, so not even a killed process leaves half a download behind.
        with tempfile.TemporaryFile(dir=folder) as draft:
            await _fetch(client, file, draft, progress)
            is_private = path is None
            publish = partial(
                incoming_files.publish, overwrite=overwrite or is_private, private=is_private
            )
            await to_thread.run_sync(publish, draft, target)
    except OSError as error:
        raise Unavailable(
            f"The file cannot be saved on this computer ({error.strerror}), so none of it was kept."
        ) from None
    return SavedFile(
        file_id=file.file_id, name=file.name, path=target, bytes=file.bytes, sha256=file.sha256
    )


async def _look_up(client: RelayClient, file_id: str) -> FileInfo:
    try:
        file = await client.call(transfers.INFO, FileRef(file_id=normal_id(file_id)))
    except NotFound:
        # To an old relay it is the route that is unknown.
        await _require_files(client)
        raise
    file.name = harmless_name(file.name)
    return file


async def _fetch(
    client: RelayClient, file: FileInfo, draft: IO[bytes], progress: Progress | None
) -> None:
    digest = hashlib.sha256()
    done = 0
    async with aclosing(client.read(transfers.DOWNLOAD, FileRef(file_id=file.file_id))) as pieces:
        async for piece in pieces:
            done += len(piece)
            if done > file.bytes:
                break
            draft.write(piece)
            digest.update(piece)
            if progress:
                progress(file.name, done, file.bytes)
    if done != file.bytes or digest.hexdigest() != file.sha256:
        raise Unavailable(
            "What was downloaded does not match the file's hash, so it was not saved. "
            "Try again, and tell whoever runs the relay if it lasts."
        )
