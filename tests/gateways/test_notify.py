"""`brigade gateway notify`, from a waiting message to a real server on loopback."""

import contextlib
import json
import sqlite3
import subprocess

import pytest

from brigade_mcp import WaitingMail
from brigade_mcp.gateways.notify.config import read_config
from brigade_mcp.gateways.notify.notice import write_notice
from brigade_mcp.gateways.notify.told import Told
from tests.gateways.destinations import Ntfy, Smtp, Webhook
from tests.gateways.running import Gateway
from tests.support.checks import refused
from tests.support.processes import wait_for

SECRETS = ("hunter2", "secret-path", "secret-topic", "example.test", "brg_")
# Nothing is sent to this: it is for settings that are only read.
URL = "json://bob:hunter2@127.0.0.1:9/secret-path"


def settings(**members):
    lines = [f"{name} = {json.dumps([each.url for each in to])}" for name, to in members.items()]
    return "\n".join(["minutes = 0.01", "[members]", *lines])


def has_no_secret(text):
    return not any(secret in text for secret in SECRETS)


@pytest.mark.slow
def test_ntfy_and_an_smtp_server_each_get_exactly_one_notice_across_a_restart(
    team, closing, tmp_path
):
    ntfy = closing(Ntfy(tmp_path / "ntfy")).ready()
    smtp = closing(Smtp())
    team.member("bob")
    alice = team.alice.api.session(repo="shop")
    alice.send("@bob/shop", "What replaces cents?", kind="question")
    alice.send("@bob", "Call me about cents.", for_person=True)
    team.alice.api("POST", "/v1/tasks", idempotency_key="key", title="Drop cents", to="@bob")

    gateway = Gateway(team, "notify", settings(bob=[ntfy, smtp])).start()
    gateway.wait_for(lambda: gateway.log.count("Told ") == 2)
    gateway.kill()
    gateway.start()
    for server in (ntfy, smtp):
        (notice,) = server.notices
        words = " ".join(notice.split())
        assert "Waiting for you in Brigade: 1 question, 1 message, 1 task" in words
        assert "1 question from alice, in shop" in words
        assert f"{team.relay.url}/conversations" in words
        assert "cents" not in words
    assert smtp.recipients == ["bob@example.test"]

    # A later notice shows that the new process has looked, and has repeated nothing.
    team.alice.api.add("carol").session().send("@bob", kind="question")
    gateway.wait_for(lambda: gateway.log.count("Told ") == 4)
    for server in (ntfy, smtp):
        _, later = server.notices
        assert "carol" in later
        assert "alice" not in later
    assert has_no_secret(gateway.log)


@pytest.mark.slow
def test_a_failing_destination_is_retried_alone_and_a_member_can_turn_theirs_off(team, closing):
    working, failing, carols = (closing(Webhook()) for _ in range(3))
    failing.status = 500
    team.member("bob")
    carol = team.member("carol")
    assert carol.ok("away-notices", "off") == "Away notices are off.\n"
    team.alice.api.session().send("@bob,@carol", kind="question")

    gateway = Gateway(team, "notify", settings(carol=[carols], bob=[working, failing])).start()
    gateway.wait_for(lambda: gateway.log.count("Could not tell destination 2 of bob (JSON)") >= 2)
    failing.status = 200
    gateway.wait_for(lambda: failing.notices and working.notices)
    assert len(working.notices) == len(failing.notices) == 1
    assert carols.notices == []

    team.relay.kill()
    team.relay.start()
    assert carol.json("away-notices", "on")["away_notices"] is True
    gateway.wait_for(lambda: carols.notices)
    assert has_no_secret(gateway.log)


@pytest.mark.slow
def test_a_stop_in_the_middle_of_a_notice_waits_for_it_and_records_it(team, closing):
    webhook = closing(Webhook())
    webhook.may_answer.clear()
    team.member("bob")
    team.alice.api.session().send("@bob")
    gateway = Gateway(team, "notify", settings(bob=[webhook])).start()
    wait_for(lambda: webhook.notices)
    gateway.process.terminate()
    with pytest.raises(subprocess.TimeoutExpired):
        gateway.process.wait(0.5)
    webhook.may_answer.set()
    assert gateway.process.wait(60) == 0
    assert "Told destination 1 of bob" in gateway.log


@pytest.mark.slow
def test_a_wrong_token_or_member_fails_at_the_start_and_a_trial_names_what_failed(team, closing):
    webhook = closing(Webhook())
    gateway = Gateway(team, "notify", settings(bob=[webhook]))
    assert "No member is called 'bob'" in gateway.fails()
    assert "--gateway notify" in gateway.fails(env={"BRIGADE_TOKEN": team.alice.api.token})

    assert "Sent to destination 1 of bob" in gateway.operator.ok(*gateway.arguments, "--test=bob")
    assert "trial" in webhook.notices[0]
    webhook.status = 401
    error = gateway.fails("--test=bob")
    assert "destination 1 of bob" in error
    assert has_no_secret(error)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "nobody is named"),
        (f'[members]\nbob = "{URL}', "not TOML"),
        (f'minute = 5\n[members]\nbob = "{URL}"', "`minute` is no setting"),
        (f'minutes = 0\n[members]\nbob = "{URL}"', "`minutes` must be"),
        (f'minutes = nan\n[members]\nbob = "{URL}"', "`minutes` must be"),
        (f'web_url = "{URL}"\n[members]\nbob = "{URL}"', "`web_url` must be"),
        (f'members = "{URL}"', "must be a table"),
        (f'[members]\n"{URL}" = "bob"', "left of the ="),
        (f'[members]\nbob.smith = "{URL}"', "in quotes"),
        (f'[members]\nbob = ["{URL}", "no{URL}"]', "destination 2 of `bob`"),
        ('[members]\nbob = ""', "destination 1 of `bob`"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause_and_without_its_secrets(text, cause, tmp_path):
    path = tmp_path / "notify.toml"
    path.write_text(text)
    with refused("invalid_input", cause) as caught:
        read_config(path)
    assert has_no_secret(str(caught.value))


def test_a_notice_is_short_and_no_name_in_it_is_markup():
    mail = [
        WaitingMail(
            message_id=f"msg_{number}",
            kind="question",
            from_member="@channel",
            repo=f"<!here>[x](http://x)\n{number}",
            waited_seconds=1,
        )
        for number in range(30)
    ]
    notice = write_notice(mail, left_out=5, web_url=None)
    assert not set(notice.body) & set("@<>![]()/")
    assert notice.body.splitlines()[10] == "and 25 more"


def test_the_state_file_refuses_a_second_gateway_a_newer_format_and_damage(tmp_path):
    path = tmp_path / "state.db"
    with contextlib.closing(Told(path)), refused("conflict", "already running"):
        Told(path)
    with contextlib.closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 2")
    before = path.read_bytes()
    with refused("conflict", "newer Brigade"):
        Told(path)
    assert path.read_bytes() == before
    path.write_text("This is no database, and is long enough to be read as one. " * 9)
    with refused("invalid_input", "cannot be used"):
        Told(path)
