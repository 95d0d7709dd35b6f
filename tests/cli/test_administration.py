"""Controls and administration from the command line, also against an older relay."""

import json
import shlex
import shutil
import subprocess

import pytest

from brigade_mcp import __version__
from tests.support.checks import refused
from tests.support.processes import free_port, missing
from tests.support.releases import FIRST_RELEASE, check_out
from tests.support.team import Api, bodies


def test_discarded_mail_is_refused_and_never_arrives(shared, cli):
    bob = shared.member("bob")
    cli.ok(bob, "inbound", "hold")
    unwanted = cli.json(shared.alice, "send", "@bob", "unwanted")["message_id"]
    cli.ok(shared.alice, "send", "@bob", "wanted")
    assert "for a person" in cli.fails(bob, "release", "--discard", env={"CLAUDECODE": "1"})
    assert cli.ok(bob, "release", "--discard", unwanted) == "Discarded 1.\n"
    assert cli.ok(bob, "release") == "Released 1.\n"
    assert bodies(cli.json(bob, "inbox")) == ["wanted"]
    assert shared.alice.api.status(unwanted) == "refused"


@pytest.mark.parametrize("keep", [False, True])
def test_removing_an_admin_lists_the_bot_tokens_that_end_with_them(shared, cli, keep):
    name = f"admin-{keep}"
    issued = shared.alice.api.add(name, "admin")("POST", "/v1/tokens", name=f"bot-{keep}")
    bot = Api(shared.relay.url, issued["token"])
    told = cli.ok(shared.alice, "member", "remove", name, *(["--keep-bots"] if keep else []))
    assert (issued["token_id"] in told) != keep
    if keep:
        assert bot("GET", "/v1/me")["member"] == f"bot-{keep}"
    else:
        with refused("unauthenticated"):
            bot("GET", "/v1/me")


def test_the_member_list_shows_each_devices_version(shared, cli):
    cli.ok(shared.member("carol"), "sessions")
    lines = cli.ok(shared.alice, "member", "list").splitlines()
    (row,) = [line for line in lines if line.startswith("carol")]
    assert row.endswith(f"test ({__version__})")


def test_a_member_who_lost_every_device_is_recovered_as_they_were(shared, cli):
    cli.ok(shared.member("dave"), "send", "@alice", "from the lost laptop")
    recovery = cli.json(shared.alice, "team", "recover", "dave", "--keep-role")
    laptop = shared.stranger("daves-new-laptop")
    assert cli.json(laptop, "join", recovery["invite"])["role"] == "member"
    assert "from the lost laptop" in cli.ok(laptop, "history")


def test_holding_reaches_the_second_team_when_the_first_ones_relay_is_down(shared, cli):
    erin = shared.stranger("erin")
    cli.ok(erin, "join", cli.json(shared.alice, "invite", "erin")["invite"])
    file = erin.home / "settings.json"
    settings = json.loads(file.read_text())
    working = erin.api
    down = {"team": "gone", "team_id": "team_0", "address": f"http://127.0.0.1:{free_port()}"}
    settings["teams"].insert(0, settings["teams"][0] | down)
    file.write_text(json.dumps(settings))

    done = cli.run(erin, "inbound", "hold")
    assert done.returncode == 1
    assert "Could not set gone to hold. Cannot reach the relay" in done.stderr
    assert ": hold;" in done.stdout
    assert working("GET", "/v1/me")["inbound"] == "hold"


def test_the_curl_line_of_a_new_token_works_and_trusts_only_the_pinned_key(start_team, cli):
    if not shutil.which("curl"):
        missing("curl is not installed")
    team = start_team(scheme="https", tls="self-signed")

    def shell(script):
        return subprocess.run(["sh", "-c", script], env=team.alice.env, capture_output=True)

    done = cli.run(team.alice, "token", "create", "ci", "--send-only")
    line = done.stderr.splitlines()[-1]
    assert "#" in done.stdout
    assert "brg_" not in done.stderr
    for _ in range(2):
        assert json.loads(shell(done.stdout + line).stdout)["status"] == "accepted"
    assert shell(cli.json(team.alice, "token", "create", "other")["curl"]).returncode == 0
    senders = [mail["from_member"] for mail in cli.json(team.alice, "inbox")["messages"]]
    assert senders == ["ci", "ci", "other"]

    (pin,) = [word for word in shlex.split(line) if word.startswith("sha256//")]
    wrong = shell(done.stdout + line.replace(pin, "sha256//" + "A" * 43 + "="))
    assert b"public key does not match" in wrong.stderr
    assert cli.json(team.alice, "inbox")["messages"] == []


@pytest.mark.slow
def test_an_old_relay_is_never_sent_a_field_that_it_would_drop(start_team, cli, tmp_path):
    team = start_team(program=check_out(FIRST_RELEASE, tmp_path / "old"))
    bob = team.member("bob")
    cli.ok(bob, "inbound", "hold")
    cli.ok(team.alice, "send", "@bob", "held")
    assert "upgrade the relay" in cli.fails(team.alice, "send", "@bob", "hi", "--for-person")
    assert "upgrade the relay" in cli.fails(bob, "release", "--discard")
    assert "upgrade the relay" in cli.fails(team.alice, "activity")
    assert bodies(cli.json(bob, "inbox", "--held")) == ["held"]
    assert "body_bytes" in cli.fails(team.alice, "send", "@bob", "x" * 40_000)

    done = cli.run(team.alice, "member", "remove", "bob")
    assert done.stdout == "Removed bob.\n"
    assert "upgrade the relay" in done.stderr
