"""The first release's client is never said to have delivered what it could not show."""

import pytest

from tests.support.processes import BRIGADE, wait_for
from tests.support.team import bodies, session_id

pytestmark = pytest.mark.slow


@pytest.fixture
def bob(first_release, team):
    """A member who still runs the first release."""
    person = team.stranger("bob")
    person.program = first_release
    person.ok("join", team.alice.json("invite", "bob")["invite"])
    return person


@pytest.fixture
def log(tmp_path):
    path = tmp_path / "build.log"
    path.write_text("3 tests failed\n")
    return str(path)


def bobs_copy(team, sent):
    recipients = team.alice.api.record(sent["message_id"])["recipients"]
    (copy,) = [recipient for recipient in recipients if recipient["member"] == "bob"]
    return copy


def read(server, count):
    received = []
    while len(received) < count:
        page = server.call("TeamReadInbox", wait_seconds=30)["messages"]
        assert page
        received += page
    return received


def test_posts_pins_and_files_wait_for_an_old_session_to_be_upgraded(team, bob, log):
    server = bob.mcp(conversation="kept")
    address = session_id(server)
    new_kinds = [
        team.alice.json("send", "#general", "a post"),
        team.alice.json("send", "#general", "a pin", "--pin", "1d"),
        team.alice.json("send", "@bob", "a file for the person", "--attach", log),
        team.alice.json("send", address, "a file for the session", "--attach", log),
    ]
    plain = team.alice.json("send", "@bob", "plain")

    assert bodies({"messages": read(server, 1)}) == ["plain"]
    wait_for(lambda: bobs_copy(team, plain)["status"] == "delivered")
    assert bob.json("inbox")["messages"] == []
    for sent in new_kinds:
        copy = bobs_copy(team, sent)
        assert copy["status"] == "accepted"
        assert "upgrade" in copy["reason"]

    server.close()
    bob.program = BRIGADE
    received = read(bob.mcp(conversation="kept"), len(new_kinds))
    assert {mail["message_id"] for mail in received} == {sent["message_id"] for sent in new_kinds}


def test_an_old_command_line_leaves_a_file_for_the_new_one_in_the_same_home(team, bob, log):
    sent = team.alice.json("send", "bob/terminal", "the log", "--attach", log)
    assert bob.json("inbox")["messages"] == []
    assert bobs_copy(team, sent)["status"] == "accepted"
    assert "upgrade" in bobs_copy(team, sent)["reason"]

    bob.program = BRIGADE
    (mail,) = bob.json("inbox")["messages"]
    assert [file["name"] for file in mail["files"]] == ["build.log"]
    assert bobs_copy(team, sent)["status"] == "delivered"


def test_an_old_client_takes_part_in_a_group_and_can_use_the_new_addresses(team, bob):
    carols = team.alice.api.add("carol").session(repo="shop")
    server = bob.mcp()
    session_id(server)
    first = team.alice.json("send", "@bob,@carol", "Which queue?")
    carols.send(None, "Redis.", reply_to=first["message_id"], reply_all=True)
    assert bodies({"messages": read(server, 2)}) == ["Which queue?", "Redis."]
    server.call("TeamSendMessage", reply_to=first["message_id"], body="Agreed.")
    assert bodies(team.alice.json("inbox")) == ["Redis.", "Agreed."]

    carols.api("POST", "/v1/aliases", member="carol", alias="carol@example.com")
    carols.leave()
    addresses = ["@alice,@carol", "carol@example.com/shop", "repo:shop"]
    for address in addresses:
        bob.ok("send", address, f"for {address}")
    assert "repo:shop" in bob.ok("history")
    assert carols.api.session(repo="shop").bodies() == [f"for {each}" for each in addresses]


def test_an_old_session_is_given_no_assignment_but_an_old_terminal_reads_an_outcome(team, bob):
    server = bob.mcp(conversation="kept")
    session_id(server)
    assigned = team.alice.json("task", "add", "Review the plan", "--to", "@bob")
    team.alice.json("send", "@bob", "plain")
    assert bodies({"messages": read(server, 1)}) == ["plain"]
    assert bob.json("inbox")["messages"] == []
    _, note = team.alice.api("GET", "/v1/messages", message_id=assigned["message_id"])["messages"]
    assert note["status"] == "accepted"
    assert "upgrade" in bobs_copy(team, note)["reason"]

    own = bob.api("POST", "/v1/tasks", idempotency_key="key", title="Fix it")["task_id"]
    for step in ("take", "done"):
        team.alice.api("POST", f"/v1/tasks/{own}/{step}", idempotency_key=step, text="Fixed.")
    assert bodies(bob.json("inbox")) == [f'alice finished the task {own} ("Fix it").\n\nFixed.']
    assert "Fix it" in bob.ok("history")

    server.close()
    bob.program = BRIGADE
    (mail,) = read(bob.mcp(conversation="kept"), 1)
    assert mail["message_id"] == note["message_id"]
