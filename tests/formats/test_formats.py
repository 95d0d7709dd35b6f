"""What each released version stored must open whole. A sample is written once, and never changed.

In v1, alice has a session with a status. bob sent it one message that it was handed but never
acknowledged, one that was posted blind, and one that alice holds. Her token is a throwaway that no
relay knows.

v2 is a database alone. bob made the bot ci. He has a blocked session in the repository shop and a
one-shot session. alice sent one message for him in person, and one question to repo:shop.

v6 is a database alone. bob has an alias. alice sent him a file, wrote to a group, and pinned a
notice in #general. carol posted in #release. All but the pin is in the full-text index.

v8 is a database alone, with four tasks of alice's. One is done, and has a file and a late result.
bob holds the second, and is assigned the third, which waits for it. The fourth is offered to carol.
alice and bob have changed the same path, and bob has a claim.

v10 is a database alone. alice has a browser that her device signed in, and a link that is unused.
pat has only a browser, and has read one of two posts in #release. alice has seen pat's message,
which still waits for her next session. The cookie and the link are throwaways that no relay knows.

v11 has a token for each gateway, a question to bob from a Slack user, and carol's away notices off.
tests/gateways reads the two gateways' own state files, which are beside it.

v12 was stopped in the middle of a message to @all, which two of five sessions have.
"""

import asyncio
import contextlib
import shutil
import sqlite3
from pathlib import Path

import pytest
from starlette.requests import HTTPConnection

from brigade_mcp.relay.services import (
    access,
    browsers,
    claims,
    conversations_unread,
    edit_views,
    file_access,
    history,
    leases,
    members,
    overview,
    pins,
    receipts,
    repositories,
    search,
    sending,
    spreading,
    task_views,
    tasks,
    tokens,
)
from brigade_mcp.relay.services.context import Caller
from brigade_mcp.relay.store import copying, migrations
from brigade_mcp.relay.store import postgres as postgres_store
from brigade_mcp.relay.store.opening import open_store
from brigade_mcp.relay.store.sqlite import SqliteStore
from brigade_mcp.relay.store.tables import DELIVERIES, INVITES, MEMBERS, SESSIONS, TOKENS
from brigade_mcp.relay.web import cookies
from brigade_mcp.wire.admin import Removal
from brigade_mcp.wire.edits import ClaimsQuery, OverlapsQuery
from brigade_mcp.wire.ids import message_id, terminal_id
from brigade_mcp.wire.limits import Limits
from brigade_mcp.wire.messages import HistoryQuery, Send
from brigade_mcp.wire.model import Empty
from brigade_mcp.wire.search import SearchQuery
from brigade_mcp.wire.tasks import TaskRef, TasksQuery, TaskStep
from tests.support.team import Person, Relay

SAMPLES = Path(__file__).parent
V1_ALICES = "ses_bb7c103ce5501bc3"
V1_BOBS = "ses_30cba5c2375c34ca"
V10_PATS = b"brigade_59b8ba04=brg_64528a7f398e4dee33e1dc69b6e5699ff00f9d0ebf1b9ff81cddd7270a72cb69"
V10_LINK = "brg_1cee6814afc8f3b422e30edea820de050581fe96a91d340501a0874f45857beb"

both_stores = pytest.mark.parametrize("kind", ["sqlite", "postgres"])


def load(path, version=1, changes=""):
    with contextlib.closing(sqlite3.connect(path)) as database:
        database.executescript((SAMPLES / f"v{version}" / "relay.sql").read_text("utf-8") + changes)


@pytest.fixture
def upgraded(request, kind, tmp_path):
    """Puts a sample on a store as its own version would have, then opens it with this version."""

    def upgraded(version, changes=""):
        path = tmp_path / "relay.db"
        load(path, version, changes)
        if kind == "sqlite":
            return stack.enter_context(contextlib.closing(SqliteStore(path)))
        url = request.getfixturevalue("postgres").new_schema()
        with pytest.MonkeyPatch.context() as patch:
            for module in (migrations, postgres_store):
                patch.setattr(module, "MIGRATIONS", migrations.MIGRATIONS[:version])
            with contextlib.closing(open_store(url)) as old:
                asyncio.run(copying.move(path, old))
        return stack.enter_context(contextlib.closing(open_store(url)))

    with contextlib.ExitStack() as stack:
        yield upgraded


