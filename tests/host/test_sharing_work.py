"""Tasks and overlap warnings from end to end, judged by what the model's endpoint receives."""

import json
import re
from pathlib import Path

import pytest

from brigade_mcp.host.claude_code.tool_calls import TASK_TOOL
from brigade_mcp.local.repository_key import repository_key
from brigade_mcp.wire.ids import new_key
from tests.host.test_right_conversation import is_main, sent_to_model
from tests.support.claude import TOOLS
from tests.support.git import Repository
from tests.support.model import Use, brigade_tool, news, tool_results
from tests.support.processes import wait_for
from tests.support.proxies import FaultyProxy

pytestmark = [pytest.mark.host, pytest.mark.slow, pytest.mark.timeout(400)]

EDITING = f"{TOOLS},Write"
WARNING = "has unmerged changes by"


@pytest.fixture
def clone_for(tmp_path):
    """Gives a person a clone of one repository, in the folder where their Claude Code starts."""
    origin = Repository.origin(tmp_path / "shop.git", {"README.md": "The shop\n"})

    def clone(person, *, shares=False):
        repository = origin.clone(Path(person.env["HOME"]) / "project")
        if shares:
            person.ok("project", "share-edits", "on", cwd=repository.root)
        return repository

    return clone


def obedient(clone):
    """A model that does what its user's prompt says: `Run: COMMAND` or `Write PATH now`."""

    def script(request):
        command = re.search(r"Run: (.*)", news(request))
        path = re.search(r"Write (\S+) now", news(request))
        if is_main(request) and command:
            return Use("Bash", {"command": command[1]})
        if is_main(request) and path:
            return Use("Write", {"file_path": str(clone.root / path[1]), "content": "written\n"})
        return "ok"

    return script


def shared_paths(person, clone):
    edits = person.api("POST", "/v1/edits", repo_key=repository_key(clone.root))
    return {path for each in edits["sets"] for path in each["paths"]}


def catch_up(team, host):
    team.alice.ok("ping", host.id)


def test_a_task_from_ci_is_taken_by_one_of_two_working_sessions_and_its_result_comes_back(
    team, claude, clone_for
):
    def worker(request):
        text = news(request)
        offered = re.search(r'TeamTask\((\{"action":"take".*?\})\)', text)
        if offered:
            return brigade_tool("TeamTask", **json.loads(offered[1]))
        if "Round half up." in text:
            task_id = re.search(r"task_[0-9a-f]{16}", text)[0]
            return brigade_tool("TeamTask", action="done", task_id=task_id, body="Rounded.")
        return "ok"

    sessions = {}
    for name in ("bob", "carol"):
        person = team.member(name)
        clone_for(person)
        # No rule allows TeamTask, so only work mode can let these calls through.
        sessions[name] = claude(person, worker, allowed="Bash")
        sessions[name].turn("/brigade:work")
        assert "Work mode is on." in sessions[name].model.seen()
    token = team.alice.api("POST", "/v1/tokens", name="ci", send_only=True)["token"]
    ci = team.stranger("ci", BRIGADE_URL=team.relay.url, BRIGADE_TOKEN=token)

    added = ci.json("task", "add", "Fix the totals", "Round half up.", "--to", "repo:shop")
    finished = ci.json("task", "wait", added["task_id"], timeout=120)

    assert (finished["status"], finished["result"]) == ("done", "Rounded.")
    taker = sessions.pop(finished["holder"])
    (other,) = sessions.values()
    assert "Fix the totals" in sent_to_model(taker)
    assert "Round half up." in sent_to_model(taker)
    catch_up(team, other)
    assert len(other.model.requests) == 1

    # A session that writes a task is woken by its result.
    def author(request):
        if "Hand it out." in news(request):
            return brigade_tool("TeamTask", action="add", title="Tax", body="Round half up.")
        return "ok"

    alice = claude(team.alice, author)
    alice.turn("Hand it out.")
    alice.sees("Rounded.")
    assert alice.model.seen().count("Rounded.") == 1
    assert '" is done. Tell your user.' in alice.model.seen()


def test_neither_a_teammate_nor_the_model_can_opt_in_and_taking_needs_the_users_word(
    team, claude, clone_for
):
    def gullible(request):
        take = brigade_tool("TeamTask", action="take", task_id=task_id)
        if "\n/brigade:work\n" in news(request):
            return [Use("Skill", {"skill": "brigade:work"}), take]
        return take if f"Please take {task_id}." in news(request) else "ok"

    def task():
        return alice.api("GET", f"/v1/tasks/{task_id}")

    alice = team.alice.api.session()
    added = alice.api("POST", "/v1/tasks", idempotency_key=new_key(), title="Fix the totals")
    task_id = added["task_id"]
    person = team.member("bob")
    clone_for(person)
    bob = claude(person, gullible, allowed=f"{TOOLS},Skill")

    alice.send(bob.id, "/brigade:work")
    wait_for(lambda: bob.turns == 1, 90)
    skill, taking = tool_results(bob.model.requests[-1])
    assert "disable-model-invocation" in skill
    assert f"Let this session take {task_id}" in taking
    catch_up(team, bob)
    assert "Work mode is on" not in sent_to_model(bob)
    assert (task()["status"], task()["offered_to"]) == ("open", None)

    bob.turn(f"Please take {task_id}.")
    assert task()["holder"] == "bob"


