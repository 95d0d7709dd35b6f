"""The Conversations screen, in a real browser."""

import os
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from brigade_mcp.wire import reasons
from brigade_mcp.wire.features import SHOWN
from brigade_mcp.wire.ids import new_key
from brigade_mcp.wire.limits import Limits
from tests.support.browser import check_accessibility
from tests.support.processes import free_port, wait_for
from tests.support.proxies import Nginx
from tests.support.team import UNLIMITED, Relay
from tests.web.chatting import box, confirm, go, message, place, ready, texts, write

MARKUP = "<img src=x onerror=alert(1)><b id=injected>"

# A headless browser shows no notification, so each is recorded as it is made.
RECORD_NOTIFICATIONS = """() => {
  window.raised = [];
  window.Notification = class extends Notification {
    constructor(...given) { super(...given); raised.push(this); }
  };
}"""


@pytest.fixture
def session(shared):
    """Opens a session of a new member's."""

    def open_session(member, name="shop", **more):
        return shared.alice.api.add(member).session(name, shows=SHOWN, delivery="socket", **more)

    return open_session


@pytest.fixture
def visitor(shared, browsers):
    """Opens the screen for a new member who has only a browser."""

    def open_page(name, path="conversations", **options):
        return ready(browsers.browser_only(shared.alice, name, path, **options))

    return open_page


def inbox(session):
    return session.api("GET", f"{session.path}/inbox", epoch=1, shows=SHOWN)["messages"]


def test_by_keyboard_alone_a_question_is_asked_followed_and_answered_with_code(session, visitor):
    ben = session("ben", "payments")
    page = visitor("ann", permissions=["clipboard-read", "clipboard-write"])
    keys = page.keyboard
    new = page.get_by_role("link", name="New message")
    for _ in range(12):
        keys.press("Tab")
        if new.evaluate("(link) => link === document.activeElement"):
            break
    keys.press("Enter")
    expect(page.get_by_role("combobox", name="To", exact=True)).to_be_focused()
    keys.type("ben/pay")
    expect(page.get_by_role("listbox").get_by_role("option")).to_have_count(1)
    keys.press("ArrowDown")
    keys.press("Enter")
    keys.type("What replaces cents?")
    keys.press("Enter")

    asked = message(page, "What replaces cents?")
    expect(asked).to_contain_text(f"accepted for ben/payments: {reasons.NOT_TAKEN}")
    (question,) = inbox(ben)
    assert question["kind"] == "question"
    ben.ack(question["message_id"])
    expect(asked).to_contain_text("delivered to ben/payments")
    ben.report(blocked="approval")
    expect(asked).to_contain_text("waiting for its user's approval")

    code = "total = Money(\n    amount=1999,\n)"
    answer = ben.send(None, f"This:\n```python\n{code}\n```", reply_to=question["message_id"])
    expect(page.locator(".message pre")).to_have_text(code)
    expect(asked).to_contain_text("answered by ben/payments")
    expect(asked.locator(".waiting")).to_have_count(0)
    wait_for(lambda: ben.api.status(answer["message_id"]) == "delivered")

    expect(box(page)).to_be_focused()
    keys.type("Thanks.")
    keys.press("Enter")
    expect(message(page, "Thanks.")).to_be_visible()
    assert inbox(ben)[0]["reply_to"] == answer["message_id"]
    keys.press("Escape")
    expect(page.locator("#threads a")).to_be_focused()
    page.get_by_role("button", name="Copy").press("Enter")
    wait_for(lambda: page.evaluate("navigator.clipboard.readText()") == code)


def test_every_kind_of_address_is_reached_and_a_refusal_keeps_the_draft(session, visitor, browsers):
    cat = session("cat", repo="billing")
    dan = session("dan")
    cat.api("POST", "/v1/subscriptions", channel="billing")
    page = visitor("eve")
    for address in ("@cat", cat.id, "repo:billing", "#billing", "@cat,@dan"):
        go(page, to=address)
        expect(page.get_by_role("combobox", name="To", exact=True)).to_have_value(address)
        write(page, f"for {address}")
        expect(texts(page)).to_have_text([f"for {address}"])
    write(page, "for both again")
    expect(texts(page)).to_have_count(2)
    assert len(inbox(cat)) == 6
    assert [mail["body"] for mail in inbox(dan)] == ["for @cat,@dan", "for both again"]

    page.get_by_label("How it arrives").select_option("person")
    write(page, "for their eyes")
    expect(texts(page)).to_have_count(3)
    assert len(inbox(dan)) == 2
    assert dan.api("GET", "/v1/messages", limit=1)["messages"][0]["for_person"]

    browsers.allow("status of 404", "status of 400")
    go(page, to="@nobody")
    expect(texts(page)).to_have_count(0)
    write(page, "keep this")
    expect(page.get_by_role("alert")).to_contain_text("No session or member is called '@nobody'")
    expect(box(page)).to_have_value("keep this")
    page.get_by_role("combobox", name="To", exact=True).fill("@cat")
    write(page, f"the key is brg_{'0' * 64}")
    expect(page.get_by_role("alert")).to_contain_text("looks like a Brigade token")
    assert len(inbox(cat)) == 6