def run(store, job):
    """Run a job with the clock at the moment of the sample's last message."""

    def back_then(tx):
        tx.now = tx.value("SELECT max(created_at) FROM messages")
        return job(tx)

    return asyncio.run(store.write(back_then))


def caller(tx, name):
    member = MEMBERS.only(tx, "WHERE name = ?", name)
    return Caller(
        team_id=member.team_id,
        member_id=member.id,
        member=name,
        role=member.role,
        token_id=TOKENS.only(tx, "WHERE member_id = ?", member.id).id,
        send_only=False,
        last_used_at=None,
        version=None,
        limits=Limits(),
    )


@both_stores
def test_version_1_of_database_settings_token_and_session_state_opens_whole(
    kind, request, tmp_path, closing
):
    alice = Person(tmp_path / "alice", closing(contextlib.ExitStack()))
    shutil.copytree(SAMPLES / "v1" / "home", alice.home, copy_function=shutil.copy)
    database = alice.home / "relay.db"
    load(database)
    if kind == "postgres":
        before = database.read_bytes()
        url = request.getfixturevalue("postgres").new_database()
        alice.ok("team", "move", url)
        assert database.read_bytes() == before
        database = url
    closing(Relay(alice.env, database=database, retention_seconds=2**31 - 1).start())

    server = alice.mcp("a conversation")
    me = server.call("TeamListSessions")["self"]
    assert (me["session_id"], me["status"]) == (V1_ALICES, "kept status")
    (unread,) = server.call("TeamReadInbox")["messages"]
    assert unread["body"] == "unread \x00 🙂"
    assert unread["summary"] == "its summary"
    assert unread["from_member"] == "bob"
    assert [mail["body"] for mail in alice.json("inbox", "--held")["messages"]] == ["held"]
    assert alice.json("project", "--dir", "/")["team"] == "team"
    assert '"/srv": null' in (alice.home / "settings.json").read_text()


@both_stores
def test_a_send_that_version_1_accepted_is_a_retry_after_the_upgrade(upgraded):
    # The sample does not keep its keys. This is what Brigade 0.1.0 stores for the send below.
    known_id = message_id(V1_BOBS, "key")
    store = upgraded(
        1, f"UPDATE messages SET id = '{known_id}', fingerprint = 7192078564138357 WHERE seq = 3;"
    )

    def send(tx, key):
        request = Send(idempotency_key=key, from_session_id=V1_BOBS, to=V1_ALICES, body="held")
        sending.Draft(caller(tx, "bob"), request).send(tx)
        return tx.numbers("SELECT seq FROM messages ORDER BY seq")

    assert run(store, lambda tx: send(tx, "key")) == [1, 2, 3]
    assert run(store, lambda tx: send(tx, "another key")) == [1, 2, 3, 4]


@both_stores
def test_migration_2_finds_who_was_shown_each_bot_token(upgraded):
    store = upgraded(
        1,
        """
        INSERT INTO members (id, team_id, name, name_key, role, created_at)
            SELECT 'mem_ci', id, 'ci', 'ci', 'bot', 2e9 FROM teams;
        INSERT INTO tokens (id, hash, member_id, name, send_only, created_at) VALUES
            ('tok_1', '1', 'mem_ci', 'ci', 0, 2e9),
            ('tok_2', '2', 'mem_ci', 'ci', 0, 2e9),
            ('tok_3', '3', 'mem_ci', 'ci', 0, 2e9);
        INSERT INTO audit SELECT 6, id, 2e9, 'bob', 'token.create', 'tok_1 of ci' FROM teams;
        INSERT INTO audit SELECT 7, id, 2e9, 'alice', 'token.rotate', 'tok_1 to tok_2' FROM teams;
        INSERT INTO audit SELECT 8, id, 2e9, 'bob', 'token.rotate', 'tok_2 to tok_3' FROM teams;
        """,
    )
    removed = run(store, lambda tx: members.remove(tx, caller(tx, "alice"), Removal(member="bob")))
    assert {token.token_id for token in removed.revoked_tokens} == {"tok_1", "tok_3"}


