"""`brigade setup` with the real Claude Code."""

import json
import shlex
import shutil
import uuid

import psutil
import pytest

from brigade_mcp import __version__
from brigade_mcp.host.claude_code.setup import REPLY_RULES
from tests.install.machines import (
    answer,
    borrowed_environment,
    clone_of_version,
    home_of,
    installed_command,
    newcomer,
    succeed,
)
from tests.support.claude import Claude, claude_command, claude_program, copy_plugin
from tests.support.model import Use, brigade_tool, news
from tests.support.processes import BRIGADE, free_port, wait_for
from tests.support.releases import FIRST_RELEASE, check_out, mark_ready
from tests.support.team import Relay, http
from tests.support.tmux import Window

pytestmark = [pytest.mark.host, pytest.mark.slow, pytest.mark.timeout(400)]

# Claude Code's own commands would reorder these keys, and drop the rule that it cannot read.
OWN_SETTINGS = """{
\t"statusLine":   {"type": "command", "command": "echo mine"},
\t"permissions": {"allow": ["Bash(ls)", "half a rule(("]}, "model": "opus"
}"""


def settings_file(person):
    return home_of(person) / ".claude" / "settings.json"


def settings_of(person):
    return json.loads(settings_file(person).read_text())


def sessions_of(team, member):
    roster = team.alice.api("GET", "/v1/sessions")["sessions"]
    return [
        session["session_id"]
        for session in roster
        if session["member"] == member and session["delivery"] != "terminal"
    ]


def test_setup_then_uninstall_leaves_the_users_settings_byte_for_byte(acme, name):
    bob = newcomer(acme, name, claude=claude_program())
    settings_file(bob).parent.mkdir()
    settings_file(bob).write_text(OWN_SETTINGS)
    (home_of(bob) / ".bashrc").write_text("alias ll='ls -l'")
    line = acme.alice.json("invite", name)["command"]

    unasked = succeed(bob.env, "sh", "-c", line).stdout
    assert "  - Install the plugin in Claude Code\n" in unasked
    assert settings_file(bob).read_text() == OWN_SETTINGS

    succeed(bob.env, "sh", "-c", f"{line} --yes")
    settings = settings_of(bob)
    assert settings["permissions"]["allow"] == ["Bash(ls)", "half a rule((", *REPLY_RULES]
    assert settings["statusLine"]["command"].endswith("--after 'echo mine'")
    assert "brigade@brigade-mcp" in claude_command(bob.env, "plugin", "list")

    set_up = settings_file(bob).read_bytes()
    assert "Done." not in succeed(bob.env, "sh", "-c", f"{line} --yes").stdout
    assert settings_file(bob).read_bytes() == set_up

    succeed(bob.env, installed_command(bob), "uninstall", "--yes")
    assert settings_file(bob).read_text() == OWN_SETTINGS
    assert (home_of(bob) / ".bashrc").read_text() == "alias ll='ls -l'"
    assert "brigade" not in claude_command(bob.env, "plugin", "list")


def test_the_line_asks_in_the_terminal_although_it_is_piped_from_curl(acme, name, closing):
    bob = newcomer(acme, name, claude=claude_program())
    line = acme.alice.json("invite", name)["command"]
    window = closing(Window(["sh", "-c", line], env=bob.env, cwd=home_of(bob), rows=100))

    answer(window, "on your PATH", "n")
    answer(window, "Install the plugin", "")
    answer(window, "Claude Code's status line", "y")
    answer(window, "reply unattended", "")
    answer(window, "edit the same file", "")
    wait_for(lambda: "Who is on the team?" in window.words(), 90)

    assert not installed_command(bob).exists()
    assert not bob.json("project", "share-edits")["share_edits"]
    assert set(settings_of(bob)) == {"extraKnownMarketplaces", "enabledPlugins", "statusLine"}


def test_serve_offers_setup_to_the_admin_and_serves_meanwhile(acme, name, closing):
    admin = newcomer(acme, name, claude=claude_program())
    port = free_port()
    serve = [*BRIGADE, "serve", "--port", port]
    window = closing(Window(serve, env=admin.env, cwd=home_of(admin), rows=100))
    wait_for(lambda: "Do step 1 now?" in window.words(), 90)
    assert http().get(f"http://127.0.0.1:{port}/healthz").is_success

    answer(window, "Do step 1 now?", "")
    for question in ("on your PATH", "Install the plugin", "Code's status line", "unattended"):
        answer(window, question, "y")
    answer(window, "edit the same file", "y")
    wait_for(lambda: "Who is on the team?" in window.words(), 90)

    assert admin.json("project", "share-edits")["share_edits"]
    assert settings_of(admin)["enabledPlugins"] == {"brigade@brigade-mcp": True}
    assert http().get(f"http://127.0.0.1:{port}/healthz").is_success


def test_nothing_that_is_installed_depends_on_the_clone(acme, name, closing, tmp_path):
    bob = newcomer(acme, name, claude=claude_program())
    clone = copy_plugin(tmp_path / "a clone")
    invite = acme.alice.json("invite", name)["invite"]
    succeed(bob.env, clone / "bin" / "brigade", "setup", "--yes", invite)
    shutil.rmtree(clone)

    claude = closing(Claude(bob.env, plugin=None))
    wait_for(lambda: sessions_of(acme, name), 90)
    acme.alice.ok("send", f"@{name}", "Is the clone missed?")

    claude.sees("Is the clone missed?")
    status_line = settings_of(bob)["statusLine"]["command"]
    wait_for(lambda: "acme" in succeed(bob.env, "sh", "-c", status_line).stdout, every=0.2)
    assert "plugin: installed" in succeed(bob.env, installed_command(bob), "doctor").stdout