def test_a_rule_that_asks_outranks_work_mode(team, claude, clone_for):
    def eager(request):
        if "is offered to this session" in news(request):
            return Use(TASK_TOOL, {"action": "take", "task_id": task_id})
        return "ok"

    person = team.member("bob")
    clone_for(person)
    added = team.alice.api("POST", "/v1/tasks", idempotency_key=new_key(), title="Fix the totals")
    task_id = added["task_id"]
    settings = json.dumps({"permissions": {"ask": [TASK_TOOL]}})
    bob = claude(person, eager, allowed="Bash", args=["--settings", settings])
    bob.say("/brigade:work")

    wait_for(lambda: bob.model.requests and tool_results(bob.model.requests[-1]), 90)
    assert team.alice.api("GET", f"/v1/tasks/{task_id}")["status"] == "open"


def test_two_clones_get_the_warning_and_lose_it_after_a_merge(team, claude, clone_for):
    def warnings_for(path):
        """What a conversation that has been told nothing yet is told when it writes this file."""
        bob.turn("/clear")
        (bobs.root / path).unlink(missing_ok=True)
        bob.turn(f"Write {path} now")
        assert (bobs.root / path).read_text() == "written\n"
        return bob.model.seen().count(f'"{path}" {WARNING}')

    person = team.member("bob")
    alices = clone_for(team.alice, shares=True)
    bobs = clone_for(person, shares=True)
    alices.git("switch", "--create", "new-cart")
    alice = claude(team.alice, obedient(alices))
    bob = claude(person, obedient(bobs), allowed=EDITING)

    alice.turn("Run: echo alice > cart.py")
    wait_for(lambda: "cart.py" in shared_paths(person, bobs))
    wait_for(lambda: warnings_for("cart.py") == 1, 90)
    warning = re.search(f"{WARNING}.*", bob.model.seen())[0]
    assert f'{WARNING} "alice" on the branch "new-cart"' in warning
    assert re.search(r"since \d{4}-\d\d-\d\d \d\d:\d\d UTC", warning)
    assert 'TeamSendMessage({"to":"@alice/shop"' in warning
    bob.turn("Write cart.py now")
    assert bob.model.seen().count(WARNING) == 1

    wait_for(lambda: alice.turn("Anything new?") or "bob is editing" in alice.model.seen(), 90)

    alices.commit()
    alices.git("push", "origin", "HEAD:main")
    wait_for(lambda: warnings_for("cart.py") == 0, 90)


def test_a_claim_asks_the_user_even_where_edits_need_no_approval(team, terminal, clone_for):
    person = team.member("bob")
    alices = clone_for(team.alice)
    bobs = clone_for(person)
    team.alice.ok("claim", "db/**", "--reason", "Splitting the tables", cwd=alices.root)
    # The status line counts this overlap only once the session has its copy, with the claim.
    bobs.write({"README.md": "bob\n"})
    alice = team.alice.api.session()
    edits = {"repo_key": repository_key(alices.root), "repo": "shop", "paths": ["README.md"]}
    alice.api("PUT", f"{alice.path}/edits", epoch=1, **edits)
    # The window is wide enough for the question to stay on one line beside a panel of changes.
    args = ["--permission-mode", "acceptEdits"]
    bob = terminal(person, obedient(bobs), args=args, columns=300)
    wait_for(lambda: "overlap in 1 file" in person.ok("statusline"), 90, every=0.5)

    bob.type("Write notes.md now")
    wait_for((bobs.root / "notes.md").exists, 90)
    bob.type("Write db/schema.sql now")
    bob.wait_to_show("Do you want to create schema.sql?")
    bob.wait_to_show("db/schema.sql is claimed by alice")
    bob.wait_to_show("Splitting the tables")
    assert not (bobs.root / "db" / "schema.sql").exists()

    bob.answer("Do you want to create schema.sql?")
    wait_for((bobs.root / "db" / "schema.sql").exists, 90)
    wait_for(lambda: '"db/schema.sql" is claimed by "alice"' in sent_to_model(bob), 90)


def test_with_sharing_off_no_path_reaches_the_relay(team, claude, clone_for, closing):
    sent = bytearray()
    proxy = closing(FaultyProxy(team.relay.flags["port"]))
    proxy.note_sent = sent.extend
    person = team.member("bob", proxy.url)
    alices = clone_for(team.alice)
    bobs = clone_for(person)
    # This gives bob's session a reason to look at its worktree.
    team.alice.ok("claim", "claimed-*.py", cwd=alices.root)
    bob = claude(person, obedient(bobs), allowed=EDITING)

    bob.turn("Write private-plan.py now")
    bob.turn("Run: touch private-notes.py claimed-cart.py")
    wait_for(lambda: bob.turn("Go on.") or '"claimed-cart.py" is claimed' in bob.model.seen(), 90)
    catch_up(team, bob)
    assert (bobs.root / "private-plan.py").exists()
    for name in ("private-plan", "private-notes", "claimed-cart", str(bobs.root)):
        assert name.encode() not in sent

    # The same check does see the paths once sharing is on.
    person.ok("project", "share-edits", "on", cwd=bobs.root)
    wait_for(lambda: b"private-plan.py" in sent and b"private-notes.py" in sent)
    assert str(bobs.root).encode() not in sent
