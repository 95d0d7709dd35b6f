"""Files through a running relay: raw HTTP, proxies, crashes and copies of the database."""

import os
import re
import resource
import subprocess
from contextlib import ExitStack, closing

import pytest

from brigade_mcp.client import files
from brigade_mcp.relay.services.file_transfers import TRANSFERS_PER_MEMBER
from brigade_mcp.wire.errors import Unavailable
from tests.files.helpers import NOTHING, rows_in, share, start_upload, upload
from tests.http.clients import client_at
from tests.support.processes import ROOT, clean_env, wait_for
from tests.support.proxies import FaultyProxy, Nginx
from tests.support.team import Api, Refused, Relay

MIB = 2**20


def used_bytes(api):
    return api("GET", "/v1/files")["used_bytes"]


def test_a_download_is_an_attachment_that_no_browser_will_show(member):
    alice = member()
    bob = member()
    file_id = share(alice.api, f"@{bob.name}", b"<script></script>", name='../é"\r\n.html')

    response = bob.api.raw("GET", f"/v1/files/{file_id}")

    assert response.content == b"<script></script>"
    assert response.headers["content-type"] == "application/octet-stream"
    assert response.headers["x-content-type-options"] == "nosniff"
    assert response.headers["content-disposition"] == (
        "attachment; filename=\"____.html\"; filename*=UTF-8''%C3%A9___.html"
    )


def test_a_body_of_unknown_length_needs_its_size_in_the_query(member):
    api = member().api
    with pytest.raises(Refused, match="Content-Length"):
        upload(api, iter([b"ab", b"c"]))
    assert upload(api, iter([b"ab", b"c"]), bytes=3)["bytes"] == 3


def test_the_manuals_curl_commands_work(member, file_team):
    bot = member()
    (bot.folder / "build.log").write_bytes(os.urandom(2 * MIB))
    manual = (ROOT / "docs" / "files.md").read_text()
    script = re.search(r"## With curl.*?```sh\n(.*?)```", manual, re.DOTALL)[1]

    subprocess.run(["sh", "-ec", script], env=bot.env, cwd=bot.folder, check=True)

    assert (bot.folder / "copy.log").read_bytes() == (bot.folder / "build.log").read_bytes()
    (record,) = bot.api("GET", "/v1/messages")["messages"]
    assert record["files"][0]["name"] == "build.log"


def test_a_cut_upload_leaves_nothing_and_mail_flows_while_it_stalls(start_team, database):
    team = start_team(database=database, request_seconds=600)
    bob = team.alice.api.add("bob").session()
    with start_upload(team.alice.api, size=2 * MIB, sent=MIB):
        wait_for(lambda: rows_in(database)["file_chunks"] > 4)
        assert used_bytes(team.alice.api) == 2 * MIB
        assert bob.send("@alice")["status"] == "accepted"
    wait_for(lambda: rows_in(database) == NOTHING)


@pytest.mark.anyio
async def test_a_file_passes_an_nginx_with_default_settings(member, file_team, tmp_path, closing):
    nginx = closing(Nginx(tmp_path, [file_team.relay.flags["port"]]))
    source = tmp_path / "build.log"
    source.write_bytes(os.urandom(MIB + 1))
    async with client_at(nginx.url, member().api.token) as client:
        (file,) = await files.upload_all(client, [source])
        saved = await files.download(client, file.file_id)
    assert saved.path.read_bytes() == source.read_bytes()


@pytest.mark.anyio
async def test_a_lost_reply_stores_one_file_and_a_cut_download_saves_none(
    member, file_team, tmp_path, closing
):
    api = member().api
    proxy = closing(FaultyProxy(file_team.relay.flags["port"]))
    source = tmp_path / "build.log"
    source.write_bytes(os.urandom(MIB))
    target = tmp_path / "saved"
    target.mkdir()
    before = used_bytes(api)

    def cut(name, done, total):
        for link in list(proxy.links):
            link.cut()

    async with client_at(proxy.url, api.token) as client:
        proxy.swallow(b"POST /v1/files", times=1)
        (file,) = await files.upload_all(client, [source])
        assert used_bytes(api) == before + MIB
        proxy.bytes_per_second = 20_000
        with pytest.raises(Unavailable):
            await files.download(client, file.file_id, target, progress=cut)
    assert not list(target.iterdir())


