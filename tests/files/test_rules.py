"""Limits, rights and clean-up, on both stores."""

import asyncio
import hashlib
import os
from functools import partial

import pytest

from brigade_mcp.relay.services import file_uploads, retention, rules
from brigade_mcp.relay.services.file_transfers import CHUNK_BYTES, FileTransfers
from brigade_mcp.wire import api, features
from brigade_mcp.wire.admin import Removal
from brigade_mcp.wire.errors import (
    Conflict,
    InvalidInput,
    NotFound,
    RateLimited,
    TooLarge,
    Unauthenticated,
    Unauthorized,
    Unavailable,
)
from brigade_mcp.wire.files import FileRef, Upload, UploadPart, UploadPlan
from brigade_mcp.wire.limits import DAY
from tests.files.helpers import NOTHING, FileTeam, pieces
from tests.support.rules import contents


@pytest.fixture
def team(store):
    return FileTeam(store)


def test_a_file_comes_back_whole_and_its_message_describes_it(team):
    session = team.session(team.bob, shows=features.SHOWN)
    sizes = (CHUNK_BYTES + 1, 0, CHUNK_BYTES, 3 * CHUNK_BYTES - 1)
    originals = [os.urandom(size) for size in sizes]
    files = [team.upload(team.alice, content) for content in originals]

    sent = team.send(team.alice, "@bob", file_ids=[file.file_id for file in files])

    inbox = team.call(api.INBOX, team.bob, session_id=session, epoch=1, shows=features.SHOWN)
    assert inbox.messages[0].files == sent.files == files
    for file, content in zip(files, originals, strict=True):
        assert team.download(team.bob, file.file_id) == content
        assert file.sha256 == hashlib.sha256(content).hexdigest()


def test_each_limit_passes_and_one_more_is_refused_by_name(store):
    team = FileTeam(store, file_bytes=10, files_per_message=2, team_file_bytes=21)
    with pytest.raises(TooLarge, match=r"\(file_bytes\)"):
        team.upload(team.alice, bytes(11))
    ids = [team.upload(team.alice, content).file_id for content in (b"a" * 10, b"b" * 10, b"c")]
    with pytest.raises(RateLimited, match="team_file_bytes"):
        team.upload(team.bob, b"d")
    with pytest.raises(TooLarge, match="files_per_message"):
        team.send(team.alice, "@bob", file_ids=ids)
    assert len(team.send(team.alice, "@bob", file_ids=ids[:2]).files) == 2

    other = FileTeam(store, "other", team_file_bytes=21)
    assert other.upload(other.alice, bytes(21)).bytes == 21


def test_uploads_that_overlap_cannot_pass_the_quota_together(store):
    team = FileTeam(store, team_file_bytes=30)

    async def upload_at_once():
        uploads = [
            FileTransfers(store).upload(team.alice, Upload(name=f"{n}"), pieces(bytes(10)), size=10)
            for n in range(8)
        ]
        return await asyncio.gather(*uploads, return_exceptions=True)

    results = asyncio.run(upload_at_once())
    assert sum(isinstance(result, RateLimited) for result in results) == 5
    assert team.rows()["files"] == 3


def test_empty_uploads_that_are_never_sent_are_limited_too(store):
    team = FileTeam(store, files_per_message=1)
    for number in range(20):
        team.upload(team.alice, b"", name=f"{number}")
    with pytest.raises(RateLimited, match="no message names"):
        team.upload(team.alice, b"")


def test_an_upload_may_not_take_the_last_room_on_the_disk(team):
    begin = partial(file_uploads.begin, name="x", size=1000, sha256="")
    needed = 2000 + 16 * 2**20
    with pytest.raises(Unavailable, match="disk is too full"):
        team.write(partial(begin, disk_room=needed - 1), team.alice)
    assert team.write(partial(begin, disk_room=needed), team.alice).size == 1000


def test_a_retry_doubles_nothing_even_when_the_first_try_filled_the_quota(store):
    team = FileTeam(store, team_file_bytes=7)

    def try_to_send():
        file = team.upload(team.alice, b"content", sha256=hashlib.sha256(b"content").hexdigest())
        return team.send(team.alice, "@bob", idempotency_key="k", body="x", file_ids=[file.file_id])

    first = try_to_send()
    second = try_to_send()
    assert (second.message_id, second.files) == (first.message_id, first.files)
    assert team.rows() == {"files": 1, "file_chunks": 1, "attachments": 1}


