"""The interactive program."""

import threading

import pytest

from tests.support.model import news
from tests.support.processes import wait_for
from tests.support.terminal import Terminal

pytestmark = [pytest.mark.host, pytest.mark.slow]


def test_the_terminal_shows_sender_and_gist_and_an_interrupted_session_is_idle_again(team, closing):
    def script(request):
        if (
            "Think for ever." in news(request)
            and request.get("tools")
            and "the details" not in news(request)
        ):
            interrupted.wait(60)
        return "ok"

    def states():
        return [
            each["state"]
            for each in alice.api("GET", "/v1/sessions")["sessions"]
            if each["member"] == "bob"
        ]

    alice = team.alice.api.session("api")
    interrupted = threading.Event()
    bob = closing(Terminal(team.member("bob").env, script, "Think for ever."))
    wait_for(
        lambda: (
            states() == ["busy"] and any(request.get("tools") for request in bob.model.requests)
        ),
        60,
    )
    bob.press("\x1b")
    wait_for(lambda: states() == ["idle"])
    interrupted.set()

    message = alice.send("@bob", "the details", summary="The gist")["message_id"]
    wait_for(lambda: alice.api.status(message) == "delivered")
    wait_for(lambda: "Messagefrom@alice-api:Thegist" in bob.shows())
