"""Identity and presence."""

import errno
import fcntl
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from brigade_mcp.local.identity import Identity
from tests.support.checks import refused
from tests.support.host import roster
from tests.support.processes import wait_for
from tests.support.team import bodies, session_id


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
    if how == "stdin":
        server.process.stdin.close()
    else:
        server.process.terminate()
    assert server.process.wait(30) == 0
    assert roster(team) == {}


def test_an_old_process_that_exits_leaves_its_successor_online(team):
    bob = team.member("bob")
    old = bob.mcp("same")
    address = session_id(old)
    new = bob.mcp("same")
    assert session_id(new) == address
    team.alice.api.session().send(address, "for the successor")
    with refused("conflict"):
        old.call("TeamReadInbox")
    old.close()
    assert address in roster(team)
    assert bodies(new.call("TeamReadInbox")) == ["for the successor"]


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
    assert resumed.id == address
    assert throwaway not in roster(team)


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
    assert str(tmp_path) not in str(roster(team))
    assert "hunter2" not in str(roster(team))


@pytest.mark.slow
def test_a_session_starts_again_once_its_damaged_file_is_moved_away(team):
    bob = team.member("bob")
    for _ in range(3):
        server = bob.mcp("the same")
        address = session_id(server)
        server.close()
    team.alice.api.session().send(address, "while it was damaged")
    (file,) = bob.home.glob(f"sessions/*/{address}.json")
    file.write_text("{")

    server = bob.mcp("the same")
    with refused("invalid_input", str(file)):
        server.call("TeamListSessions")
    file.rename(bob.home / "damaged")
    assert session_id(server) == address
    assert bodies(server.call("TeamReadInbox")) == ["while it was damaged"]


def test_a_bot_keeps_its_session_and_its_mail_when_its_token_is_rotated(team):
    first = team.alice.json("token", "create", "builder")
    bot = team.stranger("builder", BRIGADE_URL=team.relay.url)
    server = bot.mcp(BRIGADE_TOKEN=first["token"])
    address = session_id(server)
    server.close()
    team.alice.api.session().send(address, "across the rotation")

    second = team.alice.json("token", "rotate", first["token_id"])
    server = bot.mcp(BRIGADE_TOKEN=second["token"])
    assert session_id(server) == address
    assert bodies(server.call("TeamReadInbox")) == ["across the rotation"]


def test_sessions_are_claimed_under_the_lock_rules_of_nfs(monkeypatch):
    real_flock = fcntl.flock

    def flock_on_nfs(descriptor, operation):
        access = fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_ACCMODE
        cannot_share = operation & fcntl.LOCK_SH and access == os.O_WRONLY
        cannot_exclude = operation & fcntl.LOCK_EX and access == os.O_RDONLY
        if cannot_share or cannot_exclude:
            raise OSError(errno.EBADF, os.strerror(errno.EBADF))
        real_flock(descriptor, operation)

    def claim():
        return Identity("scope", conversation=None, workplace="shop")

    monkeypatch.setattr(fcntl, "flock", flock_on_nfs)
    first = claim()
    second = claim()
    first.release()
    again = claim()
    second.release()
    again.release()
    assert again.session_id == first.session_id != second.session_id


def test_a_post_still_queued_when_the_folder_is_taken_out_of_the_team_is_turned_away(team):
    person = team.joined("bob")
    bob = person.host()
    address = bob.id
    message = team.alice.api.session().send(address, "too late")["message_id"]
    queued = bob.inbox.next()
    person.ok("project", "off")
    wait_for(lambda: address not in roster(team))
    assert not bob.show(queued)
    assert team.alice.api.status(message) != "delivered"
