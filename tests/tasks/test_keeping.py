"""How long tasks are kept, that they survive a move, and that plain mail does not pay for them."""

import pytest

from brigade_mcp.relay.store.batch import Batch
from brigade_mcp.wire.ids import new_key
from brigade_mcp.wire.limits import DAY
from tests.files.helpers import upload
from tests.support.checks import refused
from tests.support.processes import clean_env
from tests.support.team import Api, Relay
from tests.tasks.people import ids


def tables_that_know(office, task):
    tables = ("task_needs", "task_steps", "task_offers", "task_mail")
    return office.team.write(
        lambda tx: [
            table
            for table in tables
            if tx.exists(f"SELECT 1 FROM {table} WHERE task_id = ?", task.task_id)
        ]
    )


def test_an_unfinished_task_is_kept_whole_however_old_it_is(office):
    file = office.team.upload(office.alice.caller, b"log")
    alices = office.alice.open()
    task = alices.add(body="Still wanted.", file_ids=[file.file_id])
    for _ in range(3):
        office.sweep(400 * DAY)
    bobs = office.bob.work()
    assert bobs.events() == [("offered", task.task_id)]
    assert bobs.do(task).body == "Still wanted."
    assert office.team.download(office.bob.caller, file.file_id) == b"log"
    assert office.alice.open().events() == [("done", task.task_id)]


def test_a_finished_task_is_kept_for_a_year_and_then_leaves_nothing(office):
    file = office.team.upload(office.alice.caller)
    first = office.bob.do(office.alice.add())
    task = office.alice.add(body="Please.", after=ids(first), file_ids=[file.file_id])
    office.bob.work().do(task, "Done.")
    later = office.alice.add(after=ids(task))
    for days in (100, 100, 164):
        office.sweep(days * DAY)
    kept = office.carol.see(task)
    assert (kept.body, kept.result, kept.files) == ("Please.", "Done.", [file])

    office.sweep(2 * DAY)
    for look in (office.alice.see, office.alice.thread):
        with refused("not_found", "retention"):
            look(task)
    with refused("not_found"):
        office.team.download(office.carol.caller, file.file_id)
    assert tables_that_know(office, task) == []
    assert office.carol.take(later).status == "taken"


def test_plain_mail_and_heartbeats_run_no_statement_for_tasks(office, monkeypatch):
    alices = office.alice.work()
    bobs = office.bob.work()
    bobs.take(alices.add())
    statements = []

    def recording(method):
        def record(tx, sql, *values):
            statements.append(sql)
            return method(tx, sql, *values)

        return record

    monkeypatch.setattr(Batch, "all", recording(Batch.all))
    monkeypatch.setattr(Batch, "run", recording(Batch.run))
    for to in (bobs.id, "@bob", "@all"):
        alices.send(to)
    bobs.read()
    bobs.report()
    assert statements
    assert [sql for sql in statements if " task" in sql.partition(" FROM")[2]] == []
    assert [sql for sql in statements if sql.startswith(("UPDATE task", "INSERT INTO task"))] == []


@pytest.mark.slow
def test_the_board_survives_backup_restore_and_the_move_to_postgres(
    start_team, postgres, tmp_path, closing
):
    team = start_team()
    alice = team.alice.api
    bob = alice.add("bob")

    def act(api, path, **fields):
        return api("POST", path, idempotency_key=new_key(), **fields)

    file_id = upload(alice, b"log")["file_id"]
    first = act(alice, "/v1/tasks", title="First", body="Nul \x00", file_ids=[file_id])["task_id"]
    second = act(alice, "/v1/tasks", title="Second", to="@bob/shop", after=[first])["task_id"]
    for step in ("take", "release", "take"):
        act(bob, f"/v1/tasks/{first}/{step}")
    before = [alice("GET", f"/v1/tasks/{task_id}") for task_id in (first, second)]

    restored = tmp_path / "restored.db"
    moved = postgres.new_database()
    team.alice.ok("backup", tmp_path / "backup.db")
    team.alice.ok("restore", tmp_path / "backup.db", "--database", restored)
    team.alice.ok("team", "move", moved, "--database", restored)
    for database in (restored, moved):
        relay = closing(Relay(clean_env(tmp_path / "node"), database=database).start())
        bob = Api(relay.url, bob.token)
        assert [bob("GET", f"/v1/tasks/{task_id}") for task_id in (first, second)] == before
        act(bob, f"/v1/tasks/{first}/done", text="Done.")
        assert act(bob, f"/v1/tasks/{second}/take")["holder"] == "bob"
