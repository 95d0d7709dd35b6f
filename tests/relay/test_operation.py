"""Running a relay: probes, metrics, stopping, a failing disk, backups and moving the database."""

import json
import resource
import stat
import threading

import pytest

from tests.support.checks import refused
from tests.support.processes import wait_for
from tests.support.team import UNLIMITED, Api

sqlite_only = pytest.mark.parametrize("database", ["sqlite"], indirect=True)


def test_sigterm_ends_open_streams_and_exits_cleanly(team):
    with team.b.stream() as events:
        next(events)
        team.relay.process.terminate()
        assert not any(events)
    assert team.relay.process.wait(30) == 0
    entries = [
        json.loads(line) for line in team.relay.log.read_text().splitlines() if line.startswith("{")
    ]
    assert [(entry["level"], entry["event"]) for entry in entries] == [
        ("info", "started"),
        ("info", "stopped"),
    ]


@sqlite_only
def test_metrics_are_off_until_they_are_given_a_token(team):
    with refused("not_found"):
        team.alice.api("GET", "/metrics")
    team.relay.close()
    team.relay.env["BRIGADE_METRICS_TOKEN"] = "scraper"
    team.relay.start()
    team.a.send(team.b)
    with refused("unauthenticated"):
        team.alice.api("GET", "/metrics")
    text = Api(team.relay.url, "scraper").raw("GET", "/metrics").text
    assert 'brigade_request_seconds_count{route="POST /v1/messages"} 1.0' in text
    assert "alice" not in text


@sqlite_only
def test_a_full_disk_gives_unavailable_and_loses_nothing_that_was_accepted(start):
    team = start(**UNLIMITED)
    accepted = []

    def limit_file_size(size):
        limits = (size, resource.RLIM_INFINITY)
        resource.prlimit(team.relay.process.pid, resource.RLIMIT_FSIZE, limits)

    limit_file_size(1_000_000)
    with refused("unavailable"):
        for number in range(1000):
            accepted.append(team.a.send(team.b, f"{number} " + "x" * 30_000)["message_id"])
    limit_file_size(100_000)
    with refused("unavailable"):
        team.a.api("GET", "/readyz")
    limit_file_size(resource.RLIM_INFINITY)
    accepted.append(team.a.send(team.b)["message_id"])
    team.relay.kill()
    team.relay.start()
    assert [mail["message_id"] for mail in team.b.inbox()] == accepted


@sqlite_only
def test_a_deleted_database_gives_unavailable(team, database):
    assert team.a.api("GET", "/readyz") == {"status": "ready"}
    assert stat.S_IMODE(database.stat().st_mode) == 0o600
    database.unlink()
    for action in (lambda: team.a.send(team.b), lambda: team.a.api("GET", "/readyz")):
        with refused("unavailable", "deleted"):
            action()
    assert team.a.api("GET", "/healthz")["status"] == "ok"


@pytest.mark.parametrize("database", ["postgres"], indirect=True)
def test_a_stopped_postgresql_gives_unavailable_until_it_is_back(team, postgres):
    postgres.stop()
    try:
        for action in (lambda: team.a.send(team.b), lambda: team.a.api("GET", "/readyz")):
            with refused("unavailable"):
                action()
    finally:
        postgres.start()
    wait_for(lambda: team.a.api.raw("GET", "/readyz").is_success)
    team.a.send(team.b, "back")
    assert team.b.bodies() == ["back"]


@sqlite_only
def test_a_second_relay_on_one_file_or_one_port_is_refused(team, database):
    assert "relay is running" in team.alice.fails("serve", "--database", database, "--port", 0)
    assert "Cannot listen" in team.alice.fails("serve", "--port", team.relay.flags["port"])


@sqlite_only
def test_a_backup_taken_under_traffic_restores_tokens_and_unread_mail(start, database, tmp_path):
    team = start(**UNLIMITED)
    sent = []
    done = threading.Event()

    def traffic():
        while not done.wait(0.005):
            sent.append(team.a.send(team.b)["message_id"])

    sender = threading.Thread(target=traffic)
    sender.start()
    before = len(wait_for(lambda: sent))
    team.alice.ok("backup", tmp_path / "copy", "--database", database)
    done.set()
    sender.join()
    assert stat.S_IMODE((tmp_path / "copy").stat().st_mode) == 0o600
    assert "already exists" in team.alice.fails("backup", tmp_path / "copy", "--database", database)
    assert "relay is running" in team.alice.fails(
        "restore", tmp_path / "copy", "--database", database
    )

    team.relay.kill()
    # The database's write-ahead log stays behind.
    database.unlink()
    team.alice.ok("restore", tmp_path / "copy", "--database", database)
    team.relay.start()
    restored = [mail["message_id"] for mail in team.b.inbox()]
    assert len(restored) >= before
    assert restored == sent[: len(restored)]


@sqlite_only
def test_one_command_moves_a_team_to_postgresql(team, database, postgres):
    url = postgres.new_database()
    team.a.send(team.b, "unread \x00 🙂", summary="kept", idempotency_key="k")
    invite = team.alice.api("POST", "/v1/invites", member="carol")["secret"]
    assert "relay is running" in team.alice.fails("team", "move", url, "--database", database)
    team.relay.close()
    assert team.operator("team", "move", url)["rows"]["messages"] == 1
    assert "already holds a team" in team.alice.fails("team", "move", url, "--database", database)

    team.relay.flags["database"] = url
    team.relay.start()
    team.a.send(team.b, "unread \x00 🙂", summary="kept", idempotency_key="k")
    team.alice.api.join(invite).session().send(team.b, "new")
    assert team.b.bodies() == ["unread \x00 🙂", "new"]


@sqlite_only
def test_a_database_password_is_never_shown(team):
    for url in (
        f"postgresql://u:hunter2@127.0.0.1:{team.relay.flags['port']}/d?connect_timeout=2",
        "postgresql://u:hunter2@[/",
        "mysql://u:hunter2@h",
    ):
        assert "hunter2" not in team.alice.fails("serve", "--database", url, "--port", 0)
