"""The index stays in step with the messages, whatever happens to the database."""

import asyncio
import tracemalloc
from contextlib import closing

from brigade_mcp.relay.services import retention, search_indexer, search_indexing
from brigade_mcp.relay.store import copying, migrations, sqlite_index
from brigade_mcp.relay.store.opening import open_store
from brigade_mcp.relay.store.sqlite import SqliteStore
from brigade_mcp.wire import api
from brigade_mcp.wire.limits import DAY
from tests.search.searching import SearchTeam
from tests.support.checks import refused


def forget_everything(team):
    seqs = team.write(lambda tx: tx.numbers("SELECT seq FROM messages"))
    team.write(retention.forget_messages, team.limits, seqs, later=100 * DAY)


def renumber(tx, message_id, seq):
    tx.run(
        "UPDATE deliveries SET seq = ? WHERE seq = (SELECT seq FROM messages WHERE id = ?)",
        seq,
        message_id,
    )
    tx.run("UPDATE messages SET seq = ? WHERE id = ?", seq, message_id)


def test_a_send_indexes_nothing_and_the_chore_indexes_every_team(team, store, monkeypatch):
    monkeypatch.setattr(search_indexing, "MESSAGES_A_STEP", 2)
    monkeypatch.setattr(search_indexer, "_BUSY_REST_SECONDS", 0)
    other = SearchTeam(store, "other")
    for number in range(3):
        team.tell_bob(f"ours {number}")
        team.send(team.carol, "@bob")
        other.tell_bob(f"theirs {number}")
    assert team.indexed() == 0
    asyncio.run(search_indexer.Indexer(store).run())
    assert team.indexed() == 9


def test_a_message_that_commits_after_a_higher_number_was_indexed_is_found(team, store):
    other = SearchTeam(store, "other")
    other.write(renumber, other.tell_bob("early"), 50)
    assert other.found(other.bob, "early") == ["early"]
    team.write(renumber, team.tell_bob("late"), 49)
    assert team.found(team.bob, "late") == ["late"]


def test_matches_are_found_across_any_gap_in_the_numbers(team):
    seqs = [1, 255, 256, 2047, 2048, 20_000, 2**20 - 1, 2**20, 5_000_000, 5_000_256, 5_002_048]
    ids = {seq: team.tell_bob(f"kiwi {seq}") for seq in seqs}
    for seq, message_id in ids.items():
        team.write(renumber, message_id, seq)
    expected = [f"kiwi {seq}" for seq in reversed(seqs)]
    assert team.found(team.bob, "kiwi") == expected
    cursor = None
    for excerpt in expected:
        page = team.search(team.bob, "kiwi", limit=1, cursor=cursor)
        assert page.matches[0].excerpt == excerpt
        cursor = page.next
    assert cursor is None


def test_a_search_says_when_the_index_is_not_complete(team, monkeypatch):
    monkeypatch.setattr(search_indexing, "MESSAGES_A_STEP", 2)
    monkeypatch.setattr(search_indexer, "_CATCH_UP_SECONDS", 0)
    for number in range(3):
        team.tell_bob(f"kiwi {number}")
    early = team.search(team.bob, "kiwi")
    assert len(early.matches) == 2
    assert "still indexing" in early.note
    later = team.search(team.bob, "kiwi")
    assert len(later.matches) == 3
    assert later.note is None


def test_retention_empties_the_index_and_a_number_used_again_is_indexed_again(team):
    team.tell_bob("old one")
    team.tell_bob("old two")
    assert len(team.found(team.bob, "old")) == 2
    forget_everything(team)
    assert team.indexed() == 0
    assert team.write(lambda tx: tx.all("SELECT * FROM search_hours")) == []
    team.tell_bob("new one")
    assert team.found(team.bob, "one") == ["new one"]


def test_search_works_after_a_restore_and_after_a_move(tmp_path, postgres):
    with closing(SqliteStore(tmp_path / "relay.db")) as store:
        team = SearchTeam(store)
        team.tell_bob("kiwi indexed")
        assert team.found(team.bob, "kiwi") == ["kiwi indexed"]
        team.tell_bob("kiwi not yet")
        copying.snapshot(tmp_path / "relay.db", tmp_path / "backup.db")
    copying.restore(tmp_path / "backup.db", tmp_path / "restored.db")
    with closing(SqliteStore(tmp_path / "restored.db")) as team.store:
        assert team.indexed() == 1
        assert team.found(team.bob, "kiwi") == ["kiwi not yet", "kiwi indexed"]
    with closing(open_store(postgres.new_schema())) as team.store:
        asyncio.run(copying.move(tmp_path / "restored.db", team.store))
        assert team.found(team.bob, "kiwi") == ["kiwi not yet", "kiwi indexed"]


def test_a_move_holds_little_of_a_table_of_large_rows_in_memory(monkeypatch, tmp_path, postgres):
    blobs = "CREATE TABLE blobs (seq {serial}, content {bytes} NOT NULL)"
    monkeypatch.setattr(migrations, "MIGRATIONS", [*migrations.MIGRATIONS, blobs])

    def fill(tx):
        for _ in range(48):
            tx.run("INSERT INTO blobs (content) VALUES (?)", bytes(256 * 1024))

    with closing(SqliteStore(tmp_path / "relay.db")) as source:
        asyncio.run(source.write(fill))
    with closing(open_store(postgres.new_database())) as target:
        tracemalloc.start()
        try:
            counts = asyncio.run(copying.move(tmp_path / "relay.db", target))
            _, peak = tracemalloc.get_traced_memory()
        finally:
            tracemalloc.stop()
    assert counts["blobs"] == 48
    assert peak < 8 * 2**20


def test_without_fts5_only_search_fails_and_the_index_is_built_again_later(tmp_path, monkeypatch):
    path = tmp_path / "relay.db"

    def without_fts5():
        with monkeypatch.context() as patch:
            patch.setattr(sqlite_index, "_MODULE", "absent")
            return closing(SqliteStore(path))

    with without_fts5() as store:
        team = SearchTeam(store)
        team.tell_bob("kiwi first")
        with refused("conflict", "FTS5"):
            team.search(team.bob, "kiwi")
        assert team.call(api.HISTORY, team.bob).messages[0].body == "kiwi first"
        asyncio.run(search_indexer.Indexer(store).run())
    with closing(SqliteStore(path)) as team.store:
        assert team.found(team.bob, "kiwi") == ["kiwi first"]
    with without_fts5() as team.store:
        forget_everything(team)
        team.tell_bob("kiwi second")
    with closing(SqliteStore(path)) as team.store:
        assert team.found(team.bob, "second") == ["kiwi second"]
        assert team.indexed() == 1
