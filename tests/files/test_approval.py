"""TeamShareFile in the real Claude Code's terminal."""

import json
import os
from pathlib import Path

import pytest

from tests.support.model import brigade_tool, news
from tests.support.processes import wait_for
from tests.support.terminal import Terminal

pytestmark = [pytest.mark.host, pytest.mark.slow, pytest.mark.timeout(400)]

QUESTION = "Do you want to proceed?"
ALLOWED = ["mcp__plugin_brigade_team", "mcp__plugin_brigade_team__TeamShareFile"]
NOT_AS_ROOT = pytest.mark.skipif(os.geteuid() == 0, reason="Claude Code refuses this mode to root")


def script(request):
    for name in ("first.log", "second.log"):
        if f"Share {name}" in news(request) and request.get("tools"):
            return brigade_tool("TeamShareFile", to="@alice", path=name)
    return "Done."


@pytest.mark.parametrize("mode", ["default", pytest.param("bypassPermissions", marks=NOT_AS_ROOT)])
def test_the_user_is_asked_each_time_whatever_is_allowed(team, closing, mode):
    bob = team.member("bob")
    home = Path(bob.env["HOME"])
    settings = {"permissions": {"allow": ALLOWED}, "skipDangerousModePermissionPrompt": True}
    (home / ".claude").mkdir(exist_ok=True)
    (home / ".claude" / "settings.json").write_text(json.dumps(settings))
    (home / "project").mkdir()
    (home / "project" / "first.log").write_text("12345")
    (home / "project" / "second.log").write_text("123")
    screen = closing(Terminal(bob.env, script, args=["--permission-mode", mode]))
    wait_for(lambda: bob.api("GET", "/v1/sessions")["sessions"], 90)

    def uploaded_bytes():
        return bob.api("GET", "/v1/files")["used_bytes"]

    screen.type("Share first.log")
    screen.wait_to_show(QUESTION)
    assert "ask again" not in screen.words()
    assert uploaded_bytes() == 0
    screen.answer(QUESTION)
    screen.wait_to_show("Done.")
    assert uploaded_bytes() == 5

    screen.type("Share second.log")
    screen.answer(QUESTION, "\x1b")
    (record,) = bob.api("GET", "/v1/messages")["messages"]
    assert [file["name"] for file in record["files"]] == ["first.log"]
    assert uploaded_bytes() == 5
