"""Identity and presence."""

import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.checks import refused
from tests.support.processes import wait_for
from tests.support.team import bodies, session_id


def roster(team):
    return {row["session_id"]: row for row in team.alice.api("GET", "/v1/sessions")["sessions"]}


@pytest.mark.parametrize("conversation", ["a conversation", None])
def test_the_address_and_status_survive_a_restart_and_two_in_one_folder_are_two(team, conversation):
    bob = team.member("bob")
    first = bob.mcp(conversation)
    address = first.call("TeamSetStatus", status="refactoring")["session_id"]
    assert session_id(bob.mcp(conversation and "another")) != address
    first.kill()
    again = bob.mcp(conversation).call("TeamListSessions")["self"]
    assert (again["session_id"], again["status"]) == (address, "refactoring")


@pytest.mark.parametrize("how", ["stdin", "signal"])
def test_the_server_exits_with_its_client_and_the_roster_shows_it(team, how):
    server = team.member("bob").mcp()
    assert session_id(server) in roster(team)
    server.start("TeamReadInbox", wait_seconds=600)
    server.process.stdin.close() if how == "stdin" else server.process.terminate()
    assert server.process.wait(30) == 0 and roster(team) == {}


def test_an_old_process_that_exits_leaves_its_successor_online(team):
    bob = team.member("bob")
    address = session_id(old := bob.mcp("same"))
    assert session_id(new := bob.mcp("same")) == address
    team.alice.api.session().send(address, "for the successor")
    with refused("conflict"):
        old.call("TeamReadInbox")
    old.close()
    assert address in roster(team) and bodies(new.call("TeamReadInbox")) == ["for the successor"]


def test_a_hook_that_names_an_earlier_conversation_brings_its_session_back(team):
    bob = team.member("bob")
    earlier = bob.host()
    address = earlier.id
    earlier.mcp.close()
    team.alice.api.session().send(address, "while away")
    resumed = bob.host(conversation="a throwaway")
    throwaway = resumed.id
    resumed.conversation = earlier.conversation
    resumed.prompt()
    assert "while away" in resumed.take()
    assert resumed.id == address and throwaway not in roster(team)


def test_member_mail_is_taken_by_exactly_one_of_two_sessions_that_start_together(team):
    bob = team.member("bob")
    team.alice.ok("send", "@bob", "for one of you")
    with ThreadPoolExecutor(2) as pool:
        read = list(pool.map(lambda name: bodies(bob.mcp(name).call("TeamReadInbox")), "ab"))
    assert sorted(read) == [[], ["for one of you"]]


def test_the_roster_follows_branch_and_activity_and_holds_no_path_or_login(team, tmp_path):
    bob = team.member("bob")

    def git(*args):
        subprocess.run(
            ["git", "-c", "user.name=t", "-c", "user.email=t@example.com", *args],
            env=bob.env,
            cwd=tmp_path,
            check=True,
            capture_output=True,
        )

    git("init", "-b", "main", "clone")
    git("-C", "clone", "remote", "add", "origin", "https://login:hunter2@example.com/org/shop.git")
    git("-C", "clone", "commit", "--allow-empty", "-m", "first")
    git("-C", "clone", "worktree", "add", "-b", "fix/cart", "../tree")
    host = bob.host(cwd=tmp_path / "tree")
    address = host.id

    def shown():
        return tuple(
            roster(team)[address][key] for key in ("member", "name", "repo", "branch", "state")
        )

    assert shown() == ("bob", "shop", "shop", "fix/cart", "idle")
    git("-C", "tree", "switch", "-c", "next")
    host.hook("UserPromptSubmit", prompt="work")
    wait_for(lambda: shown()[3:] == ("next", "busy"))
    host.hook("Stop")
    wait_for(lambda: shown()[4] == "idle")
    assert str(tmp_path) not in str(roster(team)) and "hunter2" not in str(roster(team))
