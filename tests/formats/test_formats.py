"""What each released version stored must open whole. A folder here is written once, and never changed.

In v1, alice has a session with a status. bob sent it one message that it was handed but never acknowledged, one that
was posted blind, and one that alice holds. Her token is a throwaway that no relay knows.
"""

import shutil
import sqlite3
from contextlib import ExitStack
from contextlib import closing as closed
from pathlib import Path

import pytest

from brigade_mcp.relay.store.sqlite import SqliteStore
from tests.support.team import Person, Relay

V1 = Path(__file__).parent / "v1"


def load(path):
    with closed(sqlite3.connect(path)) as database:
        database.executescript((V1 / "relay.sql").read_text())


@pytest.mark.parametrize("store", ["sqlite", "postgres"])
def test_version_1_of_database_settings_token_and_session_state_opens_whole(
    store, request, tmp_path, closing
):
    alice = Person(tmp_path / "alice", closing(ExitStack()))
    shutil.copytree(V1 / "home", alice.home, copy_function=shutil.copy)
    load(database := alice.home / "relay.db")
    if store == "postgres":
        alice.ok("team", "move", database := request.getfixturevalue("postgres").new_database())
    closing(Relay(alice.env, database=database, retention_seconds=2**31 - 1).start())

    server = alice.mcp("a conversation")
    me = server.call("TeamListSessions")["self"]
    assert (me["session_id"], me["status"]) == ("ses_bb7c103ce5501bc3", "kept status")
    (unread,) = server.call("TeamReadInbox")["messages"]
    assert (unread["body"], unread["summary"], unread["from_member"]) == (
        "unread \x00 🙂",
        "its summary",
        "bob",
    )
    assert [mail["body"] for mail in alice.json("inbox", "--held")["messages"]] == ["held"]
    assert alice.json("project", "--dir", "/")["team"] == "team"
    assert '"/srv": null' in (alice.home / "settings.json").read_text()


def test_a_migrated_database_has_the_schema_of_a_new_one(tmp_path):
    def schema(path):
        SqliteStore(path).close()
        with closed(sqlite3.connect(path)) as database:
            return set(database.execute("SELECT sql FROM sqlite_master"))

    load(tmp_path / "old.db")
    assert schema(tmp_path / "old.db") == schema(tmp_path / "new.db")
