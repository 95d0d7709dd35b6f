"""Pins and posts in a real MCP server, with a real relay and a stand-in host."""

import itertools
import json
import re
from pathlib import Path

import pytest

from tests.support.host import context_of
from tests.support.processes import wait_for
from tests.support.proxies import FaultyProxy
from tests.support.team import UNLIMITED, Team, bodies

FREEZE = "No deploys until Monday."
_numbers = itertools.count()


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    team = Team(tmp_path_factory.mktemp("team"), **UNLIMITED)
    yield team
    team.close()


class Reader:
    """A new member's session, in a repository of its own, and alice's pins there."""

    def __init__(self, team, *, url=None, is_joined=False, **options):
        self.name = f"reader{next(_numbers)}"
        self.person = team.joined(self.name) if is_joined else team.member(self.name, url)
        self.folder = Path(self.person.env["HOME"]) / self.name
        (self.folder / ".git").mkdir(parents=True)
        (self.folder / ".git" / "HEAD").write_text("ref: refs/heads/main\n")
        self.host = self.person.host(cwd=self.folder, **options)
        self.id = self.host.id
        self.alice = team.alice.api.session()

    def pin(self, body=FREEZE, seconds=3600):
        message_id = self.alice.send(f"repo:{self.name}", body, pin_seconds=seconds)["message_id"]
        self.catch_up()
        return message_id

    def catch_up(self):
        """A ping is answered only once the pump has all that came before it."""
        ping = self.alice.send(self.id, kind="ping")["message_id"]
        wait_for(lambda: any(mail["reply_to"] == ping for mail in self.alice.inbox()))

    def lose(self, source):
        """Clear or compact the conversation, and return the context that the hook adds."""
        return context_of(self.host.hook("SessionStart", source=source))

    def wait_to_be_given(self, text):
        """All the context of as many prompts as it takes."""
        given = []
        wait_for(lambda: given.append(self.host.prompt()) or text in given[-1])
        return "".join(given)

    def restart(self):
        self.host.mcp.close()
        self.host.start()
        assert self.host.id == self.id


def test_a_pin_comes_once_and_once_more_after_each_clearing_or_compaction(team):
    bob = Reader(team)
    bob.pin()
    assert bob.host.prompt().count(FREEZE) == 1
    assert bob.host.prompt() == ""

    assert bob.lose("clear") == ""
    assert bob.wait_to_be_given(FREEZE).count(FREEZE) == 1
    assert bob.host.prompt() == ""

    assert bob.lose("compact").count(FREEZE) == 1
    assert bob.host.prompt() == ""
    assert bob.host.inbox.posts.empty()


@pytest.mark.slow
def test_a_session_is_given_its_own_pin_only_once_it_has_lost_it(team):
    bob = Reader(team)
    bob.lose("clear")
    bob.host.mcp.call("TeamSendMessage", to=f"repo:{bob.name}", body=FREEZE, pin_for="1h")
    bob.pin("Another pin.")
    assert FREEZE not in bob.wait_to_be_given("Another pin.") + bob.host.prompt()
    bob.lose("clear")
    assert bob.wait_to_be_given(FREEZE).count(FREEZE) == 1


@pytest.mark.slow
def test_a_restart_repeats_no_pin_and_forgets_none_that_is_due(team):
    bob = Reader(team)
    bob.pin()
    assert FREEZE in bob.host.prompt()
    bob.lose("clear")
    bob.restart()
    assert bob.wait_to_be_given(FREEZE).count(FREEZE) == 1

    bob.restart()
    bob.pin("A second pin.")
    assert FREEZE not in bob.wait_to_be_given("A second pin.") + bob.host.prompt()


def test_a_pin_that_is_lifted_while_it_waits_to_be_given_again_is_not_given(team):
    bob = Reader(team)
    pin = bob.pin()
    bob.pin("Another pin.")
    assert FREEZE in bob.host.prompt()
    bob.lose("clear")
    team.alice.api("DELETE", f"/v1/pins/{pin}")
    bob.catch_up()

    given = bob.wait_to_be_given("Another pin.")
    assert f'The pin "{pin}" has ended' in given
    assert 'Pinned by "alice"' in given
    assert f"\n{FREEZE}\n" not in given


