"""What the gateways add to the web app, in a real browser."""

from playwright.sync_api import expect

from tests.support.processes import wait_for
from tests.support.screens import press, ready
from tests.support.team import Api
from tests.web.chatting import message, place


def test_a_member_turns_their_away_notices_off_and_on(member, browsers):
    page = ready(browsers.signed_in(member, "account"))
    press(page, "Turn off")
    expect(page.locator("#away-notices")).to_contain_text("They are off.")
    assert member("GET", "/v1/me")["away_notices"] is False
    page.reload()
    press(ready(page), "Turn on")
    expect(page.locator("#away-notices")).to_contain_text("They are on.")
    assert member("GET", "/v1/me")["away_notices"] is True


def test_mail_that_was_read_in_the_web_app_causes_no_notice(admin, member, browsers):
    notify = Api(admin.url, admin("POST", "/v1/tokens", name="notify", gateway="notify")["token"])
    name = member("GET", "/v1/me")["member"]
    sent = admin.session().send(f"@{name}", kind="question")
    assert notify("GET", f"/v1/members/{name}/waiting")["mail"]
    ready(browsers.signed_in(member, place(thread=sent["message_id"])))
    wait_for(lambda: not notify("GET", f"/v1/members/{name}/waiting")["mail"])
    assert admin.status(sent["message_id"]) == "accepted"


def test_a_post_from_slack_names_its_writer_and_the_gateway(admin, member, browsers):
    token = admin("POST", "/v1/tokens", name="slack", gateway="slack")["token"]
    author = {"service": "Slack", "name": "<b>alice</b> (U1)"}
    Api(admin.url, token).session().send("#general", "Shall we ship?", author=author)
    page = ready(browsers.signed_in(member, place(channel="general")))
    byline = message(page, "Shall we ship?").locator(".byline")
    expect(byline.locator("b")).to_have_text("slack")
    expect(byline).to_contain_text("for Slack user <b>alice</b> (U1)")
