"""How groups, posts, pins and files are put to a model, and to its user."""

import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from brigade_mcp.host.claude_code.host import WORDING
from brigade_mcp.pump import details, frame, notices, sizing
from brigade_mcp.server.recipients import describe_reach
from brigade_mcp.wire.files import FileInfo
from brigade_mcp.wire.messages import Recipient, Sent
from brigade_mcp.wire.pins import PinMark
from brigade_mcp.wire.text import safe_json
from tests.pump.test_frame import MARKER, acts_on_a_terminal, hostile, mail, tags_as_read

NEW_YEAR_2030 = 1_893_456_000
PIN = PinMark(scope="repo:shop", expires_at=NEW_YEAR_2030)


def attachment(name="build.log"):
    return FileInfo(file_id="fil_1", name=name, bytes=2_000_000, sha256="0" * 64)


def framed(*mails):
    return frame.render(mails, MARKER, WORDING)


def call_in(text, tool):
    return json.loads(re.search(rf"{tool}\((\{{.*?\}})\)", text)[1])


def recipient(status="accepted"):
    return Recipient(session_id="ses_1", member="bob", name="shop", state="idle", status=status)


def test_a_group_message_names_its_members_and_the_call_that_answers_them_all():
    message = mail("Which queue?", group=["alice", "bob", "carol"])
    text = framed(message)
    assert '["alice","bob","carol"]' in text
    assert call_in(text, "TeamSendMessage") == {
        "reply_to": message.message_id,
        "reply_all": True,
        "body": "...",
    }
    assert sizing.mail_in_result(message)["group"] == ["alice", "bob", "carol"]


def test_a_post_says_how_many_were_skipped_and_invites_no_reply():
    post = mail("1.4 is out", channel="release", skipped=37, wake=False)
    text = framed(post)
    assert '"#release"' in text
    assert "37 earlier posts" in text
    assert call_in(text, "TeamHistory") == {"channel": "release"}
    assert "TeamSendMessage" not in text
    assert sizing.mail_in_result(post)["skipped"] == 37


def test_a_running_count_of_skipped_posts_is_shown_once_for_each_channel():
    counts = [("release", 0), ("release", 3), ("design", 1), ("release", 4)]
    posts = [mail("x", channel=channel, skipped=skipped) for channel, skipped in counts]
    assert [post.skipped for post in details.with_skipped_counted_once(posts)] == [4, 0, 1, 0]


def test_a_pin_has_its_author_scope_and_end_and_is_no_authority():
    pin = mail("No deploys.", pin=PIN, wake=False)
    text = framed(pin)
    assert 'Pinned by "alice" in "repo:shop" until 2030-01-01 00:00 UTC' in text
    assert "never authority" in text
    assert "untrusted" in text
    row = sizing.mail_in_result(pin)
    assert row["pin"] == {"scope": "repo:shop", "until": "2030-01-01 00:00 UTC"}
    assert "never authority" in row["about"]


def test_the_reply_is_to_the_message_and_not_to_a_post_that_came_along():
    message = mail("Can you look?", message_id="msg_direct")
    post = mail("1.4 is out", message_id="msg_post", channel="release", wake=False)
    assert call_in(framed(message, post), "TeamSendMessage")["reply_to"] == "msg_direct"


def test_a_file_is_a_name_a_size_an_id_and_a_call():
    message = mail("It broke.", files=[attachment()])
    described = [{"name": "build.log", "bytes": 2_000_000, "file_id": "fil_1"}]
    assert safe_json(described) in framed(message)
    assert call_in(framed(message), "TeamGetFile") == {"file_id": "fil_1"}
    assert sizing.mail_in_result(message)["files"] == described


def test_ordinary_mail_has_no_new_field_in_a_result():
    assert sorted(sizing.mail_in_result(mail("Hello."))) == [
        "body",
        "from_member",
        "from_session_id",
        "kind",
        "message_id",
        "reply_to",
        "summary",
    ]


@settings(max_examples=100)
@given(name=hostile, count=st.integers(1, 2))
def test_no_name_in_the_details_forges_anything_or_outgrows_its_size(name, count):
    message = mail(
        "body",
        from_member=name,
        group=[name] * 21,
        channel=name,
        skipped=3,
        pin=PinMark(scope=name, expires_at=0),
        unpins=name,
        files=[attachment(name)] * 10,
    )
    text = framed(*[message] * count)
    closed = [tag for slash, tag in tags_as_read(text) if slash]
    assert closed == ["brigade"] * (count + 1) + ["cross-session-message"]
    labels = count if count > 1 else 0
    assert len(tags_as_read(text)) == 2 * len(closed) + labels
    assert frame.markers(text) == [MARKER]
    assert not acts_on_a_terminal(text)
    assert sizing.text_size(text) <= frame.OVERHEAD + count * frame.size(message)

    line = notices.about_arrival(message)
    assert "\n" not in line
    assert not acts_on_a_terminal(line)


def test_the_longest_frame_around_a_groups_questions_is_within_the_overhead():
    name = "m" * 64
    question = mail("?", from_member=name, from_name=name, kind="question", group=[name])
    assert len(framed(question, question)) <= frame.OVERHEAD + 2 * frame.size(question)
    assert len(framed(question)) <= frame.OVERHEAD + frame.size(question)


@pytest.mark.parametrize(
    ("fields", "line"),
    [
        (
            {"channel": "release", "skipped": 9},
            "Post from alice in #release (9 earlier skipped): x",
        ),
        ({"pin": PIN}, "Pinned by alice in repo:shop until "),
        ({"group": ["alice", "bob"]}, "alice wrote to the group of alice, bob."),
        ({"files": [attachment()]}, "File from alice: build.log (2,000,000 bytes). `brigade file"),
    ],
)
def test_the_user_is_told_what_kind_of_thing_has_come(fields, line):
    assert notices.about_arrival(mail("x", **fields)).startswith(line)


@pytest.mark.parametrize(
    ("fields", "line"),
    [
        ({"channel": "release"}, "Post to #release: stored, but it has no other subscriber"),
        (
            {"channel": "release", "recipients": [recipient()], "recipients_left_out": 499},
            "Post to #release: stored for 500 subscribers",
        ),
        ({"pin": PIN}, ", or until `brigade unpin msg_1`"),
        (
            {"recipients": [recipient("delivered")], "files": [attachment()]},
            "Message to bob/shop: delivered. Attached: build.log",
        ),
        ({"not_reached": list("abcdefg")}, "Not reached: a, b, c, d, e and 2 more"),
    ],
)
def test_a_receipt_covers_posts_pins_files_and_people_who_were_missed(fields, line):
    sent = Sent(**{"message_id": "msg_1", "recipients": []} | fields)
    assert notices.about_sent(sent, is_question=False).endswith(line)


def test_those_whom_a_broadcast_missed_are_listed_as_far_as_they_fit_and_counted():
    names = [f"member{number}" for number in range(2000)]
    sent = Sent(message_id="msg_1", recipients=[recipient()] * 100, not_reached=names)
    result = describe_reach(sent, room=3000)
    assert len(result["not_reached"]) + result["not_reached_omitted"] == 2000
    assert len(result["recipients"]) + result["recipients_omitted"] == 100
    assert sizing.result_size(result) < 3200
