"""Which calls go without the user's say, and which tools need a host that always asks."""

import json

import pytest

from tests.support.checks import refused
from tests.support.mcp import Mcp

SEND_TOOL = "mcp__plugin_brigade_team__TeamSendMessage"


def test_under_claude_code_sharing_always_asks_and_all_tools_still_fit_in_12_kb(new_member):
    server = new_member().host().mcp
    tools = server.tools()
    asking = [
        tool["name"]
        for tool in tools
        if tool.get("_meta", {}).get("anthropic/requiresUserInteraction") is True
    ]
    assert asking == ["TeamShareFile"]
    assert len(json.dumps([tools, server.greeting["instructions"]]).encode()) < 12_000


@pytest.mark.slow
@pytest.mark.parametrize(("name", "version"), [("claude-code", "2.1.198"), ("other", "9.0.0")])
def test_a_client_that_might_not_ask_cannot_share_a_file(env, closing, name, version):
    inside_claude_code = env | {"CLAUDECODE": "1"}
    server = closing(Mcp(inside_claude_code, client_name=name, client_version=version))
    assert "TeamShareFile" not in [tool["name"] for tool in server.tools()]
    with refused("unauthorized", "approval"):
        server.call("TeamShareFile", to="@alice", path="notes.txt")


def test_listening_approves_a_reply_to_a_groups_sender_and_no_reply_all_or_pin(new_member):
    def is_approved(**arguments):
        tool_input = json.dumps({"reply_to": question, "body": "Redis.", **arguments})
        return bool(host.hook("PermissionRequest", tool_name=SEND_TOOL, tool_input=tool_input))

    listener = new_member()
    other = new_member()
    host = listener.host()
    assert host.id
    host.prompt("/brigade:listen")
    asker = new_member().api.session()
    question = asker.send(f"@{listener.name},@{other.name}", "Which queue?")["message_id"]
    host.take()

    assert is_approved()
    assert not is_approved(reply_all=True)
    assert not is_approved(to="#general")
    assert not is_approved(pin_for="2d")
