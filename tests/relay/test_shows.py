"""Mail goes only to a client that says it can show it."""

import hashlib
from functools import partial

import pytest

from brigade_mcp.relay.services import file_uploads, traits
from brigade_mcp.wire import api, features, reasons
from brigade_mcp.wire.messages import why_no_answer_soon

NEW = {"shows": features.SHOWN}


@pytest.fixture
def send_file(direct):
    """Sends alice's one file, which is empty."""
    sha256 = hashlib.sha256().hexdigest()
    begin = partial(file_uploads.begin, name="log", size=0, sha256=sha256, disk_room=None)
    file_id = direct.write(begin, direct.alice).id
    direct.write(partial(file_uploads.finish, file_id=file_id, sha256=sha256), direct.alice)

    def send(to, **fields):
        return direct.send(direct.alice, to, file_ids=[file_id], body="the log", **fields)

    return send


def read(team, session_id, **fields):
    page = team.call(api.INBOX, team.bob, session_id=session_id, epoch=1, **fields)
    return [mail.body for mail in page.messages]


def test_a_client_may_name_what_it_shows_in_any_order_and_among_unknown_names():
    assert traits.shown_by("poems, files,pins,files") == traits.FILES | traits.PIN
    assert traits.shown_by(None) == 0


def test_an_old_session_can_neither_read_nor_acknowledge_nor_answer_it_away(direct, send_file):
    old = direct.session(direct.bob)
    sent = send_file(old, kind="question")
    assert sent.recipients[0].reason == reasons.UPGRADE
    assert "upgrade" in why_no_answer_soon(sent.recipients)
    assert read(direct, old) == []
    for status in ("delivered", "posted"):
        assert direct.ack(direct.bob, old, sent, status=status) == 0
    direct.send(direct.bob, None, from_session_id=old, reply_to=sent.message_id)
    assert direct.recipient(direct.alice, sent).status == "accepted"

    direct.session(direct.bob, old, **NEW)
    assert direct.recipient(direct.alice, sent).reason is None
    assert read(direct, old, **NEW) == ["the log"]
    assert direct.ack(direct.bob, old, sent, **NEW) == 1


@pytest.mark.parametrize("address", ["@bob", "@bob/shop", "repo:shop"])
def test_it_passes_over_an_old_session_for_one_that_can_show_it(direct, send_file, address):
    new = direct.session(direct.bob, repo="shop", **NEW)
    old = direct.session(direct.bob, repo="shop")
    first = send_file(address)
    assert first.recipients[0].session_id == new

    direct.call(api.DEPART, direct.bob, session_id=new, epoch=1, pass_on=True)
    second = send_file(address)
    assert second.recipients[0].session_id is None
    assert second.recipients[0].reason == reasons.UPGRADE
    assert direct.recipient(direct.alice, first).session_id != old

    direct.session(direct.bob, old, repo="shop", **NEW)
    assert read(direct, old, **NEW) == ["the log", "the log"]