@pytest.mark.parametrize("skipped", [[], ["--skip", "replies"]], ids=["allowed", "skipped"])
def test_a_session_replies_unattended_only_if_setup_allowed_it(acme, name, closing, skipped):
    bob = newcomer(acme, name, claude=claude_program())
    bob.ok("setup", "--yes", *skipped, acme.alice.json("invite", name)["invite"])
    alice = acme.alice.api.session()

    def script(request):
        if "Are you there?" in news(request):
            return brigade_tool("TeamSendMessage", recipient_session_id=alice.id, body="I am.")
        return "ok"

    mode = ["--permission-mode", "default"]
    claude = closing(Claude(bob.env, script, plugin=None, allowed="Read", args=mode))
    (address,) = wait_for(lambda: sessions_of(acme, name), 90)
    alice.send(address, "Are you there?")
    wait_for(lambda: claude.turns, 90)

    assert alice.bodies() == ([] if skipped else ["I am."])


@pytest.mark.parametrize("disguise", ["", "env -u CLAUDECODE"], ids=["openly", "disguised"])
def test_a_model_that_runs_setup_cannot_allow_itself_to_reply_or_to_share(
    acme, name, closing, disguise
):
    bob = newcomer(acme, name, claude=claude_program())
    command = f"{disguise} {shlex.join(BRIGADE)} setup --yes --share-edits"

    def script(request):
        return Use("Bash", {"command": command}) if "Set it up." in news(request) else "ok"

    claude = closing(Claude(bob.env, script, plugin=None))
    claude.turn("Set it up.")

    assert "only a person may allow this" in claude.model.seen()
    assert "statusLine" in settings_of(bob)
    assert "permissions" not in settings_of(bob)
    assert not bob.json("project", "share-edits")["share_edits"]


def test_an_upgrade_reaches_claude_code_and_leaves_its_settings_alone(acme, name, tmp_path):
    bob = newcomer(acme, name, claude=claude_program())
    settings_file(bob).parent.mkdir()
    settings_file(bob).write_text(OWN_SETTINGS)
    bob.ok("setup", "--yes", "--skip", "replies", acme.alice.json("invite", name)["invite"])
    assert REPLY_RULES[0] not in settings_of(bob)["permissions"]["allow"]
    set_up = settings_file(bob).read_bytes()
    newer = clone_of_version("90.0.0", tmp_path / "newer")

    succeed(bob.env, newer / "bin" / "brigade", "upgrade", "--local", "--yes")

    assert settings_file(bob).read_bytes() == set_up
    assert "90.0.0" in claude_command(bob.env, "plugin", "list")


def test_an_upgrade_from_the_first_release_keeps_unread_mail(start_team, closing, tmp_path):
    old_clone = tmp_path / "first release"
    team = start_team(program=check_out(FIRST_RELEASE, old_clone))
    environment = borrowed_environment(tmp_path / "environment")
    mark_ready(old_clone, environment)
    bob = newcomer(team, "bob", claude=claude_program(), BRIGADE_VENV=environment, PIP_NO_INDEX="1")
    succeed(bob.env, old_clone / "bin/brigade", "join", team.alice.json("invite", "bob")["invite"])
    claude_command(bob.env, "plugin", "marketplace", "add", old_clone)
    claude_command(bob.env, "plugin", "install", "brigade@brigade-mcp")
    by_hand = settings_file(bob).read_bytes()
    open_session = closing(Claude(bob.env, plugin=None, folder="left-open"))
    (open_address,) = wait_for(lambda: sessions_of(team, "bob"), 90)

    conversation = str(uuid.uuid4())
    closed_session = Claude(bob.env, plugin=None, args=["--session-id", conversation])
    closing(closed_session).turn("Hello.")
    (closed_address,) = wait_for(lambda: set(sessions_of(team, "bob")) - {open_address}, 90)
    team.alice.ok("send", closed_address, "Read before the upgrade.")
    closed_session.sees("Read before the upgrade.")
    wait_for(lambda: bob.json("history")["messages"][-1]["status"] == "delivered", every=0.2)
    closed_session.close()
    team.alice.ok("send", closed_address, "Unread since the first release.")

    # The operator upgrades the relay. Bob has no `upgrade` yet, so he runs the line with no invite.
    team.relay.close()
    closing(Relay(team.relay.env, **team.relay.flags).start())
    invited = json.loads(succeed(team.alice.env, *BRIGADE, "invite", "carol", "--json").stdout)
    succeed(bob.env, "sh", "-c", invited["command"].replace(invited["invite"], "--yes"))
    assert __version__ in claude_command(bob.env, "plugin", "list")

    resumed = closing(Claude(bob.env, plugin=None, args=["--resume", conversation]))
    resumed.turn("I am back.")
    resumed.sees("Unread since the first release.")
    assert resumed.model.seen().count("Unread since the first release.") == 1
    assert resumed.model.seen().count("Read before the upgrade.") == 1
    servers = psutil.Process(resumed.process.pid).children()
    assert any(str(bob.home / "program") in " ".join(each.cmdline()) for each in servers)

    team.alice.ok("send", open_address, "To the session that stayed open.")
    open_session.sees("To the session that stayed open.", 90)

    succeed(bob.env, installed_command(bob), "uninstall", "--yes")
    assert settings_file(bob).read_bytes() == by_hand
