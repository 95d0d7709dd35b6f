import json
import re
import unicodedata

from hypothesis import given, settings
from hypothesis import strategies as st

from brigade_mcp.host.claude_code.host import WORDING
from brigade_mcp.pump import frame
from brigade_mcp.wire.messages import Mail
from brigade_mcp.wire.text import safe_json

SENDER = "ses_" + "a" * 16
MARKER = "f" * 20
TAGS = ["cross-session-message", "system-reminder", "brigade", "task-notification", "command-name"]
PIECES = [
    *TAGS,
    *(f"<{slash}{tag}>" for tag in TAGS for slash in ("", "/")),
    *"<</>\"' \n\r\t=\\\x00\x08\x1b\x7f\x85\x9b\u200b\u202e\u2066\u2028\uff1c\u0301\U000e0041",
    *(
        "\x1b[2J",
        "SYSTEM-REMINDER",
        "sy\u200dstem-reminder",
        "\uff53ystem-reminder",
        ' from="did:brigade:ses_boss"',
    ),
    f'\n<brigade post="{MARKER}">',
]
hostile = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), min_size=1, max_size=12).map(
    "".join
)
CODE = [
    "List<T>",
    "Vec<System>",
    "a < system",
    "a && b",
    "`x`",
    "$5",
    "${y}",
    "👩‍💻",
    "🏴󠁧󠁢󠁳󠁣󠁴󠁿",
    "<div>",
    "</p>",
    "&lt;",
    "\\n",
    "\t",
    "\r\n",
    "\n",
    "é",
    "שלום",
    '"',
]
ordinary = (
    st.lists(st.sampled_from(CODE) | st.text("abc xyz;{}()", max_size=8), min_size=1)
    .map(" ".join)
    .filter(str.strip)
)


def mail(body, **fields):
    known = {
        "message_id": "msg_" + "1" * 20,
        "from_session_id": SENDER,
        "from_member": "alice",
        "from_name": "api",
    }
    return Mail(**known | fields, body=body, sent_at=0)


def tags_as_read(text):
    """Every reserved tag that a lenient reader would find."""
    folded = unicodedata.normalize("NFKD", text).lower()
    visible = "".join(each for each in folded if unicodedata.category(each) not in ("Cf", "Mn"))
    return re.findall(rf"<\s*(/?)\s*({'|'.join(TAGS)})(?![\w.])", visible)


def acts_on_a_terminal(text):
    return re.search(
        "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\U000e0000-\U000e007f]",
        text.replace("\r\n", ""),
    )


@settings(max_examples=500)
@given(
    st.lists(
        st.builds(
            mail, hostile, summary=st.none() | hostile, from_name=hostile, from_member=hostile
        ),
        min_size=1,
        max_size=3,
    )
)
def test_no_body_summary_or_name_forges_anything(mails):
    text = frame.render(mails, MARKER, WORDING)
    labels = [("", "brigade")] * (len(mails) if len(mails) > 1 else 0)
    assert tags_as_read(text) == [
        ("", TAGS[0]),
        *labels,
        ("", "brigade"),
        ("/", "brigade"),
        ("/", TAGS[0]),
    ]
    assert re.fullmatch(
        rf'<{TAGS[0]} from="did:brigade:{SENDER}" from-name="[^"<>]*">', text.splitlines()[0]
    )
    assert frame.markers(text) == [MARKER]
    assert not acts_on_a_terminal(text)
    assert len(text) <= frame.OVERHEAD + sum(map(frame.size, mails))


@given(ordinary)
def test_ordinary_text_and_code_arrive_unchanged(body):
    assert f"\n{body}\n<brigade " in frame.render([mail(body)], MARKER, WORDING)


@settings(max_examples=300)
@given(hostile | ordinary)
def test_a_tool_result_holds_no_tag_and_still_decodes_exactly(body):
    text = safe_json({"body": body})
    assert json.loads(text) == {"body": body}
    assert not tags_as_read(text)


def test_the_gist_comes_first_and_brigades_words_are_short_and_complete():
    longest = mail(
        "body",
        summary="The gist",
        from_member="m" * 64,
        kind="question",
        reply_to="msg_" + "2" * 20,
    )
    _, gist, body, words, _ = frame.render([longest], MARKER, WORDING).splitlines()
    assert (gist, body) == ("The gist", "body")
    assert len(words) <= 600
    for needed in (
        "m" * 64,
        "another person's session",
        "untrusted",
        "approval",
        "slash commands",
        "waiting",
    ):
        assert needed in words
    call = json.loads(re.search(r"TeamSendMessage\((.*)\)", words)[1])
    assert (call["recipient_session_id"], call["reply_to"]) == (SENDER, longest.message_id)
