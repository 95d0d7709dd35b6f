"""OpenCode's events in orders that a real terminal gives too seldom for a test to wait for them."""

from pathlib import Path

import pytest

from brigade_mcp.host.opencode.host import OpenCodeHost
from brigade_mcp.host.protocol import EventKind, HookAnswer

READ = {"tool": "TeamReadInbox", "arguments": {}}


@pytest.fixture
def host(monkeypatch):
    """A host in whose conversation `main` a turn is running."""
    monkeypatch.setenv("BRIGADE_OPENCODE_KEY", "key")
    host = OpenCodeHost()
    report(host, "prompt", by_person=True)
    report(host, "busy")
    return host


def report(host, event, conversation="main", **details):
    return host.read_event({"event": event, "conversation": conversation, **details})


def read_inbox(host):
    return host.identify_caller(host.call_metadata("TeamReadInbox", {}, {}))


def test_a_call_that_may_be_a_subagents_counts_as_one(host):
    report(host, "before_tool", id="1", **READ)
    report(host, "before_tool", id="2", subagent="child", **READ)
    assert read_inbox(host).is_subagent
    assert read_inbox(host).is_subagent

    report(host, "after_tool", id="1")
    report(host, "tool_failed", id="2", subagent="child")
    report(host, "before_tool", id="3", **READ)
    assert not read_inbox(host).is_subagent


def test_mail_comes_again_only_from_a_call_that_opencode_has_failed(host):
    given_back = []
    for call_id, ending in (("1", "after_tool"), ("2", "tool_failed")):
        report(host, "before_tool", id=call_id, **READ)
        read_inbox(host).if_dropped(lambda call_id=call_id: given_back.append(call_id))
        report(host, ending, id=call_id)
    assert given_back == ["2"]


def test_a_busy_conversation_is_served_until_its_turn_ends_or_another_is_prompted(host):
    report(host, "view", "other", takes_posts=True)
    assert host.state.conversation == "main"
    report(host, "idle")
    host.refresh()
    assert host.state.conversation == "other"

    report(host, "prompt", "other", by_person=True)
    report(host, "prompt", "main", by_person=True)
    assert host.state.conversation == "main"
    report(host, "before_tool", "other", id="1", **READ)
    assert read_inbox(host).is_subagent
    assert report(host, "after_tool", "other", id="1").kind is EventKind.SUBAGENT_TOOLS_DONE


@pytest.mark.parametrize(("created", "takes_over"), [(999, False), (1001, True)])
def test_only_a_new_conversation_takes_over_the_home_screens_session(host, created, takes_over):
    report(host, "idle")
    report(host, "view", "", created=1000)
    home = host.state.conversation
    report(host, "view", "next", created=created)
    assert host.state.conversation == "next"
    assert host.state.moved_from == (home if takes_over else None)


def test_a_post_that_lands_in_another_conversation_is_turned_away(host):
    event = report(host, "prompt", "other", is_post=True, text="Mail")
    assert "turn_away" in host.write_answer(event, HookAnswer())
    assert host.state.conversation == "main"


def test_mail_joins_a_turn_after_its_last_tool_and_not_after_esc(host):
    for call_id in "12":
        report(host, "before_tool", id=call_id)
    kinds = [report(host, "after_tool", id=call_id).kind for call_id in "12"]
    assert kinds == [EventKind.OTHER, EventKind.TOOLS_DONE]

    report(host, "before_tool", id="3")
    report(host, "error")
    assert report(host, "after_tool", id="3").kind is EventKind.OTHER


def test_a_subagents_patch_is_checked_but_its_model_is_given_no_teammates_text(host):
    patch = "*** Update File: db/a.sql\r\n*** Move to: db/b.sql\r\n+*** Add File: text\r\n"
    event = report(host, "before_tool", id="1", subagent="child", patch=patch)
    assert event.files == (Path.cwd() / "db/a.sql", Path.cwd() / "db/b.sql")
    answer = HookAnswer(context="Claimed by alice", ask="Edit it anyway?")
    assert host.write_answer(event, answer) == {"ask": "Edit it anyway?"}


def test_a_result_fits_the_limit_that_the_user_has_set(monkeypatch):
    monkeypatch.setenv("BRIGADE_OPENCODE_RESULT_BYTES", "20000")
    limits = OpenCodeHost().limits
    assert limits.result_chars == limits.largest_result_chars == 20_000
