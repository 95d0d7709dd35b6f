"""Pasting an invite, using the wrong one, and asking `doctor` why the relay is silent."""

import json
import os
import pty
import select
import termios

import pytest

from tests.support.proxies import BufferingNginx


def pasted_forms(invited):
    invite = invited["invite"]
    return {
        "after a greeting": f"Hi Bob,\n\n{invite}\n\nSee you there,\nAlice",
        "wrapped with CRLF": f"{invite[:60]}\r\n{invite[60:]}\r\nAlice\r\n",
        "the whole message": f"\n{invited['message']}\n",
    }


@pytest.mark.parametrize("form", ["after a greeting", "wrapped with CRLF", "the whole message"])
def test_a_pasted_invite_joins_and_leaves_nothing_for_the_shell(acme, name, form):
    paste = pasted_forms(acme.alice.json("invite", name))[form]
    keyboard, terminal = pty.openpty()
    os.write(keyboard, paste.encode())

    join = acme.stranger(name).spawn("join", stdin=terminal)

    assert f"as {name} (member)" in join.communicate(timeout=120)[0]
    # A shell reads key by key, so it would also get a last line that has no line break.
    modes = termios.tcgetattr(terminal)
    modes[3] &= ~termios.ICANON
    termios.tcsetattr(terminal, termios.TCSANOW, modes)
    assert select.select([terminal], [], [], 0)[0] == []
    os.close(keyboard)
    os.close(terminal)


def test_an_admin_who_uses_an_invite_that_she_made_is_refused_and_it_stays_usable(acme, name):
    invite = acme.alice.json("invite", name)["invite"]
    for command in (["join"], ["setup", "--host", "none"]):
        refusal = acme.alice.fails(*command, invite)
        assert name in refusal
        assert "alice" in refusal
    assert acme.alice.api("GET", "/v1/me")["member"] == "alice"
    assert not (acme.alice.home / "program").exists()
    assert acme.stranger(name).json("join", invite)["member"] == name


def checks_of(person):
    report = json.loads(person.run("doctor", "--json").stdout)
    return {check["name"]: check for check in report["checks"]}


def test_doctor_tells_a_member_whom_to_ask_and_only_the_operator_to_start_the_relay(team):
    bob = team.joined("bob")
    team.relay.close()

    for_bob = checks_of(bob)["relay"]["remedy"]
    assert f"ask alice whether the relay at {team.relay.url} is running" in for_bob
    assert "brigade serve" not in bob.run("doctor").stdout
    assert "brigade serve" in checks_of(team.alice)["relay"]["remedy"]


@pytest.mark.slow
def test_doctor_names_a_proxy_that_buffers_streams(team, closing, tmp_path):
    proxy = closing(BufferingNginx(tmp_path, [team.relay.flags["port"]]))

    checks = checks_of(team.member("bob", proxy.url))

    assert checks["stream"]["status"] == "warning"
    assert "long polls" in checks["stream"]["detail"]
    assert checks["round trip"]["status"] == "ok"
