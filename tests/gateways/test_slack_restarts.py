"""Starting the Slack gateway, and starting it again."""

import json

import pytest

from tests.gateways.running import slack_gateway
from tests.gateways.slack_server import MENTION, Slack
from tests.support.processes import run_brigade

SETTINGS = 'users = "all"\nchannels = ["CASK"]\n[links]\nrelease = "CLINK"'


@pytest.fixture
def slack(closing):
    slack = closing(Slack(["CASK", "CLINK"]))
    yield slack
    assert slack.faults == []


@pytest.mark.slow
def test_a_kill_in_the_middle_of_a_post_and_a_time_away_neither_double_nor_lose(start_team, slack):
    team = start_team(unread_posts=1)
    bob = team.alice.api.add("bob").session()
    slack.write("CASK", f"{MENTION} ask bob This was before the first start.", events=0)
    gateway = slack_gateway(team, slack, SETTINGS).start()
    thread = slack.write("CASK", f"{MENTION} ask bob First?")
    (question,) = gateway.wait_for(bob.inbox)
    gateway.wait_for(lambda: slack.said("CASK", thread))
    slack.mishaps["chat.postMessage", "CASK"].append("hang")
    bob.send(None, "First.", reply_to=question["message_id"])
    gateway.wait_for(lambda: "First." in slack.said("CASK", thread))
    gateway.kill()

    # Slack has given up on all of these but one, which it sends again.
    slack.write("CASK", "Second?", thread=thread, events=0)
    new_thread = slack.write("CASK", f"{MENTION} ask bob Third?", events=0)
    slack.write("CASK", "Fourth?", thread=new_thread)
    for number in range(3):
        slack.write("CASK", f"Chatter {number}", events=0)
        bob.send("#release", f"Post {number}")
    bob.send(None, "And more.", reply_to=question["message_id"])

    gateway.start()
    gateway.wait_for(lambda: len(bob.inbox()) >= 3 and len(slack.said("CLINK")) >= 3)
    gateway.wait_for(lambda: "And more." in slack.said("CASK", thread))
    assert bob.bodies() == ["Second?", "Third?", "Fourth?"]
    assert slack.said("CLINK") == ["Post 0", "Post 1", "Post 2"]
    assert slack.said("CASK", thread).count("First.") == 1


@pytest.mark.slow
def test_a_question_outlasts_a_relay_that_is_down_and_a_revoked_token_ends_the_gateway(team, slack):
    bob = team.alice.api.add("bob").session()
    gateway = slack_gateway(team, slack, SETTINGS).start()
    team.relay.kill()
    thread = slack.write("CASK", f"{MENTION} ask bob Are you there?")
    gateway.wait_for(lambda: slack.said("CASK", thread))
    assert "relay cannot be reached" in slack.said("CASK", thread)[0]
    # The acknowledgement waits for nothing but the disk.
    gateway.wait_for(lambda: not slack.unacknowledged)
    team.relay.start()
    assert gateway.wait_for(bob.bodies) == ["Are you there?"]

    slack.bot_token = "another"
    slack.write("CASK", f"{MENTION} help")
    assert gateway.process.wait(60) == 1
    assert "does not accept SLACK_BOT_TOKEN (invalid_auth)" in gateway.log
    assert "secret" not in gateway.log


@pytest.mark.slow
def test_a_wrong_token_scope_or_channel_fails_at_the_start_with_its_cause(team, slack):
    gateway = slack_gateway(team, slack, SETTINGS)
    errors = [
        gateway.fails(env={"SLACK_BOT_TOKEN": "xoxb-wrong-secret"}),
        gateway.fails(env={"SLACK_APP_TOKEN": "xapp-wrong-secret"}),
    ]
    del slack.messages["CLINK"]
    errors.append(gateway.fails())
    slack.scopes = "chat:write,channels:history"
    errors.append(gateway.fails())
    causes = ["SLACK_BOT_TOKEN", "SLACK_APP_TOKEN", "CLINK (not_in_channel)", "lacks users:read"]
    for error, cause in zip(errors, causes, strict=True):
        assert cause in error
        assert "secret" not in error


def test_the_manifest_needs_no_team_and_asks_for_three_scopes(env):
    manifest = json.loads(run_brigade(env, "gateway", "slack", "--manifest").stdout)
    scopes = manifest["oauth_config"]["scopes"]
    assert scopes == {"bot": ["channels:history", "chat:write", "users:read"]}
    assert manifest["settings"]["socket_mode_enabled"] is True
    assert manifest["settings"]["event_subscriptions"] == {"bot_events": ["message.channels"]}