def test_the_same_upload_without_a_hash_is_kept_once(team):
    assert team.upload(team.alice) == team.upload(team.alice)
    assert team.rows()["file_chunks"] == 1


def test_content_of_the_wrong_hash_or_size_leaves_nothing(team):
    with pytest.raises(InvalidInput, match="sha256"):
        team.upload(team.alice, bytes(5 * CHUNK_BYTES), sha256="0" * 64)
    for declared in (CHUNK_BYTES, 3 * CHUNK_BYTES):
        content = pieces(bytes(CHUNK_BYTES), bytes(CHUNK_BYTES))
        files = FileTransfers(team.store)
        with pytest.raises(InvalidInput, match="declared"):
            asyncio.run(files.upload(team.alice, Upload(name="x"), content, size=declared))
    assert team.rows() == NOTHING


def test_parts_may_be_repeated_but_not_skipped_nor_sent_by_another(team):
    def part(caller, start, content):
        request = UploadPart(upload_id=upload_id, start=start)
        files = FileTransfers(team.store)
        return asyncio.run(files.upload_part(caller, request, pieces(content), size=len(content)))

    sha256 = hashlib.sha256(b"abcdef").hexdigest()
    plan = UploadPlan(name="x", bytes=6, sha256=sha256, in_parts=True)
    upload_id = asyncio.run(FileTransfers(team.store).plan(team.alice, plan)).upload_id
    assert part(team.alice, 0, b"ab").stored is None
    with pytest.raises(Conflict, match="2 bytes so far"):
        part(team.alice, 4, b"ef")
    with pytest.raises(Conflict, match="2 bytes so far"):
        part(team.alice, 6, b"")
    with pytest.raises(InvalidInput, match="beyond"):
        part(team.alice, 2, b"cdefg")
    with pytest.raises(NotFound):
        part(team.bob, 2, b"cd")
    with pytest.raises(NotFound):
        team.send(team.alice, "@bob", file_ids=[upload_id])
    part(team.alice, 0, b"abcd")
    stored = part(team.alice, 4, b"ef").stored
    assert part(team.alice, 4, b"XX").stored == stored
    assert team.download(team.alice, stored.file_id) == b"abcdef"


def test_only_the_uploader_attaches_a_file_and_only_readers_fetch_it(team):
    unsent = team.upload(team.alice, b"unsent").file_id
    shared = team.share("@bob")
    outsider = FileTeam(team.store, "other").alice

    assert team.download(team.bob, shared) == b"content"
    for caller, file_id in ((team.carol, shared), (outsider, shared), (team.bob, unsent)):
        with pytest.raises(NotFound):
            team.download(caller, file_id)
    with pytest.raises(NotFound, match="You have uploaded no file"):
        team.send(team.bob, "@carol", file_ids=[shared])


def test_a_send_only_bot_attaches_but_does_not_fetch(team):
    bot = team.add_bot("ci", send_only=True)
    file_id = team.upload(bot).file_id
    team.send(bot, "@bob", file_ids=[file_id])
    assert team.download(team.bob, file_id) == b"content"
    with pytest.raises(Unauthorized):
        team.download(bot, file_id)


def test_a_held_messages_file_is_held_until_its_release(team):
    team.call(api.INBOUND, team.bob, policy="hold")
    file_id = team.share("@bob")
    with pytest.raises(Unauthorized, match="held") as refusal:
        team.download(team.bob, file_id)
    assert "notes" not in refusal.value.message
    team.call(api.RELEASE, team.bob)
    assert team.download(team.bob, file_id) == b"content"


def test_refused_muted_and_discarded_messages_files_stay_refused(team):
    team.call(api.INBOUND, team.bob, policy="refuse")
    refused = team.share("@bob", b"refused")
    team.call(api.INBOUND, team.bob, policy="hold")
    discarded = team.share("@bob", b"discarded")
    team.call(api.RELEASE, team.bob, discard=True)
    team.call(api.INBOUND, team.bob, policy="accept")
    muted = team.share("@bob", b"muted")
    team.call(api.MUTE, team.bob, member="alice")
    team.call(api.MUTE, team.bob, member="alice", muted=False)
    for file_id in (refused, discarded, muted):
        with pytest.raises(Unauthorized, match="refused"):
            team.download(team.bob, file_id)


