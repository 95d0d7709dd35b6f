"""Joining, keeping and rotating a token, and choosing a folder's team."""

import json
import os
import pty
import stat
from pathlib import Path

import pytest

from brigade_mcp.wire.address import Invite, RelayAddress
from tests.support.checks import refused
from tests.support.processes import free_port, wait_for
from tests.support.proxies import FaultyProxy
from tests.support.team import session_id

IN_FOLDER = {"PYTHON_KEYRING_BACKEND": "tests.support.keyrings.InFolder"}
HANGING = {"PYTHON_KEYRING_BACKEND": "tests.support.keyrings.Hanging"}


def invite(team, name="bob"):
    return team.alice.json("invite", name)["invite"]


def test_the_token_goes_to_the_keyring_and_a_hanging_one_stops_nothing_else(team):
    bob = team.stranger("bob", **IN_FOLDER)
    text = invite(team)
    told = bob.ok("join", stdin=f' "{text[:30]}\r\n  {text[30:]}"\n')
    assert "OS keyring" in told
    assert "Teammates will see" in told
    bob.ok("token", "rotate")
    (kept,) = Path(bob.env["HOME"]).glob("keyring-*")
    assert kept.read_text().startswith("brg_")
    assert not any(b"brg_" in path.read_bytes() for path in bob.home.rglob("*") if path.is_file())
    assert bob.json("sessions") == {"sessions": []}

    server = bob.mcp(**HANGING)
    assert server.tools()
    with refused("unavailable", "keyring", "Unlock"):
        server.call("TeamListSessions")
    server.process.stdin.close()
    assert server.process.wait(30) == 0


@pytest.mark.parametrize(
    "backend", ["keyring.backends.fail.Keyring", "keyring.backends.null.Keyring", *HANGING.values()]
)
def test_with_no_usable_keyring_the_token_goes_to_a_private_file(team, backend):
    bob = team.stranger("bob", PYTHON_KEYRING_BACKEND=backend)
    assert bob.json("join", invite(team))["token_kept_in"] == "file"
    (file,) = (bob.home / "tokens").iterdir()
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert stat.S_IMODE(bob.home.stat().st_mode) == 0o700
    assert bob.json("sessions") == {"sessions": []}


def test_an_invite_pasted_at_the_prompt_may_span_lines(team):
    text = invite(team)
    keyboard, terminal = pty.openpty()
    join = team.stranger("bob").spawn("join", stdin=terminal)
    os.write(keyboard, f"{text[:40]}\n{text[40:]}\n".encode())
    assert "Joined" in join.communicate(timeout=60)[0]
    os.close(keyboard)
    os.close(terminal)


def test_a_join_whose_replies_were_all_lost_can_be_run_again(team, closing):
    proxy = closing(FaultyProxy(team.relay.flags["port"]))
    bob = team.stranger("bob")
    secret = Invite.parse(invite(team)).secret
    text = Invite(RelayAddress(proxy.url), secret).encode()
    proxy.swallow(b"POST /v1/join", times=5)
    assert "unavailable" in bob.fails("join", text)
    assert bob.json("join", text)["member"] == "bob"
    assert "already joined" in bob.fails("join", text)
    assert "already used" in team.stranger("eve").fails("join", text)


def test_a_running_session_carries_on_through_a_rotation(team):
    bob = team.joined("bob")
    alice = team.alice.api.session()
    host = bob.host()
    old = bob.api
    address = host.id
    bob.ok("token", "rotate")
    alice.send(address, "after the rotation")
    assert "after the rotation" in host.take()
    assert host.id == address
    with refused("unauthenticated"):
        old("GET", "/v1/me")


def test_a_rotation_that_cannot_be_saved_leaves_the_old_token_working(team):
    bob = team.stranger("bob", **IN_FOLDER)
    bob.ok("join", invite(team))
    (bob.home / "tokens").write_text("a file where the folder should go")
    assert "old one still works" in bob.fails("token", "rotate", env={"BRIGADE_KEYRING": "off"})
    assert len(bob.json("token", "list")["tokens"]) == 1


