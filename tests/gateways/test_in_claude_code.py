"""A question from Slack, through the real SDK and a real Claude Code, and back."""

import json
import re

import pytest

from tests.gateways.running import slack_gateway
from tests.gateways.slack_server import MENTION, Slack
from tests.host.conftest import claude, start_online
from tests.support.model import brigade_tool, news

__all__ = ["claude", "start_online"]
pytestmark = [pytest.mark.host, pytest.mark.slow]

QUESTION = "What replaces Vec<Cents> & co?"
ANSWER = "Vec<Money> does, since 1.4."


def answer_questions(request):
    calls = re.findall(r"TeamSendMessage\((\{.*?\})\)", news(request))
    if QUESTION in news(request) and calls:
        return brigade_tool("TeamSendMessage", **json.loads(calls[-1]) | {"body": ANSWER})
    return "ok"


def test_a_question_from_slack_wakes_claude_code_and_its_answer_lands_in_the_thread(
    team, claude, closing
):
    slack = closing(Slack(["CASK"]))
    gateway = slack_gateway(team, slack, 'users = ["UDANA"]\nchannels = ["CASK"]').start()
    bob = claude(team.member("bob"), answer_questions)
    bob.turn("Hello.")
    gateway.wait_for(lambda: slack.hellos)

    slack.mishaps["apps.connections.open", None].append(429)
    slack.mishaps["users.info", None].append(429)
    slack.mishaps["chat.postMessage", "CASK"].append(429)
    slack.drop_socket()
    thread = slack.write(
        "CASK", f"{MENTION} ask bob What replaces Vec&lt;Cents&gt; &amp; co?", events=3
    )
    gateway.wait_for(lambda: ANSWER in slack.said("CASK", thread))
    gateway.wait_for(lambda: slack.said("CASK", thread)[0].startswith("Answered by bob/"))

    seen = bob.model.seen()
    assert seen.count(QUESTION) == 1
    assert 'Written by the Slack user "Dana (UDANA)"' in seen
    assert "by way of the team's gateway slack" in seen
    assert "another person's session" not in seen
    assert slack.said("CASK", thread)[1:] == [ANSWER]
    assert slack.hellos >= 2
    assert not any(list(slack.mishaps.values()))
    assert slack.faults == []
