"""Hold, refuse and mute cover every text that a teammate can choose."""

import pytest

from brigade_mcp.wire import api, reasons
from brigade_mcp.wire.errors import BrigadeError
from brigade_mcp.wire.ids import terminal_id
from tests.support.checks import refused

CONTROLS = {
    "hold": (api.INBOUND, {"policy": "hold"}),
    "refuse": (api.INBOUND, {"policy": "refuse"}),
    "mute": (api.MUTE, {"member": "alice"}),
}
FREE_TEXT = ("name", "repo", "branch", "status", "version", "host", "blocked")


def apply(team, control):
    endpoint, fields = CONTROLS[control]
    team.call(endpoint, team.bob, **fields)


def all_that_bob_can_read(team, bobs, alices, thread):
    """Every reply and error from which a tool could give text to bob's model."""
    seen = [
        team.call(api.ROSTER, team.bob, include_offline=True),
        team.call(api.INBOX, team.bob, session_id=bobs, epoch=1),
        team.call(api.INBOX, team.bob, session_id=terminal_id(team.bob.member_id)),
        team.send(team.bob, alices, from_session_id=bobs, kind="question"),
        team.call(api.HISTORY, team.bob),
        team.call(api.HISTORY, team.bob, message_id=thread),
        team.overview(team.bob),
        team.updates(team.bob, bobs),
    ]
    for address in ("nobody", "repo:nowhere"):
        with pytest.raises(BrigadeError) as caught:
            team.send(team.bob, address)
        seen.append(caught.value.message)
    return str(seen)


@pytest.mark.parametrize("control", CONTROLS)
def test_no_text_that_a_screened_member_chooses_reaches_the_other(direct, control):
    bobs = direct.session(direct.bob, name="own-name")
    alices = direct.session(direct.alice, **dict.fromkeys(FREE_TEXT, "smuggled"))
    thread = direct.send(direct.bob, alices, from_session_id=bobs).message_id
    assert "smuggled" in all_that_bob_can_read(direct, bobs, alices, thread)

    apply(direct, control)
    text = {"body": "smuggled", "summary": "smuggled", "from_session_id": alices}
    direct.send(direct.alice, bobs, **text, reply_to=thread)
    direct.send(direct.alice, bobs, **text, reply_to=thread, kind="ping")
    direct.send(direct.alice, bobs, **text, for_person=True)
    ping = direct.send(direct.bob, alices, from_session_id=bobs, kind="ping").message_id
    direct.send(direct.alice, None, **text, reply_to=ping, idempotency_key=ping, kind="pong")

    seen = all_that_bob_can_read(direct, bobs, alices, thread)
    assert "smuggled" not in seen
    assert "own-name" in seen
    assert "hidden=True" in seen


def test_a_ping_carries_no_text_to_any_reader_and_answers_nothing(direct):
    bobs = direct.session(direct.bob)
    alices = direct.session(direct.alice)
    asked = direct.send(direct.bob, alices, from_session_id=bobs, body="asked")
    ping = direct.send(
        direct.alice,
        bobs,
        from_session_id=alices,
        kind="ping",
        body="smuggled",
        reply_to=asked.message_id,
    )
    assert direct.bodies(direct.bob, bobs) == ["ping"]
    direct.ack(direct.bob, bobs, ping)
    thread = direct.call(api.HISTORY, direct.bob, message_id=asked.message_id).messages
    assert [(each.body, each.status) for each in thread] == [
        ("asked", "accepted"),
        ("ping", "delivered"),
    ]


@pytest.mark.parametrize("control", ["refuse", "mute"])
def test_held_mail_is_refused_by_a_later_mute_or_refusal_and_no_release_lets_it_in(direct, control):
    bobs = direct.session(direct.bob)
    apply(direct, "hold")
    sent = direct.send(direct.alice, bobs)
    apply(direct, control)
    assert direct.call(api.RELEASE, direct.bob).count == 0
    assert direct.call(api.RELEASE, direct.bob, message_ids=[sent.message_id]).count == 0
    assert direct.recipient(direct.alice, sent).status == "refused"
    assert direct.bodies(direct.bob, bobs) == []
    (record,) = direct.call(api.HISTORY, direct.bob, unread_bodies=True).messages
    assert record.body is None


def test_held_mail_can_be_discarded_and_its_sender_is_told(direct):
    bobs = direct.session(direct.bob)
    alices = direct.session(direct.alice)
    apply(direct, "hold")
    junk = direct.send(direct.alice, bobs, from_session_id=alices)
    direct.send(direct.alice, bobs, body="kept")
    with refused("not_found"):
        direct.call(api.RELEASE, direct.bob, message_ids=["msg_0"], discard=True)
    assert direct.call(api.RELEASE, direct.bob, message_ids=[junk.message_id], discard=True).count
    direct.call(api.RELEASE, direct.bob)
    assert direct.bodies(direct.bob, bobs) == ["kept"]
    (notice,) = direct.bodies(direct.alice, alices)
    assert f"refused ({reasons.DISCARDED})" in notice