def test_a_held_messages_file_does_not_get_in_by_expiring(team):
    team.call(api.INBOUND, team.bob, policy="hold")
    file_id = team.share("@bob")
    team.write(retention.expire, team.limits, team.id, later=31 * DAY)
    with pytest.raises(Unauthorized):
        team.download(team.bob, file_id)


def test_any_member_fetches_a_posts_file_unless_their_controls_keep_it_out(team):
    file_id = team.share("#general")
    assert team.sent.files[0].file_id == file_id
    dave = team.add("dave")
    assert team.download(dave, file_id) == b"content"
    team.call(api.MUTE, dave, member="alice")
    with pytest.raises(Unauthorized):
        team.download(dave, file_id)


def test_an_upload_that_no_message_names_is_deleted_after_an_hour(team):
    kept = team.share("@bob")
    team.upload(team.alice, bytes(9 * CHUNK_BYTES))
    team.sweep(later=file_uploads.UNSENT_SECONDS - 600)
    assert team.rows()["files"] == 2
    team.sweep(later=601)
    assert team.rows() == {"files": 1, "file_chunks": 1, "attachments": 1}
    assert team.download(team.bob, kept) == b"content"


def test_retention_deletes_a_file_with_the_last_message_that_names_it(team):
    file_id = team.share("@bob")
    team.send(team.alice, "@carol", file_ids=[file_id])
    first, second = team.write(lambda tx: tx.numbers("SELECT seq FROM messages ORDER BY seq"))
    team.write(retention.expire, team.limits, team.id, later=31 * DAY)

    team.write(retention.forget_messages, team.limits, [first], later=62 * DAY)
    team.sweep()
    assert team.download(team.alice, file_id) == b"content"

    team.write(retention.forget_messages, team.limits, [second], later=62 * DAY)
    team.sweep()
    assert team.rows() == NOTHING


def test_a_removed_members_unsent_uploads_go_and_their_sent_files_stay(team):
    sent = team.upload(team.bob, b"sent").file_id
    team.send(team.bob, "@carol", file_ids=[sent])
    team.upload(team.bob, b"unsent")
    team.call(api.REMOVE, team.alice, member="bob")
    team.sweep()
    assert team.rows()["files"] == 1
    assert team.download(team.carol, sent) == b"sent"


def test_a_removal_stops_an_upload_and_a_download_that_are_under_way(team):
    file_id = team.share("@carol", bytes(2 * CHUNK_BYTES))
    before = team.rows()

    async def remove(name):
        await rules.run(team.store, api.REMOVE, team.alice, Removal(member=name))

    async def interrupted_content():
        yield bytes(CHUNK_BYTES)
        await remove("bob")
        yield bytes(CHUNK_BYTES)

    async def transfer():
        files = FileTransfers(team.store)
        content = interrupted_content()
        with pytest.raises(Unauthenticated):
            await files.upload(team.bob, Upload(name="x"), content, size=2 * CHUNK_BYTES)
        chunks = files.download(team.carol, await files.info(team.carol, FileRef(file_id=file_id)))
        await anext(chunks)
        await remove("carol")
        with pytest.raises(Unauthenticated):
            await anext(chunks)

    asyncio.run(transfer())
    assert team.rows() == before


def test_a_removed_member_can_neither_begin_nor_go_on_with_an_upload(team):
    files = FileTransfers(team.store)
    plan = UploadPlan(name="x", bytes=1, sha256="0" * 64, in_parts=True)
    part = UploadPart(upload_id=asyncio.run(files.plan(team.bob, plan)).upload_id, start=0)
    team.call(api.REMOVE, team.alice, member="bob")
    before = asyncio.run(team.store.read(contents))
    attempts = (
        files.plan(team.bob, plan),
        files.upload(team.bob, Upload(name="x"), pieces(b"x"), size=1),
        files.upload_part(team.bob, part, pieces(b"x"), size=1),
    )
    for attempt in attempts:
        with pytest.raises(Unauthenticated):
            asyncio.run(attempt)
    assert asyncio.run(team.store.read(contents)) == before