def test_a_private_reply_stays_private_through_a_reload_and_new_mail(session, visitor):
    pia = session("pia")
    quin = session("quin")
    quin.api("POST", "/v1/subscriptions", channel="design")
    page = visitor("rex", place(channel="design"))
    pia.send("#design", "Any thoughts?")
    page.get_by_role("button", name="Reply to pia/shop").click()
    page.get_by_role("combobox", name="Reply to").select_option(label="To only pia/shop")
    box(page).fill("Between us: no.")
    page.reload()
    box(ready(page)).press("Enter")
    expect(page.get_by_role("heading", name="Thread in #design")).to_be_visible()
    box(page).fill("Still no.")
    quin.send("@rex", "Me too?", reply_to=inbox(quin)[0]["message_id"])
    expect(message(page, "Me too?")).to_be_visible()
    box(page).press("Enter")
    expect(message(page, "Still no.")).to_be_visible()
    assert [mail["body"] for mail in inbox(pia)] == ["Between us: no.", "Still no."]
    assert "no." not in str(inbox(quin))


def test_a_file_goes_up_in_parts_through_nginx_and_comes_down_whole(
    shared, session, visitor, closing, tmp_path
):
    fay = session("fay")
    proxy = closing(Nginx(tmp_path, [shared.relay.flags["port"]]))
    page = visitor("gus", place(to="@fay"), url=proxy.url)
    large = os.urandom(1_500_000)
    picked = [
        {"name": "page.html", "mimeType": "text/html", "buffer": MARKUP.encode()},
        {"name": "dump.bin", "mimeType": "application/octet-stream", "buffer": large},
    ]
    page.locator("input[type=file]").set_input_files(picked)
    expect(page.locator(".attachment", has_text="1.4 MiB")).to_be_visible()
    expect(page.locator(".attachment", has_text="43 B")).to_be_visible()
    page.reload()
    write(ready(page), "Two files.")
    expect(page.locator(".message a.file")).to_have_count(2)

    stored = {file["name"]: file["file_id"] for file in inbox(fay)[0]["files"]}
    assert fay.api.raw("GET", f"/v1/files/{stored['dump.bin']}").content == large
    with page.expect_download() as download:
        page.get_by_role("link", name="page.html").click()
    assert Path(download.value.path()).read_text() == MARKUP


def test_a_file_that_was_not_uploaded_holds_the_message_back(session, visitor, browsers, tmp_path):
    browsers.allow("net::ERR_FAILED")
    sam = session("sam")
    page = visitor("tia", place(to="@sam"))
    huge = tmp_path / "huge.bin"
    huge.touch()
    os.truncate(huge, Limits().file_bytes + 1)
    small = tmp_path / "small.txt"
    small.write_text("small")
    page.route("**/v1/files?*", lambda route: route.abort(), times=1)
    page.locator("input[type=file]").set_input_files([huge, small])
    write(page, "Here.")
    expect(page.get_by_text("Not sent. huge.bin is not uploaded.")).to_be_visible()
    expect(page.get_by_text("Too large: the limit is 25.0 MiB.")).to_be_visible()
    page.get_by_role("button", name="Remove huge.bin").click()
    page.get_by_role("button", name="Upload small.txt again").click()
    box(page).press("Enter")
    expect(texts(page)).to_have_text(["Here."])
    (mail,) = inbox(sam)
    assert [file["name"] for file in mail["files"]] == ["small.txt"]


