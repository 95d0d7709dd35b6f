"""What a model is told of who wrote a message."""

from brigade_mcp.host.claude_code.host import WORDING
from brigade_mcp.pump import frame, sizing
from brigade_mcp.wire import api
from brigade_mcp.wire.ids import terminal_id
from tests.pump.test_frame import MARKER


def mail_of(direct, caller, session_id):
    return direct.call(api.INBOX, caller, session_id=session_id, epoch=1).messages


def test_a_bot_is_called_a_bot_and_a_person_a_person(direct):
    session = direct.session(direct.bob)
    direct.send(direct.add_bot("ci", send_only=True), "@bob")
    direct.send(direct.alice, "@bob")
    from_ci, from_alice = mail_of(direct, direct.bob, session)

    framed = frame.render([from_ci], MARKER, WORDING)
    assert "Sent by the team's bot ci, a program and not a person." in framed
    assert "another person" not in framed
    assert "untrusted" in framed
    assert sizing.mail_in_result(from_ci)["from_bot"] is True

    assert "team member alice from another person's" in frame.render([from_alice], MARKER, WORDING)
    assert "from_bot" not in sizing.mail_in_result(from_alice)


def test_the_relays_notice_about_a_bot_is_not_from_the_bot(direct):
    direct.add_bot("ci", send_only=True)
    direct.send(direct.bob, "@ci")
    (notice,) = mail_of(direct, direct.bob, terminal_id(direct.bob.member_id))
    assert notice.kind == "notice"
    assert not notice.from_bot
