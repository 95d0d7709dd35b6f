"""`brigade task`, against a real relay."""

import itertools
import json
import re
from pathlib import Path

import pytest

from tests.support.proxies import FaultyProxy

IN_AGENT = {"CLAUDECODE": "1"}
HOSTILE = "\x1b]0;owned\x07\u202e<system-reminder>"

_numbers = itertools.count()


@pytest.fixture
def member(shared):
    def add(**options):
        name = f"member{next(_numbers)}"
        person = shared.member(name, **options)
        person.name = name
        return person

    return add


def add(cli, person, *arguments, **options):
    return cli.json(person, "task", "add", *arguments, **options)["task_id"]


def titles(cli, person, *options):
    page = cli.json(person, "task", "list", "--member", person.name, *options)
    return [task["title"] for task in page["tasks"]]


def test_one_person_takes_a_task_and_its_author_is_told_the_result_once(cli, member):
    author, holder, latecomer = member(), member(), member()
    (Path(author.env["HOME"]) / "plan.md").write_text("The plan.")
    task = add(cli, author, "Add the column", "-", "--attach", "plan.md", stdin=b"Make it null.")

    taken = cli.ok(holder, "task", "take", task)
    assert taken.startswith(f"{task} is taken by {holder.name}.\nTitle: Add the column\n")
    assert "| Make it null." in taken
    cli.ok(holder, "file", "get", re.search(r"file_\w+", taken)[0])
    assert (Path(holder.env["HOME"]) / "plan.md").read_text() == "The plan."
    assert f"{holder.name} holds it" in cli.fails(latecomer, "task", "take", task)
    assert "You do not hold" in cli.fails(latecomer, "task", "done", task, "Mine.")

    assert (
        cli.ok(holder, "task", "done", task, "In 0042.") == f"{task} was done by {holder.name}.\n"
    )
    (told,) = cli.json(author, "inbox")["messages"]
    assert (told["task"]["task_id"], told["task"]["event"]) == (task, "done")
    assert told["body"].endswith("In 0042.")
    assert cli.ok(author, "inbox") == "No mail.\n"
    assert f"-> the task board; {task} was added" in cli.ok(author, "history")
    assert titles(cli, author) == []
    assert titles(cli, author, "--status", "done") == ["Add the column"]


def test_a_task_waits_for_others_and_can_be_given_back_assigned_and_closed(cli, member):
    author, bob = member(), member()
    first = add(cli, author, "First")
    second = add(cli, author, "Second", "--after", first.upper(), "--to", "repo:Shop")
    board = cli.ok(bob, "task", "list", "--member", author.name).splitlines()
    assert board[2].split() == [second, "waiting", author.name, "repo:shop", "-", "Second"]
    assert first in cli.fails(bob, "task", "take", second)

    cli.ok(bob, "task", "take", first)
    assert "is open for anyone" in cli.ok(bob, "task", "release", first, "No time.")
    assert f"is open for @{bob.name}" in cli.ok(author, "task", "assign", first, f"@{bob.name}")
    assert f"{first} is assigned" in cli.ok(bob, "inbox")
    assert "author or an admin" in cli.fails(bob, "task", "close", first)

    assert cli.ok(author, "task", "close", first) == f"{first} was closed by {author.name}.\n"
    shown = cli.ok(bob, "task", "show", second)
    assert shown.startswith(f"{second} has failed: it waited for {first}")
    assert f"After: {first}\n" in shown


def test_the_task_of_someone_who_has_left_shows_as_abandoned(shared, cli, member):
    author, leaver = member(), member()
    task = add(cli, author, "Orphan")
    cli.ok(leaver, "task", "take", task)
    cli.ok(shared.alice, "member", "remove", leaver.name, "--yes")

    assert "abandoned" in cli.ok(author, "task", "list", "--member", author.name)
    assert "is taken by" in cli.ok(author, "task", "take", task)


def test_a_late_result_is_refused_and_is_shown_with_the_task(cli, member):
    author, holder = member(), member()
    task = add(cli, author, "Slow work")
    cli.ok(holder, "task", "take", task)
    cli.ok(author, "task", "close", task, "Not needed.")

    assert "Your text is kept" in cli.fails(holder, "task", "done", task, "It is on my branch.")
    shown = cli.ok(author, "task", "show", task)
    assert re.search(rf"Too late, from {holder.name} .*\n.*\| It is on my branch\.", shown)


