"""The tools and skills in the real Claude Code, judged by what the model's endpoint receives."""

import json

import pytest

from tests.support.claude import Claude
from tests.support.model import Use, brigade_tool, text_of
from tests.support.processes import wait_for
from tests.support.team import UNLIMITED

pytestmark = [pytest.mark.host, pytest.mark.slow]


def steps(*replies):
    """A script that gives each reply in turn, and then ends its turn."""
    remaining = iter(replies)
    return lambda request: next(remaining, "Done.") if request.get("tools") else "A title"


def tool_results(request):
    contents = [message["content"] for message in request["messages"]]
    blocks = [block for content in contents if isinstance(content, list) for block in content]
    return [block for block in blocks if block["type"] == "tool_result"]


def test_team_messaging_lets_the_model_list_and_send_in_its_turn_only(team, closing):
    alice = team.alice.api.session()
    script = steps(
        brigade_tool("TeamSendMessage", to=alice.id, body="before the skill"),
        Use("Skill", {"skill": "brigade:team-messaging"}),
        brigade_tool("TeamListSessions"),
        brigade_tool("TeamSendMessage", to=alice.id, body="under the skill"),
        "Sent.",
        brigade_tool("TeamSendMessage", to=alice.id, body="a turn later"),
    )
    options = ["--permission-mode", "default"]
    claude = closing(Claude(team.member("bob").env, script, allowed="Skill", args=options))

    claude.turn("Who is on the team? Tell Alice.")
    claude.turn("Tell her again.")

    assert "who is on the team" in claude.model.seen()
    assert '"member":"alice"' in claude.model.seen()
    assert wait_for(alice.bodies) == ["under the skill"]


def test_the_tasks_skill_shows_the_board_unasked_and_lets_no_task_be_taken(team, closing):
    alice = team.alice.api
    task_id = alice("POST", "/v1/tasks", idempotency_key="k", title="Take me now")["task_id"]
    script = steps(
        brigade_tool("TeamTask", action="list"),
        brigade_tool("TeamTask", action="take", task_id=task_id),
    )
    options = ["--permission-mode", "default"]
    claude = closing(Claude(team.member("bob").env, script, allowed="Skill", args=options))

    claude.turn("/brigade:tasks open")

    assert "use `show`: open" in claude.model.seen()
    board, take = tool_results(claude.model.requests[-1])
    assert '"title":"Take me now"' in text_of(board)
    assert take["is_error"]
    assert alice("GET", f"/v1/tasks/{task_id}")["status"] == "open"


@pytest.mark.parametrize("count", [450, pytest.param(2000, marks=pytest.mark.slow)])
def test_a_large_teams_roster_and_broadcast_reach_the_model_whole(start_team, closing, count):
    team = start_team(sessions_per_member=count, lease_seconds=3600, **UNLIMITED)
    alice = team.alice.api
    for number in range(count):
        alice.session(f"work-{number}", repo="shop", status='fixing "quotes" ' * 10)
    script = steps(
        brigade_tool("TeamListSessions"),
        brigade_tool("TeamSendMessage", to="@all", body="The build is red."),
    )
    claude = closing(Claude(team.member("bob").env, script))

    claude.turn("Tell everyone.")

    results = tool_results(claude.model.requests[-1])
    assert not any(result.get("is_error") for result in results)
    roster, sent = (json.JSONDecoder().raw_decode(text_of(result))[0] for result in results)
    assert len(roster["sessions"]) + roster["online_omitted"] == count
    assert sent["status"] == "accepted"
    assert len(sent["recipients"]) + sent["recipients_omitted"] == count
