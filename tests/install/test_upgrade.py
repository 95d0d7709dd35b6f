"""`brigade upgrade` and `brigade uninstall`, with no coding agent."""

import pytest

from brigade_mcp import __version__
from brigade_mcp.install.installation import Installation
from brigade_mcp.install.release import is_newer
from tests.install.machines import (
    clone_of_version,
    installed_command,
    newcomer,
    run,
    succeed,
    user_files,
)
from tests.support.mcp import Mcp
from tests.support.processes import run_brigade, wait_for
from tests.support.team import Relay, bodies, session_id


def restart_relay(team, clone, closing):
    team.relay.close()
    team.relay = Relay(team.relay.env, program=[clone / "bin" / "brigade"], **team.relay.flags)
    closing(team.relay.start())


@pytest.mark.slow
@pytest.mark.timeout(400)
def test_an_upgrade_happens_only_when_asked_and_leaves_open_sessions_working(
    team, tmp_path, closing
):
    bob = newcomer(team, "bob")
    succeed(bob.env, "sh", "-c", team.alice.json("invite", "bob")["command"] + " --yes")
    brigade = installed_command(bob)
    assert "as the relay does" in succeed(bob.env, brigade, "upgrade").stdout
    (first_release,) = (bob.home / "program" / "releases").iterdir()
    session = closing(Mcp(bob.env, command=[brigade, "mcp"]))
    address = session_id(session)

    for version in ("90.0.0", "90.1.0"):
        restart_relay(team, clone_of_version(version, tmp_path / version), closing)
        assert "An upgrade is due. Run `brigade upgrade`." in run(bob.env, brigade, "doctor").stdout
        assert version not in succeed(bob.env, brigade, "--version").stdout
        assert "for a person" in run(bob.env | {"CLAUDECODE": "1"}, brigade, "upgrade").stderr
        succeed(bob.env, brigade, "upgrade")
        assert succeed(bob.env, brigade, "--version").stdout == f"brigade {version}\n"

    assert first_release.exists()
    team.alice.ok("send", address, "still there?")
    assert wait_for(lambda: bodies(session.call("TeamReadInbox")), 90) == ["still there?"]

    # Setup from an older copy, as the line of another team's relay would run it.
    assert "90.1.0 stays installed" in bob.ok("setup", "--yes")
    assert "older" in bob.fails("upgrade", "--local")

    session.close()
    newest = clone_of_version("90.2.0", tmp_path / "newest")
    succeed(bob.env, newest / "bin" / "brigade", "upgrade", "--local")
    kept = [release.name[:6] for release in (bob.home / "program" / "releases").iterdir()]
    assert sorted(kept) == ["90.1.0", "90.2.0"]
    assert "newer than the relay's" in succeed(bob.env, brigade, "upgrade").stdout


@pytest.mark.slow
def test_a_release_that_does_not_start_is_not_switched_to(team, tmp_path):
    bob = newcomer(team, "bob")
    bob.ok("setup", "--yes", team.alice.json("invite", "bob")["invite"])
    broken = clone_of_version("90.0.0", tmp_path / "broken")
    (broken / "brigade_mcp" / "install" / "launcher.py").write_text("raise SystemExit(1)")

    finished = run(
        bob.env, *bob.program[:-1], broken / "brigade_mcp/__main__.py", "upgrade", "--local"
    )

    assert "does not start here" in finished.stderr
    assert __version__ in succeed(bob.env, installed_command(bob), "--version").stdout


def test_uninstall_asks_first_and_keeps_the_membership(acme, name):
    bob = newcomer(acme, name)
    bob.ok("setup", "--yes", "--host", "none", acme.alice.json("invite", name)["invite"])
    set_up = user_files(bob)

    assert "Add --yes" in bob.fails("uninstall")
    assert user_files(bob) == set_up
    succeed(bob.env, installed_command(bob), "uninstall", "--yes")

    assert user_files(bob) == {}
    assert not (bob.home / "program").exists()
    assert bob.api("GET", "/v1/me")["member"] == name


def test_a_second_setup_is_refused_while_one_is_at_work(env):
    with Installation().locked():
        assert "Let it finish" in run_brigade(env, "setup", "--host", "none").stderr


def test_versions_compare_by_number():
    assert is_newer("0.10.0", than="0.9.3")
    assert not is_newer("0.2.0", than="0.2.0")
    assert not is_newer("nonsense", than="0.1.0")