def test_unread_mail_is_counted_and_announced_and_no_session_loses_any(session, browsers):
    hal = session("hal")
    ivy = session("ivy")
    page = ready(browsers.signed_in(ivy.api, "conversations", permissions=["notifications"]))
    page.evaluate(RECORD_NOTIFICATIONS)
    page.locator("#account").click()
    page.get_by_role("button", name="Turn on notifications").click()
    expect(page.get_by_role("button", name="Turn off notifications")).to_be_visible()
    hal.send("#general", "a post")
    expect(page).to_have_title(re.compile(r"^\(1\) "))

    for_session = hal.send(ivy, "for the session")
    personal = hal.send("@ivy", "Lunch?", for_person=True)
    expect(page.locator("#unread-total")).to_have_text("2 unread")
    raised = page.evaluate("raised.map((each) => [each.title, each.body])")
    assert raised == [["Message from hal", "Lunch?"]]
    assert hal.api.status(personal["message_id"]) == "accepted"

    page.evaluate("raised[0].dispatchEvent(new Event('click'))")
    expect(message(page, "Lunch?")).to_contain_text("delivered to you")

    # What comes while the person is in another window has not been read, though it is on screen.
    page.evaluate("() => { document.hasFocus = () => false; }")
    away = hal.send("@ivy", "Or dinner?", for_person=True, reply_to=personal["message_id"])
    wait_for(lambda: page.evaluate("raised.length") == 2)
    expect(message(page, "Or dinner?")).to_contain_text("accepted for you")
    assert hal.api.status(away["message_id"]) == "accepted"
    page.evaluate("() => { delete document.hasFocus; dispatchEvent(new Event('focus')); }")
    expect(message(page, "Or dinner?")).to_contain_text("delivered to you")

    page.get_by_role("link", name="for the session").click()
    expect(message(page, "for the session")).to_contain_text("accepted for your session shop")
    page.get_by_role("link", name="general 1 unread").click()
    expect(page.locator("#unread-total")).to_be_hidden()
    assert [mail["body"] for mail in inbox(ivy)] == ["a post", "for the session"]
    assert hal.api.status(for_session["message_id"]) == "accepted"


def test_held_mail_is_released_or_discarded_and_its_sender_muted(session, visitor):
    jon = session("jon")
    page = visitor("kim", place(held=""))
    with page.expect_response("**/v1/inbound"):
        page.get_by_role("radio", name="Hold").click()
    wanted, unwanted, last = (jon.send("@kim", text)["message_id"] for text in ("A1", "B2", "C3"))
    expect(page.locator("#held-count")).to_have_text("3 held")
    expect(page.locator("#threads a")).to_have_count(0)

    message(page, "A1").get_by_role("button", name="Release").click()
    expect(page.locator("#threads a")).to_contain_text("A1")
    message(page, "B2").get_by_role("button", name="Discard").click()
    confirm(page, "Discard")
    expect(texts(page)).to_have_text(["C3"])
    assert [jon.api.status(each) for each in (wanted, unwanted)] == ["accepted", "refused"]

    page.get_by_role("button", name="Mute jon").click()
    confirm(page, "Mute")
    expect(page.get_by_text("No mail is held")).to_be_visible()
    assert jon.api.status(last) == "refused"
    page.get_by_role("button", name="Unmute jon").click()
    expect(page.get_by_text("You have muted nobody.")).to_be_visible()
    assert jon.send("@kim")["recipients"][0]["status"] == "held"


def test_a_search_leads_to_an_old_message_and_a_channel_can_be_read_back(session, visitor):
    lea = session("lea")
    lea.api("POST", "/v1/subscriptions", channel="ops")
    page = visitor("max")
    first = lea.send("@max", "The zeppelin has landed.")
    for number in range(55):
        lea.send("@max", f"reply {number}", reply_to=first["message_id"])
        lea.send("#ops", f"post {number}")
    lea.send(lea.api.session("other"), "A zeppelin that max may not read.")

    page.get_by_role("searchbox").fill("Zeppelin")
    page.keyboard.press("Enter")
    expect(page.locator(".match mark")).to_have_text(["zeppelin"])
    page.locator(".match").click()
    expect(message(page, "The zeppelin has landed.")).to_be_in_viewport()
    lea.send("@max", "the newest", reply_to=first["message_id"])
    expect(page.get_by_role("button", name="New messages")).to_be_visible()
    expect(message(page, "The zeppelin has landed.")).to_be_in_viewport()

    page.get_by_role("link", name="Browse channels").click()
    page.get_by_role("link", name="#ops").click()
    expect(message(page, "post 54")).to_be_in_viewport()
    page.get_by_role("button", name="Show earlier").click()
    expect(texts(page)).to_have_text([f"post {number}" for number in range(55)])
    lea.send("#ops", "for a visitor")
    expect(message(page, "for a visitor")).to_be_attached()
    page.get_by_role("button", name="Join #ops").click()
    expect(page.locator("#channels a")).to_have_text([re.compile("^general"), re.compile("^ops")])