@pytest.mark.slow
def test_a_disk_that_fills_during_an_upload_says_so_and_the_upload_leaves_nothing(start_team):
    team = start_team(lease_seconds=3, request_seconds=5)
    database = team.alice.home / "relay.db"

    def limit_file_size(size):
        limits = (size, resource.RLIM_INFINITY)
        resource.prlimit(team.relay.process.pid, resource.RLIMIT_FSIZE, limits)

    limit_file_size(2 * MIB)
    with pytest.raises(Refused, match=r"The file was not stored\. .*disk"):
        upload(team.alice.api, bytes(3 * MIB))
    limit_file_size(resource.RLIM_INFINITY)
    wait_for(lambda: rows_in(database) == NOTHING, 60, every=0.2)


@pytest.mark.slow
def test_a_killed_nodes_upload_is_deleted(start_team, database):
    team = start_team(database=database, lease_seconds=3, request_seconds=5)
    with start_upload(team.alice.api, size=2 * MIB, sent=MIB):
        wait_for(lambda: rows_in(database)["file_chunks"] > 0)
        team.relay.kill()
    assert rows_in(database)["files"] == 1
    team.relay.start()
    wait_for(lambda: rows_in(database) == NOTHING, 60, every=0.2)


@pytest.mark.slow
def test_large_uploads_do_not_count_as_half_sent_requests_but_their_number_is_limited(start_team):
    api = start_team(request_seconds=600).alice.api
    with ExitStack() as stack:
        large = [stack.enter_context(start_upload(api, 25 * MIB, 24 * MIB)) for _ in range(3)]
        for _ in range(TRANSFERS_PER_MEMBER - len(large)):
            stack.enter_context(start_upload(api, size=1, sent=0))
        wait_for(lambda: used_bytes(api) == 75 * MIB + TRANSFERS_PER_MEMBER - len(large))
        with pytest.raises(Refused, match="transfers under way"):
            upload(api, b"one more")
        for connection in large:
            connection.sendall(bytes(MIB))
            assert connection.recv(12) == b"HTTP/1.1 200"


@pytest.mark.slow
def test_a_large_file_passes_the_manuals_nginx_and_two_nodes(start_team, postgres, tmp_path):
    database = postgres.new_database()
    team = start_team(database=database)
    manual = (ROOT / "docs" / "deployment.md").read_text()
    location = re.search(r"location /brigade/ \{.*?\}", manual, re.DOTALL)[0]
    url = "https://example.invalid/brigade"
    source = tmp_path / "build.log"
    source.write_bytes(os.urandom(3 * MIB))
    with ExitStack() as stack:
        ports = []
        for name in ("one", "two"):
            node = Relay(clean_env(tmp_path / name), database=database, public_url=url)
            ports.append(stack.enter_context(closing(node.start())).flags["port"])
        documented = stack.enter_context(closing(Nginx(tmp_path / "one", ports, location)))
        plain = stack.enter_context(closing(Nginx(tmp_path / "two", ports)))
        bob = team.member("bob", f"{documented.url}/brigade")
        carol = team.member("carol", plain.url)

        in_one_request = share(bob.api, "@carol", source.read_bytes())
        in_parts = carol.json("send", "@bob", "The log.", "--attach", source)["files"][0]["file_id"]

        carol.ok("file", "get", in_one_request, "-o", tmp_path / "carols")
        bob.ok("file", "get", in_parts, "-o", tmp_path / "bobs")
    for name in ("carols", "bobs"):
        assert (tmp_path / name).read_bytes() == source.read_bytes()


@pytest.mark.slow
def test_a_file_survives_backup_restore_and_the_move_to_postgres(start_team, postgres, tmp_path):
    team = start_team()
    token = team.alice.api.add("bob").token
    content = os.urandom(3 * MIB)
    file_id = share(team.alice.api, "@bob", content)
    team.alice.ok("backup", tmp_path / "backup.db")
    restored = tmp_path / "restored.db"
    team.alice.ok("restore", tmp_path / "backup.db", "--database", restored)
    moved = postgres.new_database()
    team.alice.ok("team", "move", moved, "--database", restored)

    for database in (restored, moved):
        with closing(Relay(clean_env(tmp_path / "node"), database=database).start()) as relay:
            assert Api(relay.url, token).raw("GET", f"/v1/files/{file_id}").content == content