@pytest.mark.slow
@pytest.mark.parametrize(
    ("path", "on", "off"),
    [
        ("/v1/inbound", {"policy": "hold"}, {"policy": "accept"}),
        ("/v1/inbound", {"policy": "refuse"}, {"policy": "accept"}),
        ("/v1/mutes/alice", {"muted": True}, {"muted": False}),
    ],
    ids=["hold", "refuse", "mute"],
)
def test_a_pin_is_not_given_again_while_its_author_is_kept_out(team, path, on, off):
    bob = Reader(team)
    bob.pin()
    assert FREEZE in bob.host.prompt()
    wait_for(lambda: bob.lose("compact"))
    bob.lose("clear")

    bob.person.api("PUT", path, **on)
    wait_for(lambda: bob.lose("compact") == "")
    assert bob.host.prompt() == ""
    assert bodies(bob.host.mcp.call("TeamReadInbox")) == []

    bob.person.api("PUT", path, **off)
    assert bob.wait_to_be_given(FREEZE).count(FREEZE) == 1


@pytest.mark.slow
def test_a_pin_is_not_given_again_round_the_hosts_setting_or_project_off(team):
    bob = Reader(team, is_joined=True)
    bob.pin()
    assert FREEZE in bob.host.prompt()
    wait_for(lambda: bob.lose("compact"))

    settings = bob.folder / ".claude" / "settings.json"
    settings.parent.mkdir()
    settings.write_text(json.dumps({"crossSessionInbound": "hold"}))
    assert bob.lose("compact") + bob.host.prompt() == ""
    settings.unlink()
    assert FREEZE in bob.host.prompt()

    bob.person.ok("project", "off", cwd=bob.folder)
    assert bob.lose("compact") + bob.host.prompt() == ""
    bob.person.ok("project", "on", cwd=bob.folder)
    assert bob.wait_to_be_given(FREEZE).count(FREEZE) == 1


@pytest.mark.slow
def test_a_pin_that_is_lifted_while_the_relay_is_out_of_reach_is_not_given_again(team, closing):
    proxy = closing(FaultyProxy(team.relay.flags["port"]))
    bob = Reader(team, url=proxy.url)
    pin = bob.pin()
    bob.pin("Another pin.")
    assert FREEZE in bob.host.prompt()
    wait_for(lambda: bob.lose("compact"))

    proxy.swallows = lambda request: True
    for link in list(proxy.links):
        link.cut()
    team.alice.api("DELETE", f"/v1/pins/{pin}")
    wait_for(lambda: bob.lose("compact") == "")
    proxy.swallows = lambda request: False
    assert f"\n{FREEZE}\n" not in bob.wait_to_be_given("Another pin.")


@pytest.mark.slow
def test_ten_long_pins_all_come_whole_and_once_though_no_hook_holds_them(team):
    def read_all(first_context):
        contexts = [first_context, wait_for(lambda: context_of(bob.host.hook("PostToolBatch")))]
        assert "TeamReadInbox" in first_context
        assert all(len(context) <= 10_000 for context in contexts)
        return re.findall(r"^\d{1000}$", "\n".join(contexts), re.MULTILINE)

    bob = Reader(team)
    pins = [str(digit) * 1000 for digit in range(10)]
    for body in pins:
        bob.pin(body)
    assert read_all(bob.host.prompt()) == pins
    assert read_all(wait_for(lambda: bob.lose("compact"))) == pins


@pytest.mark.slow
def test_with_no_socket_a_pin_or_a_post_still_keeps_no_turn_going(team):
    bob = Reader(team, socket=False)
    bob.person.api("POST", "/v1/subscriptions", channel=bob.name)
    bob.host.hook("UserPromptSubmit", prompt="Work.")
    bob.alice.send(f"#{bob.name}", "A post.")
    bob.pin()
    assert context_of(bob.host.hook("Stop")) == ""
    given = bob.host.prompt()
    assert "A post." in given
    assert FREEZE in given