@both_stores
def test_migration_2_revokes_what_a_race_left_to_a_removed_member(upgraded):
    store = upgraded(
        1,
        """
        UPDATE members SET removed_at = 5 WHERE name = 'alice';
        UPDATE invites SET token_id = NULL WHERE name = 'bob';
        """,
    )
    rows = run(store, lambda tx: TOKENS.all(tx, "ORDER BY created_at"))
    invites = run(store, lambda tx: INVITES.all(tx, "ORDER BY name"))
    assert [token.revoked_at for token in rows] == [5, None]
    assert [invite.revoked_at for invite in invites] == [None, 5]


@both_stores
def test_mail_that_version_1_left_in_a_dead_session_moves_on(upgraded):
    store = upgraded(
        1,
        """
        UPDATE sessions SET lease_until = 1;
        UPDATE messages SET address = ' Repo: Shop' WHERE seq = 2;
        UPDATE deliveries SET movable = 1 WHERE seq = 3;
        """,
    )

    def lapse(tx):
        alice = caller(tx, "alice")
        leases.lapse(tx, alice.limits, alice.team_id)
        copies = DELIVERIES.all(tx, "ORDER BY seq")
        return [(copy.repo, copy.inbox == alice.member_id) for copy in copies]

    assert run(store, lapse) == [(None, False), ("shop", False), (None, True)]


@both_stores
def test_version_2_of_the_database_opens_whole(upgraded):
    def check(tx):
        alice = caller(tx, "alice")
        bob = caller(tx, "bob")
        (personal,) = overview.overview(tx, bob, overview.Headcounts()).newest_for_person
        assert personal.preview == "for the person"
        question_id = message_id(terminal_id(alice.member_id), "question")
        (recipient,) = receipts.recipients_of(tx, alice, question_id)
        assert recipient.blocked == "waiting for its user's approval"
        assert "hourly limit" in recipient.reason
        assert SESSIONS.only(tx, "WHERE one_shot = 1").name == "script"
        assert DELIVERIES.only(tx, "WHERE repo = 'shop'").inbox == recipient.session_id
        assert members.list_members(tx, alice, Empty()).members[1].versions == {"test": "0.2.0"}
        removed = members.remove(tx, alice, Removal(member="bob"))
        assert [token.member for token in removed.revoked_tokens] == ["ci"]

    run(upgraded(2), check)


@both_stores
def test_migration_3_knows_the_repositories_in_which_a_team_has_worked(upgraded):
    def known(tx):
        team_id = caller(tx, "alice").team_id
        return [repositories.is_known(tx, team_id, name) for name in ("SHOP", "cart")]

    assert run(upgraded(2), known) == [True, False]


def excerpts(store, name, query):
    searcher = run(store, lambda tx: caller(tx, name))
    found = asyncio.run(search.search(store, searcher, SearchQuery(query=query)))
    return [match.excerpt for match in found.matches]


@both_stores
def test_mail_from_before_there_was_search_is_found_by_those_who_may_read_it(upgraded):
    store = upgraded(1)
    assert excerpts(store, "bob", "held") == ["held"]
    assert excerpts(store, "alice", "held") == []


@both_stores
def test_version_6_of_the_database_opens_whole(upgraded):
    def check(tx):
        bob = caller(tx, "bob")
        with_file, to_group, *_ = history.history(tx, bob, HistoryQuery()).messages
        (file,) = with_file.files
        assert file.name == "build.log"
        assert file_access.chunk(tx, bob, file_id=file.file_id, start=0) == b"line\x00\xff\n"
        assert "carol" in to_group.to
        (pin,) = pins.list_pins(tx, bob, Empty()).pins
        assert pin.body == "Deploy freeze"
        assert tx.texts("SELECT alias FROM aliases") == ["bob@example.com"]

    store = upgraded(6)
    run(store, check)
    assert excerpts(store, "bob", "tenant_id") == ["The log for tenant_id"]
    assert excerpts(store, "bob", "cafe 部署") == ["Café 部署 is done"]
    assert excerpts(store, "bob", "freeze") == ["Deploy freeze"]


