"""What a task has, whom it is for, and the board's pages."""

import pytest

from brigade_mcp.wire import api
from tests.support.checks import refused
from tests.tasks.people import ids


def test_every_member_can_read_a_task_with_its_body_and_files(office):
    file = office.team.upload(office.alice.caller, b"log", "build.log")
    added = office.alice.add(" Fix the build ", body="It broke\x00 🙂", file_ids=[file.file_id])

    task = office.bob.see(added)
    assert (task.title, task.body) == ("Fix the build", "It broke\x00 🙂")
    assert (task.status, task.author, task.holder) == ("open", "alice", None)
    assert task.files == [file]
    assert office.team.download(office.bob.caller, file.file_id) == b"log"
    assert office.bob.see(office.alice.add("Only a title")).body == ""


def test_another_team_knows_nothing_of_a_task(open_office):
    office = open_office()
    file = office.team.upload(office.alice.caller)
    task = office.alice.add("Quarterly figures", file_ids=[file.file_id])
    other = open_office()
    assert other.alice.board() == other.alice.search("quarterly") == []
    attempts = [
        lambda: other.alice.see(task),
        lambda: other.alice.thread(task),
        lambda: other.alice.add(after=ids(task)),
        lambda: other.team.download(other.alice.caller, file.file_id),
    ]
    for attempt in attempts:
        with refused("not_found"):
            attempt()


def test_a_retry_adds_one_task_and_a_reused_key_is_refused(office):
    first = office.alice.add("Once", idempotency_key="key", to="@bob")
    assert office.alice.add("Once", idempotency_key="key", to="@bob") == first
    for change in ({"title": "Twice"}, {"to": "@carol"}, {"body": "More"}, {"after": ids(first)}):
        with refused("conflict", "idempotency key"):
            office.alice.add(**{"title": "Once", "to": "@bob"} | change, idempotency_key="key")
    assert ids(*office.alice.board()) == ids(first)
    assert office.bob.events() == [("assigned", first.task_id)]


def test_an_address_gives_the_repository_and_the_assignee(office):
    office.bob.call(api.ALIAS, member="bob", alias="bob@example.com")
    meanings = {
        None: (None, None),
        "@all": (None, None),
        "Repo: Shop": ("shop", None),
        "@Bob": (None, "bob"),
        "bob@example.com/shop": ("shop", "bob"),
    }
    for to, meaning in meanings.items():
        task = office.alice.add(to=to)
        assert (task.repo, task.assignee) == meaning


def test_bad_input_is_refused_by_its_cause_and_adds_nothing(office):
    office.add_bot("ci", send_only=True)
    cases = [
        ({"title": " \n"}, "invalid_input", "title is blank"),
        ({"title": "x" * 201}, "invalid_input", "summary_chars"),
        ({"body": "x" * 32_769}, "invalid_input", "body_bytes"),
        ({"to": "@nobody"}, "not_found", "nobody"),
        ({"to": "@bob,@carol"}, "invalid_input", "one @member"),
        ({"to": "#general"}, "invalid_input", "one @member"),
        ({"to": "repo:"}, "invalid_input", "name is missing"),
        ({"to": "@ci"}, "invalid_input", "can only send"),
        ({"after": ["task_0"]}, "not_found", "no task 'task_0'"),
        ({"file_ids": ["file_0"]}, "not_found", "no file 'file_0'"),
        ({"from_session_id": office.bob.open().id}, "unauthorized", "another member's"),
    ]
    for fields, code, words in cases:
        with refused(code, words):
            office.alice.add(**fields)
    assert office.alice.board() == []


def test_each_limit_passes_and_one_more_is_refused(open_office):
    office = open_office(unfinished_tasks=4, task_dependencies=2)
    tasks = [office.alice.add("x" * 200), office.alice.add(), office.alice.add()]
    with refused("invalid_input", "task_dependencies"):
        office.alice.add(after=ids(*tasks))
    office.alice.add(after=ids(tasks[0], tasks[1], tasks[0]))
    with refused("rate_limited", "unfinished_tasks"):
        office.bob.add()
    office.bob.do(tasks[0])
    assert office.bob.add().status == "open"


def test_adding_and_taking_count_as_sends_but_a_result_is_never_turned_away(open_office):
    office = open_office(session_sends_per_minute=2)
    first = office.alice.add()
    second = office.alice.add()
    office.alice.send("@bob", from_session_id=office.alice.open().id)
    with refused("rate_limited", "session_sends_per_minute"):
        office.alice.add()
    office.bob.send("@carol")
    office.bob.take(first)
    with refused("rate_limited"):
        office.bob.take(second)
    assert office.bob.finish(first).status == "done"


def test_a_send_only_token_adds_tasks_and_sees_only_its_own(office):
    ci = office.add_bot("ci", send_only=True)
    own = ci.add()
    office.bob.do(own, "Fixed.")
    assert ci.see(own).result == "Fixed."
    assert office.bob.inbox() == []
    with refused("not_found"):
        ci.see(office.alice.add())


def test_the_board_is_filtered_by_status_repository_and_member(office):
    for_shop = office.alice.add(to="repo:shop")
    for_bob = office.alice.add(to="@bob")
    taken = office.bob.take(office.carol.add())
    done = office.carol.do(office.alice.add())

    def listed(**query):
        return ids(*office.alice.board(**query))

    assert listed() == ids(for_shop, for_bob, taken)
    assert listed(status="taken") == ids(taken)
    assert listed(status="done") == ids(done)
    assert listed(repo="repo:Shop") == ids(for_shop)
    assert listed(member="bob") == ids(for_bob, taken)


@pytest.mark.parametrize("status", ["open", "done"])
def test_pages_are_bounded_and_skip_nothing(open_office, status):
    office = open_office(page_bytes=1200)
    tasks = [office.alice.add() for _ in range(5)]
    if status == "done":
        tasks = [office.bob.do(task) for task in tasks][::-1]
    page = office.bob.call(api.TASKS, status=status)
    assert len(page.tasks) == 5 - page.left < 5
    seen = page.tasks
    while page.next:
        page = office.bob.call(api.TASKS, status=status, after=page.next, limit=1)
        seen += page.tasks
    assert ids(*seen) == ids(*tasks)
    with refused("invalid_input", "`after`"):
        office.bob.board(after="task_0")
