"""Against the first release's relay, what is new is refused, and is never half done."""

from contextlib import closing
from pathlib import Path

import pytest

from tests.support.checks import refused
from tests.support.git import Repository
from tests.support.processes import BRIGADE
from tests.support.releases import FIRST_RELEASE, check_out
from tests.support.team import Team


@pytest.mark.slow
def test_each_new_command_says_to_upgrade_the_relay_and_sends_nothing(cli, tmp_path):
    with closing(Team(tmp_path, program=check_out(FIRST_RELEASE, tmp_path / "old"))) as team:
        bob = team.member("bob")
        oddly_named = team.alice.api.session("#1, the first")
        (Path(bob.env["HOME"]) / "log.txt").write_text("log")
        Repository.create(bob.env["HOME"])
        commands = [
            ["send", "@alice,@carol", "text"],
            ["send", "#general", "text"],
            ["send", "alice@example.com", "text"],
            ["send", "@alice/shop", "text"],
            ["send", "@alice", "text", "--pin", "2d"],
            ["send", "@alice", "--attach", "log.txt"],
            ["send", "--reply-to", "msg_1", "--reply-all", "text"],
            ["file", "get", "file_0000000000000000"],
            ["channel", "list"],
            ["channel", "join", "release"],
            ["pins"],
            ["unpin", "msg_1"],
            ["member", "alias", "bob", "bob@example.com"],
            ["history", "--search", "text"],
            ["history", "--channel", "general"],
            ["history", "--since", "7d"],
            ["task", "add", "A title"],
            ["task", "list"],
            *(["task", step, "task_1"] for step in ("show", "take", "release", "done", "wait")),
            ["claim", "log.txt"],
            ["claim", "--release"],
            ["claim", "--overlaps"],
            ["claim"],
        ]
        for command in commands:
            assert "upgrade the relay" in cli.fails(bob, *command), command
        bob.program = BRIGADE
        server = bob.mcp()
        for tool, arguments in (("TeamTask", {"action": "list"}), ("TeamClaim", {"paths": ["a"]})):
            with refused("invalid_input", "upgrade the relay"):
                server.call(tool, **arguments)
        cli.ok(bob, "project", "share-edits", "on")
        assert "This relay is too old for it" in cli.run(bob, "doctor").stdout
        assert cli.ok(bob, "history") == "No messages.\n"
        assert cli.ok(bob, "inbox") == "No mail.\n"

        cli.ok(bob, "send", "#1, the first", "A name that only looks new still works.")
        assert oddly_named.bodies() == ["A name that only looks new still works."]
