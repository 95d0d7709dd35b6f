"""Lines for the user and alerts, from a real server under the stand-in host."""

import json
import sys

import pytest

from brigade_mcp.local.standing import claim_alert
from brigade_mcp.local.system import notifications
from brigade_mcp.pump import notices
from brigade_mcp.wire.messages import Recipient
from tests.support.processes import wait_for

RECORDING_NOTIFIER = """#!{python}
import json, sys
with open({log!r}, "a") as log:
    log.write(json.dumps(sys.argv[1:]) + "\\n")
"""


def recipient(**changes):
    usual = {"session_id": None, "member": "bob", "name": "shop", "state": "idle"}
    return Recipient(**usual | {"status": "accepted"} | changes)


def wait_for_line(host, words):
    def shown():
        line = host.hook("PostToolBatch").get("systemMessage", "")
        return line if words in line else None

    return wait_for(shown, every=0.1)


@pytest.mark.parametrize(
    ("recipients", "line"),
    [
        ([recipient()], "Message to bob/shop: on its way"),
        ([recipient(status="delivered")], "Message to bob/shop: delivered"),
        ([recipient(status="held", reason="review")], "Message to bob/shop: held (review)"),
        ([recipient(blocked="out of quota")], "Message to bob/shop: waiting (out of quota)"),
        ([recipient(name=None, state="offline")], "Message to bob: waiting (they are offline)"),
        (
            [recipient()] * 40 + [recipient(status="refused", reason="no")],
            "Message to 41 sessions: 40 on its way, 1 refused",
        ),
    ],
)
def test_a_receipt_says_to_whom_and_what_became_of_it(recipients, line):
    assert notices.receipt(recipients, is_question=False) == line


def test_a_receipt_says_delivered_only_once_that_is_so(team):
    carol = team.alice.api.add("carol").session("shop")
    bob = team.member("bob").host()
    bob.hook("UserPromptSubmit", prompt="Tell carol.")

    bob.mcp.call("TeamSendMessage", to="@carol", body="unread")
    assert wait_for_line(bob, "Message to") == "Brigade: Message to carol/shop: on its way"

    def receipt_of_a_message_that_is_read():
        carol.ack(bob.mcp.call("TeamSendMessage", to="@carol", body=next(texts))["message_id"])
        return wait_for_line(bob, "Message to").endswith("carol/shop: delivered")

    texts = map(str, range(1000))
    wait_for(receipt_of_a_message_that_is_read)


def test_a_later_refusal_is_shown_to_the_sender(team):
    carol = team.alice.api.add("carol")
    carol("PUT", "/v1/inbound", policy="hold")
    bob = team.member("bob").host()
    bob.hook("UserPromptSubmit", prompt="Tell carol.")
    bob.mcp.call("TeamSendMessage", to="@carol", body="hello")
    wait_for_line(bob, "held")

    carol("POST", "/v1/held/release", discard=True)

    wait_for_line(bob, "refused")


@pytest.mark.slow
def test_two_sessions_raise_one_desktop_notification_unless_it_is_turned_off(team, tmp_path):
    log = tmp_path / "notifications"
    log.touch()
    notifier = tmp_path / "bin" / "notify-send"
    notifier.parent.mkdir()
    notifier.write_text(RECORDING_NOTIFIER.format(python=sys.executable, log=str(log)))
    notifier.chmod(0o755)
    bob = team.joined("bob")
    hosts = [bob.host(PATH=str(notifier.parent)) for _ in range(2)]
    alice = team.alice.api.session()

    def send(body):
        alice.send("@bob", body, for_person=True)
        for host in hosts:
            wait_for_line(host, body)

    send("<b>first</b> \\n --help")
    wait_for(log.read_text)
    bob.ok("notifications", "off")
    send("silent")
    for host in hosts:
        host.close()
    bob.ok("inbox")
    bob.ok("notifications", "on")
    hosts = [bob.host(PATH=str(notifier.parent))]
    send("last")
    wait_for(lambda: "last" in log.read_text())

    assert [json.loads(line)[-1] for line in log.read_text().splitlines()] == [
        "For you, from alice: &lt;b&gt;first&lt;/b&gt; \\\\n --help",
        "For you, from alice: last",
    ]


def test_only_the_first_session_to_ask_may_raise_an_alert():
    assert [claim_alert("one"), claim_alert("one"), claim_alert("two")] == [True, False, True]


def test_a_semicolon_cannot_start_another_field_of_a_terminal_notification():
    assert notifications.terminal_sequence("a;b") == "\x1b]777;notify;Brigade;a,b\x1b\\\a"
