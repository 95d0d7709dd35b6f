"""A team's everyday jobs from end to end, judged by what the model's endpoint receives."""

import contextlib
import hashlib
import json
import re
import sqlite3
import subprocess
from pathlib import Path

import pytest

from tests.host.test_right_conversation import git, is_main, new_repository, sent_to_model
from tests.support.claude import Claude
from tests.support.model import Use, WithUsage, brigade_tool, news, tool_results
from tests.support.processes import wait_for

pytestmark = [pytest.mark.host, pytest.mark.slow]

FREEZE = "No deploys until Monday."


def call_in_frame(request, tool, **changes):
    """The call that the latest frame spells out."""
    arguments = re.findall(rf"{tool}\((\{{.*?\}})\)", news(request))[-1]
    return brigade_tool(tool, **json.loads(arguments) | changes)


def results(host):
    """The results of the tools in the conversation, without what the host appends to them."""
    request = [request for request in host.model.requests if is_main(request)][-1]
    return [json.JSONDecoder().raw_decode(text)[0] for text in tool_results(request)]


def make_log():
    return "".join(f"step {number:07}: only in the log\n" for number in range(70_000))


def test_a_freeze_reaches_someone_who_was_offline_outlasts_clearing_and_is_lifted(team, claude):
    def lead(request):
        if "Freeze deploys." in news(request):
            return brigade_tool("TeamSendMessage", to="#general", body=FREEZE, pin_for="2d")
        if "Lift it." in news(request):
            return Use("Bash", {"command": f"brigade unpin {pin_id}"})
        return "ok"

    def worker(request):
        if "<summary>" in news(request) and "Respond with" in news(request):
            return "<summary>They worked.</summary>"
        if "Fill the window." in news(request):
            return WithUsage(Use("Bash", {"command": "true"}), input_tokens=990_000)
        return "ok"

    def pins_seen():
        return bob.model.seen().count(f"\n{FREEZE}\n")

    person = team.member("bob")
    alice = claude(team.alice, lead)
    alice.turn("Freeze deploys.")
    pin_id = results(alice)[0]["message_id"]

    bob = claude(person, worker)
    team.alice.ok("ping", bob.id)
    assert bob.model.requests == []
    bob.turn("Ship it.")
    assert pins_seen() == 1
    assert 'Pinned by "alice" in "#general" until' in bob.model.seen()
    wait_for(lambda: "bob" in team.alice.api("GET", "/v1/pins")["pins"][0]["seen_by"])

    bob.turn("/clear")
    bob.turn("Start afresh.")
    assert "Ship it." not in bob.model.seen()
    assert pins_seen() == 1

    bob.turn("/compact")
    bob.turn("Go on.")
    assert "They worked." in bob.model.seen()
    assert "Start afresh." not in bob.model.seen()
    assert pins_seen() == 1

    # This compaction is automatic, and the turn goes straight on after it.
    bob.turn("Fill the window.")
    assert "Go on." not in bob.model.seen()
    assert pins_seen() == 1

    conversation = bob.events[-1]["session_id"]
    bob.close()
    bob = claude(person, worker, args=["--resume", conversation])
    team.alice.ok("ping", bob.id)
    bob.turn("Back again.")
    assert pins_seen() == 1

    alice.turn("Lift it.")
    team.alice.ok("ping", bob.id)
    bob.turn("Anything new?")
    assert f'The pin "{pin_id}" has ended' in news(bob.model.requests[-1])
    bob.turn("/clear")
    bob.turn("Ship it now.")
    assert FREEZE not in bob.model.seen()