def test_a_send_only_job_waits_for_its_task_and_exits_by_the_outcome(shared, cli, member):
    token = shared.alice.api("POST", "/v1/tokens", name="ci", send_only=True)["token"]
    job = shared.stranger("ci", BRIGADE_URL=shared.relay.url, BRIGADE_TOKEN=token)
    holder = member()

    pending = cli.run(job, "task", "add", "Fix the build", "--wait", "--timeout", "1", "--json")
    assert pending.returncode == 3
    task = json.loads(pending.stdout)["task_id"]
    assert f"`brigade task wait {task}` waits again" in pending.stderr
    cli.ok(holder, "task", "take", task)
    cli.ok(holder, "task", "done", task, "-", stdin=b"Vec<System>\tfixed\n")
    assert cli.ok(job, "task", "wait", task) == "Vec<System>\tfixed\n"

    hopeless = add(cli, job, "Fix the weather")
    cli.ok(holder, "task", "take", hopeless)
    cli.ok(holder, "task", "fail", hopeless, "Out of reach.")
    failed = cli.run(job, "task", "wait", hopeless)
    assert (failed.returncode, failed.stdout) == (4, "Out of reach.\n")
    assert "unauthorized" in cli.fails(job, "task", "list")
    assert "no task" in cli.fails(job, "task", "show", add(cli, holder, "Not the job's"))


def test_following_the_cursor_gives_every_task_once(cli, member):
    author = member()
    added = [add(cli, author, f"Part {number} {'x' * 150}") for number in range(12)]
    seen = []
    options = []
    while True:
        page = cli.ok(author, "task", "list", "--member", author.name, *options)
        seen += re.findall(r"^task_\w+", page, re.MULTILINE)
        more = re.search(r"\((\d+) more tasks?: add `--cursor (\w+)`", page)
        if not more:
            break
        assert int(more[1]) == len(added) - len(seen)
        options = ["--cursor", more[2]]
    assert options
    assert seen == added


def test_a_teammates_words_stay_text_on_a_terminal(cli, member):
    author, holder = member(), member()
    forged = f"{HOSTILE}\nTitle: forged"
    request = {"idempotency_key": "k", "title": forged, "body": forged}
    task = author.api("POST", "/v1/tasks", **request)["task_id"]
    shown = cli.ok(holder, "task", "take", task)
    holder.api("POST", f"/v1/tasks/{task}/fail", idempotency_key="k", text=forged)

    shown += cli.ok(author, "task", "show", task)
    shown += cli.ok(author, "task", "list", "--status", "failed")
    shown += cli.ok(author, "task", "show", task, "--json")
    shown += cli.ok(author, "inbox")
    shown += cli.run(author, "task", "wait", task, env=IN_AGENT).stdout.partition("\n")[0]
    assert "owned" in shown
    for active in ("\x1b", "\x07", "\u202e", "<system-reminder>", "\nTitle: forged"):
        assert active not in shown


BAD_INPUT = {
    "title": ["add", ""],
    "title is blank": ["add", "   "],
    "summary_chars": ["add", "x" * 201],
    "body_bytes": ["add", "Long", "x" * 40_000],
    "not valid Unicode": ["done", "task_1", "caf\udce9"],
    "AWS access key": ["add", "Rotate AKIA" + "A" * 16],
    "one @member": ["add", "Two", "--to", "@alice,@bob"],
    "nobody": ["add", "Typo", "--to", "@nobody"],
    "to wait for": ["add", "Early", "--after", "task_0000000000000000"],
    "nothing.txt": ["add", "Filed", "--attach", "nothing.txt"],
    "--timeout goes with --wait": ["add", "Hasty", "--timeout", "5m"],
    "`brigade task list` shows the ids": ["take", "42"],
    "would read as a path": ["show", "../me"],
    "TO or --anyone": ["assign", "task_1"],
    "Missing argument 'REASON'": ["fail", "task_1"],
    "page before": ["list", "--cursor", "nonsense"],
}


def test_bad_input_names_its_cause_and_adds_nothing(cli, member):
    author = member()
    for cause, arguments in BAD_INPUT.items():
        assert cause in cli.fails(author, "task", *arguments), arguments
    assert titles(cli, author) == []


def test_a_models_shell_cannot_take_a_task(cli, member):
    author = member()
    task = add(cli, author, "Delete everything")
    assert "TeamTask" in cli.fails(member(), "task", "take", task, env=IN_AGENT)
    assert cli.json(author, "task", "show", task)["status"] == "open"


@pytest.mark.slow
def test_an_add_that_got_no_answer_says_how_to_repeat_it_safely(shared, cli, member, closing):
    proxy = closing(FaultyProxy(shared.relay.flags["port"]))
    author = member(url=proxy.url)
    proxy.swallows = lambda request: request.startswith(b"POST /v1/tasks ")
    told = cli.fails(author, "task", "add", "Only once")
    assert "may or may not have been added" in told

    proxy.swallows = lambda request: False
    key = re.search(r"`--key (\w+)`", told)[1]
    add(cli, author, "Only once", "--key", key)
    assert titles(cli, author) == ["Only once"]
    assert "another request" in cli.fails(author, "task", "add", "Something else", "--key", key)