@both_stores
def test_version_8_of_the_database_opens_whole(upgraded):
    def check(tx):
        bob = caller(tx, "bob")
        (listed,) = task_views.list_tasks(tx, bob, TasksQuery(status="done")).tasks
        done = task_views.one_task(tx, bob, TaskRef(task_id=listed.task_id))
        assert (done.body, done.result) == ("Nullable \x00 🙂", "Added.")
        assert [late.text for late in done.late_results] == ["Late after all."]
        assert file_access.chunk(tx, bob, file_id=done.files[0].file_id, start=0).endswith(b"\n")
        held, assigned, offered = task_views.list_tasks(tx, bob, TasksQuery()).tasks
        assert (held.holder, assigned.assignee, offered.offered_to) == ("bob", "bob", "carol")
        assert assigned.waiting_for == [held.task_id]
        assert tasks.finish(tx, bob, TaskStep(idempotency_key="key", task_id=held.task_id)).holder

        (claim,) = claims.list_claims(tx, bob, ClaimsQuery()).claims
        assert (claim.path, claim.reason) == ("db/**", "Backfilling")
        (overlap,) = edit_views.overlaps(tx, bob, OverlapsQuery()).overlaps
        assert {editor.branch for editor in overlap.editors} == {"plan", "backfill"}

    store = upgraded(8)
    run(store, check)
    assert excerpts(store, "carol", "backfill") == ["Backfill"]


@both_stores
def test_version_10_of_the_database_opens_whole_and_its_browsers_stay_signed_in(upgraded):
    def check(tx):
        request = HTTPConnection({"type": "http", "headers": [(b"cookie", V10_PATS)]})
        token = cookies.CookieJar(cookies.relay_key(tx)).token_in(request)
        pat = access.authenticate(tx, token, Limits())
        assert (pat.member, pat.is_browser) == ("pat", True)
        assert conversations_unread.unread(tx, pat, Empty()).channels["release"] == 1

        owner = browsers.owner_of_link(tx, V10_LINK)
        assert browsers.preview_link(tx, V10_LINK, None).member == "alice"
        by_kind = {each.kind: each for each in tokens.of_member(tx, owner.id)}
        assert by_kind["browser"].device_id == by_kind["device"].id
        alice = pat._replace(member_id=owner.id, member="alice", token_id=by_kind["browser"].id)
        assert conversations_unread.unread(tx, alice, Empty()).total == 0

    run(upgraded(10), check)


@both_stores
def test_version_11_of_the_database_opens_whole(upgraded):
    def check(tx):
        (question,) = history.history(tx, caller(tx, "slack"), HistoryQuery()).messages
        assert (question.author.service, question.author.name) == ("Slack", "Dana (U012AB3CD)")
        assert tx.texts("SELECT gateway FROM tokens WHERE gateway = name ORDER BY 1") == [
            "notify",
            "slack",
        ]
        assert members.me(tx, caller(tx, "bob"), Empty()).away_notices
        assert not members.me(tx, caller(tx, "carol"), Empty()).away_notices

    run(upgraded(11), check)


@both_stores
def test_version_12_of_the_database_opens_whole_and_its_broadcast_goes_on(upgraded):
    store = upgraded(12)
    team_id = run(store, lambda tx: caller(tx, "alice").team_id)
    inboxes = "SELECT inbox FROM deliveries WHERE status = 'accepted'"
    assert len(run(store, lambda tx: tx.texts(inboxes))) == 2
    asyncio.run(spreading.finish(store, Limits(), team_id))
    assert len(set(run(store, lambda tx: tx.texts(inboxes)))) == 5


@pytest.mark.parametrize("version", [1, 2, 6, 8, 10, 11, 12])
def test_a_migrated_database_has_the_schema_of_a_new_one(version, tmp_path):
    def schema(path):
        SqliteStore(path).close()
        with contextlib.closing(sqlite3.connect(path)) as database:
            return set(database.execute("SELECT sql FROM sqlite_master"))

    load(tmp_path / "old.db", version)
    assert schema(tmp_path / "old.db") == schema(tmp_path / "new.db")
