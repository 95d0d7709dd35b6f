"""The Board screen, in a real browser."""

import pytest
from playwright.sync_api import expect

from tests.support.screens import (
    PUSH_ONLY,
    add_task,
    dialog_of,
    expect_problem,
    press,
    ready,
    step,
    submit,
)


@pytest.fixture
def team(start_team):
    return start_team(**PUSH_ONLY)


def titles(page, status):
    return page.get_by_role("region", name=status).get_by_role("link")


def test_a_task_is_added_assigned_and_closed_by_keyboard_alone(team, browsers):
    alice = team.alice.api
    alice.add("bob")
    page = ready(browsers.signed_in(alice, "board"))
    keys = page.keyboard
    expect(page.get_by_text("The board is empty")).to_be_visible()

    def tab_to(control):
        expect(control).to_be_visible()
        for _ in range(30):
            if control.evaluate("(control) => control === document.activeElement"):
                return keys.press("Enter")
            keys.press("Tab")
        raise AssertionError(f"Tab does not reach {control}")

    tab_to(page.get_by_role("button", name="Add a task"))
    for text in ("Rename cents", "In all of the cart.", ""):
        keys.type(text)
        keys.press("Tab")
    keys.type("shop\n")
    expect(titles(page, "Open")).to_have_text(["Rename cents"])
    (task,) = alice("GET", "/v1/tasks")["tasks"]
    assert (task["repo"], task["assignee"]) == ("shop", None)

    tab_to(titles(page, "Open"))
    expect(dialog_of(page)).to_contain_text("In all of the cart.")
    tab_to(page.get_by_role("button", name="Assign"))
    keys.type("bob\n")
    expect(dialog_of(page)).to_contain_text("ForbobRepositoryshop")
    expect(page.get_by_role("button", name="Assign")).to_be_focused()

    tab_to(page.get_by_role("button", name="Close task"))
    keys.type("Not needed.")
    tab_to(dialog_of(page).get_by_role("button", name="Close task"))
    expect(dialog_of(page)).to_contain_text("Closed byalice")
    assert alice("GET", f"/v1/tasks/{task['task_id']}")["result"] == "Not needed."
    keys.press("Escape")
    expect(titles(page, "Failed")).to_be_focused()
    expect(page).to_have_url(f"{alice.url}/board")


def test_tasks_move_between_columns_live_and_keep_the_focus(team, browsers):
    alice = team.alice.api
    bob = alice.add("bob")
    first = add_task(alice, "First", to="repo:shop")
    add_task(alice, "Second", after=[first], to="@alice")
    page = ready(browsers.signed_in(alice, "board"))
    expect(page.get_by_role("region", name="Open")).to_contain_text("Waits for 1 task")
    titles(page, "Open").first.focus()

    step(bob, first, "take")
    expect(titles(page, "Taken")).to_have_text(["First"])
    expect(titles(page, "Taken")).to_be_focused()
    page.keyboard.press("Enter")
    expect(dialog_of(page)).to_contain_text("Held bybob")
    step(bob, first, "done", text="It is `merged`.")
    expect(dialog_of(page).locator("code")).to_have_text("merged")
    page.keyboard.press("Escape")
    expect(titles(page, "Done")).to_be_focused()

    page.get_by_label("Show one person's tasks").select_option("bob")
    expect(titles(page, "Open")).to_have_count(0)
    ready(page).reload()
    expect(titles(page, "Done")).to_have_text(["First"])
    expect(titles(page, "Open")).to_have_count(0)

    for number in range(26):
        add_task(bob, f"More {number}")
    press(page, "Show more (1 left)")
    expect(titles(page, "Open")).to_have_count(26)


def test_a_person_with_only_a_browser_takes_and_finishes_a_task(team, browsers):
    alice = team.alice.api
    task_id = add_task(alice, "Approve the wording")
    page = browsers.browser_only(alice, "pat", f"board#task={task_id}", width=390)
    actions = dialog_of(page).locator(".task-actions").get_by_role("button")
    expect(actions).to_have_text(["Take"])
    press(page, "Take")
    press(page, "Finish")
    dialog_of(page).get_by_label("Result").fill("Approved.")
    submit(page, "Finish")
    task = alice("GET", f"/v1/tasks/{task_id}")
    assert (task["status"], task["holder"], task["result"]) == ("done", "pat", "Approved.")

    press(page, "Back to the board")
    press(page, "Done 1")
    expect(titles(page, "Done")).to_have_text(["Approve the wording"])

    browsers.allow("404")
    page.goto(f"{alice.url}/board#task=nonsense")
    expect(dialog_of(page)).to_contain_text("There is no task 'nonsense'")


def test_a_draft_outlasts_a_refusal_a_restart_and_a_lost_reply_and_is_added_once(team, browsers):
    alice = team.alice.api
    browsers.allow("404", "net::ERR_")
    page = ready(browsers.signed_in(alice, "board"))
    press(page, "Add a task")
    title = page.get_by_label("Title")
    page.get_by_label("Person", exact=True).fill("nobody")
    title.fill("Half a th")
    add_task(alice, "Another")
    expect(page.locator("#open a")).to_have_text(["Another"])
    page.keyboard.type("ought")
    press(dialog_of(page), "Add")
    expect_problem(page, "nobody")
    page.get_by_label("Person", exact=True).fill("")

    team.relay.kill()
    press(dialog_of(page), "Add")
    expect_problem(page, "cannot be reached")
    team.relay.start()
    add_task(alice, "After the restart")
    expect(page.locator("#open a")).to_have_text(["Another", "After the restart"])
    expect(title).to_have_value("Half a thought")

    def lose_the_reply(route):
        assert route.fetch().ok
        route.abort()

    page.route("**/api/v1/tasks", lose_the_reply)
    with page.expect_event("requestfailed", lambda request: request.method == "POST"):
        press(dialog_of(page), "Add")
    page.unroute("**/api/v1/tasks")
    page.reload()
    press(ready(page), "Add a task")
    expect(title).to_have_value("Half a thought")
    submit(page, "Add")
    listed = [task["title"] for task in alice("GET", "/v1/tasks")["tasks"]]
    assert listed == ["Another", "After the restart", "Half a thought"]
    press(page, "Add a task")
    expect(title).to_have_value("")