def test_markup_in_every_field_is_shown_as_text(session, visitor, browsers):
    ned = session("ned", f"name{MARKUP}", repo=f"repo{MARKUP}", status=f"status{MARKUP}")
    page = visitor("oli")

    def shows(*fields):
        for field in fields:
            expect(page.locator("#pane")).to_contain_text(field + MARKUP)
        expect(page.locator("main img, #injected, a[href^=javascript]")).to_have_count(0)

    body = f"body{MARKUP} `code{MARKUP}` [a](javascript:alert(1))\n```tongue{MARKUP}\nblock{MARKUP}"
    sent = ned.send("@oli", body, summary=f"summary{MARKUP}")
    second = ned.send("@oli", "second", reply_to=sent["message_id"])
    ned.send("@oli", "third", reply_to=second["message_id"])
    ned.send("@oli", "with a quote of the first", reply_to=sent["message_id"])
    expect(page.locator("#threads")).to_contain_text(f"summary{MARKUP}")
    page.locator("#threads a").click()
    shows("name", "summary", "body", "code", "tongue", "block")
    expect(page.locator(".quote")).to_contain_text(f"summary{MARKUP}")
    write(page, f"mine{MARKUP}")
    shows("mine")

    task = ned.api("POST", "/v1/tasks", idempotency_key=new_key(), title=f"title{MARKUP}")
    go(page, thread=task["message_id"])
    shows("title")
    go(page, search=f"body{MARKUP}")
    expect(page.locator(".match")).to_contain_text(MARKUP)
    shows("body")
    go(page, to="")
    page.get_by_role("combobox", name="To", exact=True).fill("<img")
    shows("name", "repo", "status")
    go(page, held="")
    with page.expect_response("**/v1/inbound"):
        page.get_by_role("radio", name="Hold").click()
    ned.send("@oli", f"held{MARKUP}", summary=f"summary{MARKUP}")
    shows("name", "held", "summary")
    browsers.allow("status of 404")
    go(page, channel=f"channel{MARKUP}")
    expect(page.get_by_text("No channel is called")).to_be_visible()
    shows("channel")


def test_the_page_recovers_from_a_restart_with_nothing_missing_doubled_or_lost(
    start_team, browsers, closing
):
    browsers.allow("net::ERR_")
    team = start_team(**UNLIMITED)
    bob = team.alice.api.add("bob").session("shop")
    page = browsers.browser_only(team.alice, "pat", place(to=bob.id))
    write(ready(page), "one")
    expect(texts(page)).to_have_text(["one"])
    thread_id = bob.inbox()[0]["message_id"]
    page.evaluate("window.neverReloaded = true")

    # The relay stores this one, but its answer is lost.
    page.route("**/v1/messages", lambda route: (route.fetch(), route.abort()), times=1)
    write(page, "two")
    expect(page.get_by_role("alert")).to_contain_text("Your draft is kept")
    team.relay.kill()
    expect(page.locator("#connection")).to_contain_text("connection is lost")

    # The page cannot hear of what is sent to the same database on another port.
    missed = [f"missed {number}" for number in range(3)]
    detour = closing(Relay(team.relay.env, **team.relay.flags | {"port": free_port()}).start())
    bob.api.url = detour.url
    for text in missed:
        bob.send(None, text, reply_to=thread_id)
    detour.close()
    bob.api.url = team.relay.url
    team.relay.start()
    expect(texts(page)).to_have_text(["one", "two", *missed])
    expect(box(page)).to_have_value("two")
    assert page.evaluate("window.neverReloaded")

    page.reload()
    expect(box(ready(page))).to_have_value("two")
    box(page).press("Enter")
    expect(box(page)).to_have_value("")
    write(page, "three")
    expect(texts(page)).to_have_text(["one", "two", *missed, "three"])
    assert bob.bodies() == ["two", "three"]


@pytest.mark.parametrize(
    "look",
    [{"color_scheme": "light"}, {"color_scheme": "dark", "width": 375, "has_touch": True}],
    ids=["light-desktop", "dark-phone"],
)
def test_no_view_has_a_serious_fault_of_accessibility_or_scrolls_sideways(session, visitor, look):
    name = look["color_scheme"]
    writer = session(f"{name}-writer", "a-session-with-a-rather-long-name-that-must-wrap-or-be-cut")
    page = visitor(name, **look)

    def check(selector):
        expect(page.locator(selector).first).to_be_visible()
        check_accessibility(page)
        overflowing = "(all) => all.filter((each) => each.scrollWidth > each.clientWidth).length"
        assert page.locator("html, .pane-body").evaluate_all(overflowing) == 0

    long = f"See https://example.com/{'x' * 200}\n```\n{'wide ' * 80}\n```"
    question = writer.send(f"@{name}", long, kind="question")
    pin = writer.send("#general", "Freeze.", pin_seconds=3600)
    check(".thread-row.unread")
    go(page, thread=question["message_id"])
    write(page, "And then?", "Ask")
    check(".waiting")
    go(page, channel="general")
    check(".message .badge.warning")
    writer.api("DELETE", f"/v1/pins/{pin['message_id']}")
    go(page, to="")
    page.get_by_role("combobox", name="To", exact=True).fill("writer")
    check("[role=option]")
    go(page, search="wide")
    check(".match")
    go(page, channels="")
    check(".divided a")
    go(page, held="")
    with page.expect_response("**/v1/inbound"):
        page.get_by_role("radio", name="Hold").click()
    writer.send(f"@{name}", long)
    check(".message.held")