def test_three_people_hold_one_discussion(team, claude):
    def answering(cue, answer):
        def script(request):
            if f"\n{cue}\n" in news(request):
                return call_in_frame(request, "TeamSendMessage", body=answer)
            if "Start it." in news(request):
                return brigade_tool("TeamSendMessage", to="@bob,@carol", body="Which queue?")
            return "ok"

        return script

    bob = claude(team.member("bob"), answering("Which queue?", "I propose Redis."))
    carol = claude(team.member("carol"), answering("I propose Redis.", "It lacks ordering."))
    alice = claude(team.alice, answering("It lacks ordering.", "PostgreSQL, then."))
    alice.say("Start it.")

    heard = {
        alice: ["I propose Redis.", "It lacks ordering."],
        bob: ["Which queue?", "It lacks ordering.", "PostgreSQL, then."],
        carol: ["Which queue?", "I propose Redis.", "PostgreSQL, then."],
    }
    for host, lines in heard.items():
        for line in lines:
            host.sees(line)
        assert [host.model.seen().count(line) for line in lines] == [1] * len(lines)
        assert '["alice","bob","carol"]' in host.model.seen()
    thread = team.alice.json("history")["messages"]
    assert len(thread) == 4
    assert len({record["thread_id"] for record in thread}) == 1


def fetching(request):
    if "TeamGetFile(" in news(request):
        return call_in_frame(request, "TeamGetFile")
    return "ok"


def check_saved(host, result, content):
    path = Path(result["path"])
    assert path.read_text() == content
    assert result["sha256"] == hashlib.sha256(content.encode()).hexdigest()
    assert result["bytes"] == len(content)
    assert f'"bytes":{len(content)},"file_id"' in host.model.seen()
    assert content.splitlines()[0] not in sent_to_model(host)


def test_a_large_diff_and_a_log_arrive_as_files(team, claude, terminal):
    def sharing(request):
        if is_main(request) and "Send the diff." in news(request):
            return brigade_tool("TeamShareFile", to="@bob", path="fix.diff", body="The fix.")
        return "ok"

    diff = "".join(f"+line {number:05} of the diff\n" for number in range(4_440))
    log = make_log()
    assert len(diff) > 104 * 1024
    assert len(log) > 2 * 1024**2
    project = Path(team.alice.env["HOME"]) / "project"
    project.mkdir()
    (project / "fix.diff").write_text(diff)
    (project / "build.log").write_text(log)
    person = team.member("bob")
    bob = claude(person, fetching)

    # The rule allows every tool of Brigade's, and the user is asked all the same.
    alice = terminal(team.alice, sharing, args=["--allowedTools", "mcp__plugin_brigade_team"])
    alice.type("Send the diff.")
    alice.wait_to_show("Do you want to proceed?")
    assert person.api("GET", "/v1/messages")["messages"] == []
    wait_for(lambda: alice.press("\r") or bob.model.requests, 90, every=2)
    wait_for(lambda: bob.turns == 1, 90)
    team.alice.ok("send", "@bob", "The log.", "--attach", project / "build.log")
    wait_for(lambda: bob.turns == 2, 90)

    saved_diff, saved_log = results(bob)
    check_saved(bob, saved_diff, diff)
    check_saved(bob, saved_log, log)
    assert '"name":"fix.diff"' in bob.model.seen()
    assert list((Path(person.env["HOME"]) / "project").iterdir()) == []


def test_last_weeks_decision_is_found_by_someone_who_joined_after_it(team, claude):
    def searching(request):
        if "What did we decide?" in news(request):
            return brigade_tool("TeamHistory", query="tenant_id", since="30d")
        return "ok"

    alice = team.alice.api.session()
    team.alice.ok("channel", "join", "design")
    alice.send("#design", "Decision: every table gets a tenant_id column.")
    for number in range(30):
        alice.send("#design", f"Small talk, part {number}.")
    team.member("carol")
    alice.send("@carol", "Between us: tenant_id was a mistake.")
    team.relay.close()
    with contextlib.closing(sqlite3.connect(team.alice.home / "relay.db")) as database, database:
        database.execute("UPDATE messages SET created_at = created_at - 7 * 86400")
    team.relay.start()

    bob = claude(team.member("bob"), searching)
    bob.turn("What did we decide?")
    assert "every table gets a tenant_id column" in bob.model.seen()
    assert "Small talk" not in bob.model.seen()
    assert "a mistake" not in bob.model.seen()


