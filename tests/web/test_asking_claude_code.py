"""Someone with only a browser asks a real Claude Code session."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.support.claude import Claude
from tests.support.model import brigade_tool, news
from tests.support.processes import wait_for
from tests.web.chatting import box, message, ready, texts

pytestmark = [pytest.mark.host, pytest.mark.slow]

ANSWERS = {"Has the migration landed?": "Yes, in 4f2a.", "Is it deployed?": "Not yet."}


def answer(request):
    """Make the call that the question's frame spells out."""
    for question, body in ANSWERS.items():
        if question in news(request):
            arguments = re.findall(r"TeamSendMessage\((\{.*?\})\)", news(request))[-1]
            return brigade_tool("TeamSendMessage", **json.loads(arguments) | {"body": body})
    return "ok"


def test_a_browser_only_member_sees_a_real_sessions_answer_with_no_reload(team, browsers, closing):
    bob = closing(Claude(team.member("bob").env, answer))
    (session,) = wait_for(lambda: team.alice.api("GET", "/v1/sessions")["sessions"], 90)
    page = ready(browsers.browser_only(team.alice, "pat", "conversations"))
    page.evaluate("window.neverReloaded = true")
    first, second = ANSWERS

    page.get_by_role("link", name="Write or ask").click()
    page.get_by_role("option", name=f"bob/{session['name']}").click()
    box(page).fill(first)
    page.get_by_role("button", name="Ask", exact=True).click()
    expect(texts(page)).to_have_text([first, ANSWERS[first]], timeout=90_000)
    expect(message(page, first)).to_contain_text(f"answered by bob/{session['name']}")
    expect(message(page, ANSWERS[first])).to_contain_text("delivered to you")

    box(page).fill(second)
    page.get_by_role("button", name="Ask", exact=True).click()
    expect(texts(page).last).to_have_text(ANSWERS[second], timeout=90_000)
    assert page.evaluate("window.neverReloaded")
    assert bob.model.seen().count(first) == 1
