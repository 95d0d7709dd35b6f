"""A member on Windows: the commands, and an MCP server under a stand-in for Claude Code."""

import json
import re

import pytest

from tests.support.host import roster
from tests.support.mcp import ToolError
from tests.support.processes import wait_for
from tests.support.team import UNLIMITED_SESSION
from tests.windows.host import WindowsHost
from tests.windows.marks import UNDER_WINE

pytestmark = UNDER_WINE

# The code page has only the first of these words.
TEXT = "Grüße, привет, 你好 🙂"


@pytest.fixture
def alice(acme):
    return acme.alice.api.session()


@pytest.mark.parametrize(
    "text",
    ["*", f'{TEXT} %USERNAME% "b" & c | d ^ e\\\nsecond line\\'],
    ids=["star", "punctuation"],
)
def test_an_argument_is_sent_as_it_is(zoe, alice, text):
    zoe.ok(zoe.brigade, "send", alice.id, text)
    assert alice.bodies() == [text]


def test_text_in_pipes_is_utf8_whatever_the_code_page(zoe, alice):
    assert zoe.ok(zoe.python, "-c", "import sys; print(sys.stdout.encoding)") == "cp1252\n"
    zoe.ok(zoe.brigade, "send", alice.id, stdin=TEXT)
    (mail,) = alice.inbox()
    assert mail["body"] == TEXT

    alice.send(mail["from_session_id"], f"Re: {TEXT}")
    assert f"Re: {TEXT}" in zoe.ok(zoe.brigade, "inbox")
    assert f"Re: {TEXT}" in zoe.ok(zoe.brigades_python, zoe.main_script, "history")


def test_mail_comes_through_the_named_pipe_and_is_answered(zoe, acme, alice, closing):
    host = closing(WindowsHost(zoe))
    sent = alice.send(host.id, TEXT)

    post = host.inbox.next()
    assert TEXT in post
    assert acme.alice.api.status(sent["message_id"]) != "delivered"
    assert host.show(post)
    wait_for(lambda: acme.alice.api.status(sent["message_id"]) == "delivered", 120)

    host.mcp.call("TeamSendMessage", reply_to=sent["message_id"], body=f"{TEXT}\nagain")
    assert alice.bodies() == [f"{TEXT}\nagain"]


def test_many_messages_and_a_long_one_come_whole_once_and_in_order(zoe, alice, closing):
    host = closing(WindowsHost(zoe, **UNLIMITED_SESSION))
    address = host.id
    longest = "é" * (2**14 - 8) + " the very end"
    for number in range(50):
        alice.send(address, f"number {number}.")
    alice.send(address, longest)

    seen = ""
    while "the very end" not in seen:
        seen += host.take()
    assert re.findall(r"number (\d+)\.", seen) == [str(number) for number in range(50)]
    assert longest in seen


def test_a_server_leaves_with_its_host_and_a_resumed_conversation_keeps_its_session(
    zoe, acme, alice, closing
):
    first = closing(WindowsHost(zoe))
    address = first.id
    twin = closing(WindowsHost(zoe, conversation=first.conversation))
    assert twin.id != address

    first.mcp.kill()
    wait_for(lambda: address not in roster(acme), 60, every=0.2)
    alice.send(address, "While you were away")

    resumed = closing(WindowsHost(zoe, conversation=first.conversation))
    assert resumed.id == address
    resumed.prompt()
    assert "While you were away" in resumed.take()


def test_the_server_finds_its_host_behind_the_launchers(zoe, closing):
    host = closing(WindowsHost(zoe))
    (state,) = zoe.home.glob(f"sessions/*/{host.id}.json")
    pid = json.loads(state.read_bytes())["host_pid"]
    program = f"import psutil; print(psutil.Process({pid}).cmdline()[0])"
    assert zoe.ok(zoe.brigades_python, "-c", program) == f"{zoe.agent}\n"


@pytest.mark.parametrize(
    ("name", "saved_as"),
    [("NUL.txt", "_NUL.txt"), ('отчёт:<a>"|?*.txt. .', "отчёт__a_____.txt")],
    ids=["device", "characters"],
)
def test_a_file_whose_name_windows_forbids_is_saved_under_another(
    zoe, acme, tmp_path, name, saved_as
):
    content = b"one\r\ntwo\n\x1athree"
    (tmp_path / name).write_bytes(content)
    sent = acme.alice.json("send", "@zoe", name, "--attach", tmp_path / name)
    (file,) = acme.alice.api.record(sent["message_id"])["files"]
    folder = tmp_path / "downloads"
    folder.mkdir()

    zoe.json("file", "get", file["file_id"], "-o", ".", cwd=folder)

    assert {path.name: path.read_bytes() for path in folder.iterdir()} == {saved_as: content}


def test_a_model_shares_only_files_of_its_project(zoe, alice, closing):
    project = zoe.profile / "my project é"
    project.mkdir()
    (project / "notes.txt").write_bytes(b"one\r\ntwo\n")
    (zoe.profile / "outside.txt").write_text("private")
    host = closing(WindowsHost(zoe, cwd=project))

    sent = host.mcp.call("TeamShareFile", to=alice.id, path="notes.txt", body="Notes")
    history = zoe.json("history")
    (mail,) = [each for each in history["messages"] if each["message_id"] == sent["message_id"]]
    assert [(file["name"], file["bytes"]) for file in mail["files"]] == [("notes.txt", 9)]
    for path in (r"..\outside.txt", r"C:\windows\win.ini", r"Z:\etc\hostname", "NUL"):
        with pytest.raises(ToolError, match="outside the project"):
            host.mcp.call("TeamShareFile", to=alice.id, path=path, body="No")


def test_a_rule_for_every_folder_covers_every_drive(zoe, tmp_path):
    env = {"BRIGADE_HOME": r"C:\rules"}
    zoe.ok(zoe.brigade, "project", "share-edits", "on", "--everywhere", env=env)
    # The rule was made on drive C, and this folder is on drive Z.
    told = zoe.ok(zoe.brigade, "project", "share-edits", env=env, cwd=tmp_path)
    assert "is on (by the rule for every folder)" in told


def test_the_bridge_says_that_it_does_not_run_here(zoe):
    assert "does not run on Windows" in zoe.run(zoe.brigade, "bridge", "list").stderr