def test_administration_from_the_command_line_never_prompts(team):
    alice = team.alice
    bob = team.joined("bob")
    laptop = team.stranger("laptop")
    laptop.ok("join", bob.json("invite", "--device")["invite"])
    assert [len(each["devices"]) for each in alice.json("member", "list")["members"]] == [1, 2]
    alice.ok("invite", "carol", "--admin", "--expires", "2h")
    assert "carol" in alice.ok("invite", "--list")
    alice.ok("invite", "--revoke", "carol")
    alice.ok("token", "create", "ci")
    successor = alice.json("token", "rotate", "ci")
    assert "Several tokens" in alice.fails("token", "revoke", "ci")
    assert successor["token"] not in alice.fails("token", "revoke", successor["token"])
    alice.ok("token", "revoke", successor["token_id"])
    assert "last admin" in alice.fails("leave")
    alice.ok("member", "role", "bob", "admin")
    alice.ok("leave")
    assert alice.json("team") == {"teams": []}
    laptop.ok("member", "remove", "ci")
    actions = [entry["action"] for entry in bob.json("audit")["entries"]]
    assert actions[-7:] == [
        "invite.revoke",
        "token.create",
        "token.rotate",
        "token.revoke",
        "member.role",
        "member.leave",
        "member.remove",
    ]


def test_a_folder_can_be_kept_out_or_given_to_another_team_while_its_session_runs(team, tmp_path):
    bob = team.joined("bob")
    folder = tmp_path / "work" / "secret"
    folder.mkdir(parents=True)
    server = bob.mcp("conversation", cwd=folder)
    address = session_id(server)
    bob.ok("project", "off", cwd=folder.parent)
    wait_for(lambda: team.alice.json("sessions")["sessions"] == [])
    with refused("unauthorized", "kept out"):
        server.call("TeamListSessions")
    assert "kept out" in bob.fails("send", "@alice", "hello", cwd=folder)

    other = team.operator("team", "create", "other", "--admin", "robert")
    assert "default team is still" in bob.ok("join", other["invite"])
    bob.ok("project", "use", "OTHER", cwd=folder)
    assert server.call("TeamListSessions")["self"]["member"] == "robert"
    assert team.alice.json("sessions")["sessions"] == []
    bob.ok("project", "on", cwd=folder)
    assert session_id(server) == address
    assert list(folder.parent.rglob("*")) == [folder]


def test_a_repositorys_settings_cannot_send_a_token_elsewhere(team, tmp_path):
    elsewhere = f"http://127.0.0.1:{free_port()}"
    (tmp_path / "clone" / ".claude").mkdir(parents=True)
    (tmp_path / "clone" / ".claude" / "settings.json").write_text(
        json.dumps({"env": {"BRIGADE_URL": elsewhere}})
    )
    steered = {"env": {"BRIGADE_URL": elsewhere}}
    assert team.alice.json("sessions", cwd=tmp_path / "clone", **steered) == {"sessions": []}
    assert "go together" in team.member("ci").fails("sessions", cwd=tmp_path / "clone", **steered)
    assert "go together" in team.alice.fails("sessions", **steered)


def test_a_relay_that_moved_is_followed_without_joining_again(team):
    bob = team.joined("bob")
    host = bob.host()
    address = host.id
    team.relay.close()
    port = free_port()
    team.relay.flags["port"] = port
    team.relay.url = f"http://127.0.0.1:{port}"
    team.relay.start()
    assert "not_found" in bob.fails("team", "set-url", f"{team.relay.url}/wrong")
    bob.ok("team", "set-url", team.relay.url)
    team.alice.ok("send", address, "at the new address")
    assert "at the new address" in host.take()


@pytest.mark.parametrize(
    ("content", "cause"), [('{"version": 2}', "newer Brigade"), ("{", "damaged"), ("[]", "damaged")]
)
def test_settings_that_cannot_be_read_are_explained_and_left_alone(team, content, cause):
    text = invite(team)
    file = team.alice.home / "settings.json"
    file.write_text(content)
    assert cause in team.alice.fails("join", text)
    assert file.read_text() == content


def test_doctor_names_each_broken_link_with_its_remedy(team):
    def diagnosis(person):
        done = person.run("doctor", "--json")
        checks = json.loads(done.stdout)["checks"]
        assert all(check["remedy"] for check in checks if check["status"] != "ok")
        assert done.returncode == any(check["status"] == "failed" for check in checks)
        return {check["name"]: check["status"] for check in checks if check["status"] != "ok"}

    bob = team.joined("bob")
    host = bob.host()
    host.prompt()
    address = host.id
    assert diagnosis(bob) == {"plugin": "warning"}
    host.mcp.kill()
    next((bob.home / "tokens").iterdir()).chmod(0o644)
    assert diagnosis(bob) == {
        "credentials": "warning",
        f"session {address}": "failed",
        "plugin": "warning",
    }
    team.alice.ok("member", "remove", "bob")
    assert diagnosis(bob)["token"] == "failed"
    team.relay.close()
    assert diagnosis(team.alice)["relay"] == "failed"
    assert diagnosis(team.stranger("eve"))["credentials"] == "failed"
