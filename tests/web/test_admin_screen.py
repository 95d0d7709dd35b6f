"""The Admin and account screens, in a real browser."""

import re
from contextlib import closing

import pytest
from playwright.sync_api import expect

from brigade_mcp.wire.address import Invite
from brigade_mcp.wire.ids import new_key
from tests.support.processes import wait_for
from tests.support.screens import (
    PUSH_ONLY,
    dialog_of,
    expect_problem,
    press,
    ready,
    row,
    submit,
)
from tests.support.team import Api, Refused, Team

TABS = ("members", "tokens", "activity", "stuck", "audit")


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    flags = {**PUSH_ONLY, "failed_logins_per_minute": 10**6}
    with closing(Team(tmp_path_factory.mktemp("team"), **flags)) as team:
        yield team


def name_of(api):
    return api("GET", "/v1/me")["member"]


def is_refused(api):
    return api.raw("GET", "/v1/me").status_code == 401


def shown_secret(page):
    """The text that a dialog shows once. The dialog is then closed."""
    secret = dialog_of(page).locator("pre").text_content()
    submit(page, "Close")
    return secret


def invite(page, name, way="Claude Code"):
    press(page, "Invite someone")
    dialog_of(page).get_by_label("Name").fill(name)
    dialog_of(page).get_by_label(way).check()
    submit(page, "Make the invite")
    return shown_secret(page)


def secret_in(message):
    return Invite.parse(re.search(r"brigade1_\w+", message)[0]).secret


def test_an_admin_invites_revokes_and_removes(admin, browsers, name):
    browsers.allow("401")
    page = ready(browsers.signed_in(admin, "admin"))

    message = invite(page, name)
    assert message.startswith(f"{name}, you are invited")
    press(page, f"Revoke the invite for {name}")
    submit(page, "Revoke")
    expect(row(page, "Open invites", name)).to_have_count(0)
    with pytest.raises(Refused, match="was revoked"):
        admin.join(secret_in(message))

    laptop = admin.join(secret_in(invite(page, name)))
    expect(row(page, "Members", name)).to_be_visible()
    expect(row(page, "Open invites", name)).to_have_count(0)
    theirs = ready(browsers.signed_in(laptop))
    page.get_by_role("link", name="Devices and tokens").click()
    page.get_by_label("Filter devices").fill(f"{name} browser")
    expect(row(page, "People's devices", name)).to_have_count(1)
    press(row(page, "People's devices", name), re.compile("^Revoke"))
    submit(page, "Revoke")
    expect(theirs.get_by_role("heading", name="You are signed out")).to_be_visible()
    assert not is_refused(laptop)

    page.get_by_role("link", name="Members").click()
    press(page, f"Remove {name}")
    submit(page, "Cancel")
    assert not is_refused(laptop)
    press(page, f"Remove {name}")
    submit(page, "Remove")
    assert is_refused(laptop)
    expect(row(page, "Members", name)).to_have_count(0)
    expect(page.get_by_role("heading", name="Members")).to_be_focused()

    page.get_by_role("link", name="Audit log").click()
    page.get_by_label("Filter entries").fill(f"alice {name}")
    actions = ["Removed a member", "Revoked a token", "Made an invite", "Revoked an invite"]
    expect(page.get_by_role("rowheader")).to_have_text([*actions, "Made an invite"])


def test_the_link_in_a_browser_invite_makes_a_member(admin, browsers, name):
    page = ready(browsers.signed_in(admin, "admin"))
    theirs = browsers.visit(invite(page, name, "Only a browser").splitlines()[-1])
    theirs.get_by_role("button", name="Join").click()
    expect(theirs.locator("#account")).to_have_text(name)
    expect(row(page, "Members", name)).to_be_visible()

    page.get_by_role("link", name="Devices and tokens").click()
    press(row(page, "People's devices", name), re.compile("^Revoke"))
    expect(dialog_of(page)).to_contain_text(f"{name} has no other device")


def test_roles_and_aliases_change_and_a_former_admin_loses_the_page(admin, member, browsers):
    browsers.allow("403", "409")
    bob = name_of(member)
    page = ready(browsers.signed_in(admin, "admin"))

    def set_role(who, role):
        press(page, f"Role of {who}")
        dialog_of(page).get_by_role("radio", name=re.compile(f"^{role}")).check()
        press(page, "Save")

    set_role("alice", "Member")
    expect_problem(page, "alice is the last admin")
    submit(page, "Cancel")
    set_role(bob, "Admin")
    expect(row(page, "Members", bob)).to_contain_text("Admin")
    expect(page.get_by_role("button", name=f"Role of {bob}")).to_be_focused()
    theirs = ready(browsers.signed_in(member, "admin#audit"))
    set_role(bob, "Member")
    expect(theirs.get_by_role("main")).to_contain_text("This page is for admins")
    expect(theirs.locator("table")).to_have_count(0)

    press(page, f"Aliases of {bob}")
    page.get_by_label("New alias").fill("alice")
    press(page, "Add alias")
    expect_problem(page, "is the name of a member")
    page.get_by_label("New alias").fill(f"{bob}@example.com")
    page.keyboard.press("Enter")
    listed = page.locator("#member-table")
    expect(listed).to_contain_text(f"{bob}@example.com")
    press(page, f"Remove {bob}@example.com")
    expect(listed).not_to_contain_text(f"{bob}@example.com")