def test_ci_tells_a_commits_author_in_the_right_repository_with_the_log(team, claude):
    person = team.member("bob")
    person.ok("member", "alias", "bob", "t@example.com")
    shop = new_repository(Path(person.env["HOME"]) / "shop")
    new_repository(Path(person.env["HOME"]) / "blog")
    in_shop = claude(person, fetching, folder="shop")
    in_blog = claude(person, fetching, folder="blog")
    in_blog.turn("Write a post.")

    token = team.alice.json("token", "create", "ci", "--send-only")["token"]
    ci = team.stranger("ci", BRIGADE_URL=team.relay.url, BRIGADE_TOKEN=token)
    checkout = Path(ci.env["HOME"]) / "checkout"
    git(ci.env["HOME"], "clone", shop, checkout)
    log = make_log()
    (checkout / "build.log").write_text(log)
    author = subprocess.check_output(["git", "log", "-1", "--format=%ae"], cwd=checkout, text=True)
    address = f"{author.strip()}/shop"
    ci.ok("send", address, "The build broke.", "--attach", "build.log", cwd=checkout)

    wait_for(lambda: in_shop.turns, 90)
    assert "\nThe build broke.\n" in in_shop.model.seen()
    assert "the team's bot ci, " in in_shop.model.seen()
    check_saved(in_shop, results(in_shop)[0], log)
    assert "The build broke." not in sent_to_model(in_blog)


def test_project_off_keeps_out_every_kind_of_text_by_every_way_in(team, claude, closing):
    def looking(request):
        if "Look everywhere." not in news(request):
            return "ok"
        commands = ["pins", "channel list", "history --search KEPT", f"file get {file_id}"]
        return [
            brigade_tool("TeamReadInbox"),
            brigade_tool("TeamHistory", query="KEPT"),
            brigade_tool("TeamHistory", channel="general"),
            brigade_tool("TeamGetFile", file_id=file_id),
            *(Use("Bash", {"command": f"brigade {command}"}) for command in commands),
        ]

    person = team.member("bob")
    team.member("carol")
    alice = team.alice.api.session()
    private = Path(person.env["HOME"]) / "private"
    private.mkdir()
    person.ok("project", "off", cwd=private)
    attachment = team.folder / "KEPT-name.txt"
    attachment.write_text("KEPT content")

    person.ok("channel", "join", "kept-channel")
    alice.send("#general", "KEPT pin", pin_seconds=3600)
    alice.send("#kept-channel", "KEPT post")
    alice.send("@bob,@carol", "KEPT group", wake=False)
    sent = team.alice.json("send", "@bob", "KEPT file", "--attach", attachment)
    file_id = sent["files"][0]["file_id"]

    off = closing(Claude(person.env, looking, folder="private"))
    off.turn("Look everywhere.")
    refusals = tool_results(off.model.requests[-1])
    assert len(refusals) == 8
    assert all("brigade project on" in refusal for refusal in refusals)
    off.turn("/clear")
    off.turn("Again.")

    # The same things do reach a session in another folder, which gives the check its force.
    on = claude(person)
    wait_for(lambda: on.turns, 90)
    team.alice.ok("ping", on.id)
    on.turn("Anything else?")
    for text in (
        "KEPT file",
        "KEPT pin",
        "KEPT post",
        "KEPT group",
        "KEPT-name.txt",
        "kept-channel",
    ):
        on.sees(text)
    assert not re.search("KEPT|kept-channel", sent_to_model(off))

    # A session that has had a pin is not given it again, or told of its end, once it is off.
    person.ok("project", "off", cwd=Path(person.env["HOME"]) / "project")
    on.turn("/clear")
    on.turn("Again.")
    team.alice.ok("unpin", team.alice.api("GET", "/v1/pins")["pins"][0]["message_id"])
    on.turn("And again.")
    assert not re.search("KEPT|has ended", on.model.seen())
