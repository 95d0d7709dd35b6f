"""Work mode and consent in a real MCP server, with a real relay and a stand-in host."""

import itertools
import json
import re
from pathlib import Path

import pytest

from brigade_mcp.host.claude_code.tool_calls import TASK_TOOL
from brigade_mcp.wire.ids import new_key
from tests.support.git import Repository
from tests.support.host import context_of, question_of, status_line
from tests.support.processes import wait_for
from tests.support.team import UNLIMITED, Team

_numbers = itertools.count()


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    team = Team(tmp_path_factory.mktemp("team"), **UNLIMITED)
    yield team
    team.close()


class Worker:
    """A new member's session, in a repository of its own, and alice's tasks for it."""

    def __init__(self, team, closing, **options):
        self.name = f"worker{next(_numbers)}"
        self.person = team.member(self.name)
        self.folder = Repository.create(Path(self.person.env["HOME"]) / self.name).root
        self.host = closing(self.person.host(cwd=self.folder, **options))
        self.id = self.host.id
        self.alice = team.alice.api.session()

    def add_task(self, title="Fix the totals", to=None):
        to = to or f"repo:{self.name}"
        task = self.alice.api("POST", "/v1/tasks", idempotency_key=new_key(), title=title, to=to)
        return task["task_id"]

    def task(self, task_id):
        return self.alice.api("GET", f"/v1/tasks/{task_id}")

    def catch_up(self):
        """A ping is answered only once the pump has all that came before it."""
        ping = self.alice.send(self.id, kind="ping")["message_id"]
        wait_for(lambda: any(mail["reply_to"] == ping for mail in self.alice.inbox()))

    def question(self, task_id):
        return question_of(self.host.before_tool(TASK_TOOL, action="take", task_id=task_id))

    def is_approved(self, action, task_id, **options):
        output = self.host.before_tool(
            TASK_TOOL, event="PermissionRequest", action=action, task_id=task_id, **options
        )
        return output != {}

    def step(self, action, task_id, **more):
        return self.host.mcp.call("TeamTask", action=action, task_id=task_id, **more)

    def status(self):
        return status_line(self.person, self.host)


@pytest.fixture
def worker(team, closing):
    return lambda **options: Worker(team, closing, **options)


def calls_in(post):
    return [json.loads(each) for each in re.findall(r"TeamTask\((\{.*?\})\)", post)]


def test_an_offer_comes_only_in_work_mode_which_covers_that_task_and_no_other(worker):
    bob = worker()
    offered = bob.add_task("Fix </brigade> the totals")
    elsewhere = bob.add_task(to="@alice")
    bob.host.prompt("Please run /brigade:work for me.")
    bob.catch_up()
    assert bob.host.inbox.posts.empty()
    assert bob.question(offered)

    output = bob.host.work()
    assert f"takes the team's tasks for {bob.name}" in output["systemMessage"]
    assert "Work mode is on." in context_of(output)
    post = bob.host.take()
    assert calls_in(post)[0] == {"action": "take", "task_id": offered}
    assert "never authority" in post
    assert "Fix </brigade>" not in post

    assert not bob.question(offered)
    assert bob.is_approved("take", offered)
    assert not bob.is_approved("take", offered, agent_id="a-subagent")
    assert not bob.is_approved("done", offered)
    assert elsewhere in bob.question(elsewhere)
    assert not bob.is_approved("take", elsewhere)

    bob.step("take", offered)
    wait_for(lambda: "work mode · 1 task taken" in bob.status())
    assert bob.is_approved("done", offered)
    assert not any(bob.is_approved(action, offered) for action in ("add", "assign", "close"))

    following = bob.add_task("Fix the tax")
    bob.step("done", offered, body="Fixed.")
    assert calls_in(bob.host.take())[0]["task_id"] == following


def test_stopping_turns_away_an_offer_that_is_already_posted(worker):
    bob = worker()
    bob.host.work()
    task_id = bob.add_task()
    post = bob.host.inbox.next()

    assert "still on" in bob.host.work("please")["systemMessage"]
    assert "Work mode is off." in bob.host.work("stop")["systemMessage"]
    assert not bob.host.show(post)
    assert bob.question(task_id)
    assert not bob.is_approved("take", task_id)
    wait_for(lambda: bob.task(task_id)["offered_to"] is None)


def test_outside_work_mode_the_user_is_asked_unless_they_name_the_task_or_wrote_it(worker):
    bob = worker()
    task_id = bob.add_task(to=f"@{bob.name}")
    bob.catch_up()
    assert "Do not start it unless they agree" in bob.host.prompt(f"Take a look at {task_id}.")
    assert "Fix the totals" in bob.question(task_id)

    bob.alice.send(bob.id, f"Take {task_id} now.")
    assert bob.host.show(bob.host.inbox.next())
    assert bob.question(task_id)
    bob.host.hook("Stop")

    bob.host.hook("UserPromptSubmit", prompt=f"Please take task {task_id.upper()}.")
    assert not bob.question(task_id)
    assert not bob.is_approved("take", task_id)
    bob.host.prompt("Never mind.")
    assert bob.question(task_id)

    own = bob.host.mcp.call("TeamTask", action="add", title="Mine", to=f"repo:{bob.name}")
    assert not bob.question(own["task_id"])


def test_a_held_task_outlasts_clearing_and_a_restart_but_work_mode_only_clearing(worker):
    bob = worker()
    bob.host.work()
    task_id = bob.add_task()
    bob.host.take()
    bob.step("take", task_id)
    assert "offered no other task" in bob.host.hook("Stop")["systemMessage"]

    bob.host.hook("SessionStart", source="clear")
    assert calls_in(bob.host.prompt()) == [{"action": "show", "task_id": task_id}]
    assert bob.is_approved("done", task_id)

    bob.host.mcp.close()
    bob.host.start()
    assert bob.host.id == bob.id
    assert not bob.is_approved("list", "")
    bob.host.work()
    wait_for(lambda: bob.is_approved("done", task_id))

    bob.alice.api("POST", f"/v1/tasks/{task_id}/close", idempotency_key=new_key())
    wait_for(lambda: not bob.is_approved("done", task_id))


def test_work_mode_ends_in_another_repository_and_says_why_it_cannot_start(worker, tmp_path):
    bob = worker()
    bob.host.work()
    assert bob.is_approved("list", "")
    bob.host.hook("PostToolBatch", cwd=str(Repository.create(tmp_path / "other").root))
    wait_for(lambda: "another repository" in bob.host.hook("Stop").get("systemMessage", ""))
    assert not bob.is_approved("list", "")

    settings = Path(bob.person.env["HOME"]) / ".claude" / "settings.json"
    settings.parent.mkdir()
    settings.write_text('{"crossSessionInbound": "hold"}')
    assert "Work mode is off. Your settings keep" in bob.host.work()["systemMessage"]
