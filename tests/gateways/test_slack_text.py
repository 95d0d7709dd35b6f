"""The Slack gateway's text, both ways, and its settings. Nothing here opens a connection."""

import asyncio

import pytest
from hypothesis import given
from hypothesis import strategies as st

from brigade_mcp.gateways.slack import commands, layout
from brigade_mcp.gateways.slack.config import read_config, read_tokens
from brigade_mcp.gateways.slack.decoding import decode
from brigade_mcp.gateways.slack.manifest import scopes_for
from tests.gateways.slack_server import typed
from tests.support.checks import refused

PIECES = [
    "<",
    ">",
    "&",
    "&lt;",
    "&amp;",
    "|",
    "<!channel>",
    "<@U1>",
    "*",
    "`",
    " ",
    "\n",
    "é",
    "🙂",
]
awkward = st.lists(st.sampled_from(PIECES), min_size=1).map("".join)


def decoded(text):
    async def name_of(user_id):
        return "<Dana &amp; co>"

    return asyncio.run(decode(text, name_of))


@given(awkward)
def test_what_is_typed_in_slack_is_decoded_exactly(text):
    assert decoded(typed(text)) == text


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<https://example.test/?a=1&amp;b=2>", "https://example.test/?a=1&b=2"),
        ("<https://example.test|the docs>", "the docs (https://example.test)"),
        ("`<http://main.py|main.py>`", "`main.py`"),
        ("<mailto:bob@example.test|bob@example.test>", "bob@example.test"),
        ("<@U1> in <#C1|ops> and <#C2|>", "@<Dana &amp; co> in #ops and #C2"),
        ("<!here> <!subteam^S1|@ops> <!date^1^{date}|1970>", "@here @ops 1970"),
    ],
)
def test_links_and_mentions_become_words(markup, text):
    assert decoded(markup) == text


@given(awkward.filter(lambda text: "```" not in text), st.integers(1, 400), st.booleans())
def test_any_text_goes_to_slack_whole_within_its_limit_and_with_no_markup(text, times, is_code):
    body = (text + ".") * times
    parts = layout.split("From bob/<!channel>", f"```\n{body}\n```" if is_code else body)
    passages = [passage for part in parts for passage in part.passages]
    assert "".join(passage.text for passage in passages) == body
    assert {passage.is_code for passage in passages} == {is_code}
    for part in parts:
        arguments = layout.as_arguments(part)
        assert len(arguments["text"]) <= 4000
        assert "<" not in arguments["text"] + str(arguments["blocks"][0])


@pytest.mark.parametrize(
    ("text", "ask"),
    [
        ("Ask bob: Why?\nReally?", ("bob", "Why?\nReally?")),
        ("ask `repo:shop` Why?", ("repo:shop", "Why?")),
        ("ask “Bob Smith” Why?", ("Bob Smith", "Why?")),
        ("ask bob", None),
        ("ask : Why?", None),
        ("asking bob Why?", None),
    ],
)
def test_a_question_is_parted_from_its_address(text, ask):
    assert commands.parse_ask(text) == ask


@pytest.mark.parametrize("address", ["@all", "\uff20ALL", "did:brigade:@all", "bob,carol"])
def test_no_spelling_of_an_address_wakes_many_sessions(address):
    assert commands.is_for_many(address)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('channels = ["C123"]', "nobody is allowed"),
        ('users = "all"', "no channel is allowed"),
        ('users = ["dana"]\nchannels = ["C123"]', "`users` must be a list of Slack's ids"),
        ('users = "all"\nchannels = ["#ops"]', "`channels` must be a list of Slack's ids"),
        ('users = "all"\ndirect_messages = "yes"', "true or false"),
        ('users = "all"\ntoken = "xoxb-secret"', "`token` is no setting"),
        ('users = "all"\n[links]\nops = "xoxb-secret"', "under [links]"),
        ('users = "all"\n[links]\nops = "C123"\nrelease = "C123"', "linked twice"),
        ('users = "all"\nchannels = ["C123"]\napi_url = "http://secret.invalid"', "https://"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(text, cause, tmp_path):
    path = tmp_path / "slack.toml"
    path.write_text(text)
    with refused("invalid_input", cause) as caught:
        read_config(path)
    assert "secret" not in caught.value.message


def test_swapped_tokens_are_refused_unquoted():
    with refused("invalid_input", "SLACK_BOT_TOKEN", "xoxb-") as caught:
        read_tokens({"SLACK_BOT_TOKEN": "xapp-secret", "SLACK_APP_TOKEN": "xoxb-secret"})
    assert "secret" not in caught.value.message


def test_the_scopes_follow_the_settings(tmp_path):
    path = tmp_path / "slack.toml"
    path.write_text('users = "all"\ndirect_messages = true')
    assert scopes_for(read_config(path)) == ["chat:write", "im:history", "users:read"]
    path.write_text('users = "all"\nchannels = ["C123"]\nprivate_channels = true')
    assert "groups:history" in scopes_for(read_config(path))