def test_a_bots_token_is_made_rotated_and_revoked(admin, browsers, name):
    page = ready(browsers.signed_in(admin, "admin#tokens"))

    def shown_token():
        variables = dict(line.split("=") for line in shown_secret(page).splitlines())
        return Api(variables["BRIGADE_URL"], variables["BRIGADE_TOKEN"])

    press(page, "Make a token")
    page.get_by_label("Bot's name").fill(name)
    page.get_by_label("Send only").check()
    submit(page, "Make the token")
    old = shown_token()
    assert old("GET", "/v1/me")["send_only"]

    press(page, f"Rotate the token of {name}")
    submit(page, "Rotate")
    new = shown_token()
    assert new.token not in page.evaluate("JSON.stringify(localStorage) + document.body.innerHTML")
    old_row = row(page, "Bots' tokens", old("GET", "/v1/me")["token_id"])
    expect(old_row).to_contain_text("in 1 day")
    press(old_row, f"Revoke the token of {name}")
    submit(page, "Revoke")
    assert is_refused(old)
    assert name_of(new) == name


def test_the_chart_counts_mail_and_stuck_mail_shows_why_but_no_text(start_team, browsers):
    alice = start_team(**PUSH_ONLY, stuck_seconds=1).alice.api
    page = ready(browsers.signed_in(alice, "admin#stuck"))
    expect(page.get_by_text("No mail is stuck")).to_be_visible()
    bobs = alice.add("bob").session()
    alice.add("carol")
    bobs.send("@carol", "For carol alone")
    wait_for(lambda: alice("GET", "/v1/activity")["stuck"])
    page.reload()
    expect(row(page, "Stuck mail", "bob to carol")).to_contain_text("has no session online")
    assert "For carol alone" not in page.content()

    bobs.send("@carol")
    bobs.send("@carol", kind="question")
    bobs.send("#general")
    page.get_by_role("link", name="Activity").click()
    expect(page.locator("figcaption")).to_have_text("Messages 2Questions 1Posts 1")
    expect(page.get_by_role("img", name="4 messages in all")).to_be_visible()
    expect(row(page, "Messages by member", "bob").get_by_role("cell").nth(1)).to_have_text("4")
    for label, bars in (("24 hours", 24), ("30 days", 30)):
        press(page, label)
        expect(page.locator(".bar")).to_have_count(bars)
        expect(page.locator("figcaption")).to_have_text("Messages 2Questions 1Posts 1")


def test_a_member_reaches_no_admin_page_and_none_of_its_data(admin, member, browsers):
    browsers.allow("403")
    admin("POST", "/v1/invites", member=f"x{new_key()[:8]}")
    page = ready(browsers.signed_in(member))
    screens = page.get_by_role("navigation", name="Screens").get_by_role("link")
    expect(screens).to_contain_text(["Team", "Conversations", "Board"])
    expect(screens).to_have_count(3)
    for tab in TABS:
        assert page.goto(f"{admin.url}/admin?{tab}#{tab}").status == 403
        expect(page.get_by_role("heading")).to_have_text("This page is for admins")

    def get(path):
        return page.request.get(f"{admin.url}/api/v1/{path}")

    assert [get(path).status for path in ("audit", "activity", "activity/timeline")] == [403] * 3
    assert get("invites").json()["invites"] == []
    assert {token["member"] for token in get("tokens").json()["tokens"]} == {name_of(member)}


def test_a_person_adds_and_revokes_their_own_devices_and_signs_out(admin, browsers, name):
    browsers.allow("401")
    page = ready(browsers.browser_only(admin, name, "account", role="admin"))
    devices = page.get_by_role("table", name="Your devices").get_by_role("rowheader")
    expect(devices).to_contain_text(["This browser"])
    expect(devices).to_have_count(1)
    expect(page.get_by_text("your only way in")).to_be_visible()

    press(page, "Add a computer with Claude Code")
    laptop = admin.join(secret_in(shown_secret(page)))
    assert name_of(laptop) == name
    press(page, "Sign in another browser")
    phone = browsers.visit(shown_secret(page))
    phone.get_by_role("button", name="Sign in").click()
    expect(phone.locator("#account")).to_have_text(name)
    expect(devices).to_have_count(3)
    expect(page.get_by_text("your only way in")).to_be_hidden()

    press(page, f"Revoke {name}'s test")
    submit(page, "Revoke")
    assert is_refused(laptop)
    press(page, "Sign out of this browser")
    press(dialog_of(page), "Sign out")
    expect(page).to_have_url(f"{admin.url}/")
    assert page.request.get(f"{admin.url}/api/v1/me").status == 401
    admin("DELETE", f"/v1/members/{name}")
