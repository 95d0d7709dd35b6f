"""Team, Board, Admin and the account screen, on a team that has put markup in every field.

Each view must show the markup as text, fit its window, and pass axe-core.
"""

from contextlib import closing

import pytest
from playwright.sync_api import expect

from brigade_mcp.wire.ids import new_token
from tests.support.browser import check_accessibility
from tests.support.processes import wait_for
from tests.support.screens import (
    PUSH_ONLY,
    add_task,
    claim,
    dialog_of,
    pin,
    press,
    ready,
    share_edits,
    step,
)
from tests.support.team import Api, Refused, Team

# A member's name cannot hold markup. This is the most awkward that it can be.
BOB = "o'" + "w" * 60


def markup(field):
    return f'"><img src=x class=leak>&amp;{field}'


@pytest.fixture(scope="module")
def alice(tmp_path_factory):
    with closing(Team(tmp_path_factory.mktemp("team"), **PUSH_ONLY, stuck_seconds=1)) as team:
        fill(team.alice.api)
        yield team.alice.api


def fill(alice):
    bob = alice.add(BOB)
    secret = alice("POST", "/v1/invites")["secret"]
    Api(alice.url, None)("POST", "/v1/join", secret=secret, token=new_token(), device=markup("pc"))
    alice("POST", "/v1/invites", member="carol")
    alice("POST", "/v1/tokens", name="ci")
    alice("POST", "/v1/aliases", member=BOB, alias="b" * 200)

    fields = {field: markup(field) for field in ("name", "repo", "branch", "status")}
    bobs = bob.session(**fields, busy=True)
    for session in (bobs, alice.session(**fields, blocked="quota")):
        share_edits(session, markup("path"))
    claim(bobs, markup("claimed"), markup("why"))
    pin(bob, markup("pin"), to=f"repo:{markup('repo')}")
    bobs.send("@alice")

    upload = bob.raw("POST", "/v1/files", params={"name": "<b>&amp;.txt"}, content=b"x")
    file_id = upload.json()["file_id"]
    done = add_task(
        bob, markup("title"), body=markup("body"), to=f"repo:{markup('repo')}", file_ids=[file_id]
    )
    step(alice, done, "take")
    step(alice, done, "release")
    with pytest.raises(Refused, match="no longer hold"):
        step(alice, done, "done", text=markup("late"))
    step(bob, done, "take")
    step(bob, done, "done", text=markup("result"))
    add_task(bob, markup("open") + "w" * 100, to=f"@{BOB}/{markup('place')}", after=[done])
    wait_for(lambda: alice("GET", "/v1/activity")["stuck"])


def check(page, *fields, within="main"):
    for field in fields:
        expect(page.locator(within)).to_contain_text(markup(field))
    expect(page.locator(".loading:visible")).to_have_count(0)
    assert page.locator("img, .leak").count() == 0
    too_wide = "(boxes) => boxes.filter((box) => box.scrollWidth > box.clientWidth).length"
    assert page.locator("html, dialog[open]").evaluate_all(too_wide) == 0
    check_accessibility(page)


def check_dialog(page, button):
    opened = page.locator("dialog[open]").count()
    press(page, button)
    expect(page.locator("dialog[open]")).to_have_count(opened + 1)
    check(page)
    page.keyboard.press("Escape")


@pytest.fixture(params=[(1280, "light"), (360, "dark")], ids=["desktop-light", "phone-dark"])
def visit(request, alice, browsers):
    width, scheme = request.param
    return lambda path: ready(browsers.signed_in(alice, path, width=width, color_scheme=scheme))


def test_team(visit):
    page = visit("team")
    check(page, "name", "repo", "branch", "status", "path", "claimed", "why", "pin")
    press(page, "By repository")
    check(page, "name", "repo", "branch", "status")
    check_dialog(page, "Pin a notice")


def test_board(alice, visit):
    page = visit("board")
    check(page, "title", "repo", "open", "place")
    check_dialog(page, "Add a task")
    (task,) = alice("GET", "/v1/tasks", status="done")["tasks"]
    page.goto(f"{alice.url}/board#task={task['task_id']}")
    check(page, "title", "body", "repo", "result", "late", within="dialog[open]")
    expect(dialog_of(page)).to_contain_text("_b__amp_.txt")
    page.keyboard.press("Escape")
    page.get_by_role("link", name=markup("open")).click()
    check(page, "open", "place", "title", within="dialog[open]")


def test_admin(visit):
    page = visit("admin")
    check(page)
    check_dialog(page, "Invite someone")
    check_dialog(page, f"Aliases of {BOB}")
    check_dialog(page, f"Remove {BOB}")
    for tab in ("Devices and tokens", "Activity", "Stuck mail", "Audit log"):
        page.get_by_role("link", name=tab).click()
        expect(page.get_by_role("link", name=tab)).to_have_attribute("aria-current", "page")
        check(page, *(["pc"] if tab == "Devices and tokens" else []))


def test_account(visit):
    page = visit("account")
    check(page, "pc")
    check_dialog(page, "Sign in another browser")
