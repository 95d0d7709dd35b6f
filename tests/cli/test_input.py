"""Text that is piped to `send`, as programs and other systems really write it."""

import pytest

TEXT = "build grün: 3 passed\n"


@pytest.fixture(scope="module")
def recipient(shared):
    return shared.alice.api.add("bob").session()


@pytest.mark.parametrize(
    ("piped", "body"),
    [
        (b"\x1b[1;31mFAILED\x1b[0m test_a[31m]\n", "FAILED test_a[31m]\n"),
        (b"\x1b[01;31m\x1b[Kmatch\x1b[m\x1b[K\x1b(B\x1b[38:5:9m!", "match!"),
        (b"\x1b]8;;file:///a\x1b\\a\x1b]8;;\x07", "a"),
        (b"cleared \x1b[2J, with one \x00", "cleared \x1b[2J, with one \x00"),
        (TEXT.encode("utf-16"), TEXT),
        (b"\xfe\xff" + TEXT.encode("utf-16-be"), TEXT),
        (TEXT.encode("utf-32"), TEXT),
    ],
    ids=["pytest", "grep", "link", "other-controls", "utf-16", "utf-16-be", "utf-32"],
)
def test_colours_are_dropped_and_marked_encodings_are_decoded(shared, cli, recipient, piped, body):
    sent = cli.json(shared.alice, "send", recipient.id, stdin=piped)
    assert recipient.bodies() == [body]
    recipient.ack(sent["message_id"])


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("text", ["build ok\r\n", TEXT, "готово"])
def test_utf16_with_no_mark_is_refused_with_the_cause(shared, cli, recipient, text, encoding):
    told = cli.fails(shared.alice, "send", recipient.id, stdin=text.encode(encoding))
    assert "UTF-16 with no byte order mark" in told
    assert recipient.inbox() == []


def test_size_is_judged_before_the_text_is_decoded_or_scanned(shared, cli, recipient):
    def refusal(piped):
        return cli.fails(shared.alice, "send", recipient.id, stdin=piped)

    assert "body_bytes" in refusal(b"\xff" * 20_000_000)
    secret = b"AKIA" + b"Q7" * 8
    assert "the limit is 32768 (body_bytes)" in refusal(secret + b" " * 32_749)
    assert "AWS" in refusal(secret + b" " * 32_748)


def test_a_relay_with_a_higher_limit_takes_a_larger_body(start_team, cli):
    team = start_team(body_bytes=100_000)
    cli.ok(team.alice, "send", "@alice", stdin=b"x" * 100_000)
    assert "the limit is 100000" in cli.fails(team.alice, "send", "@alice", stdin=b"x" * 100_001)


@pytest.mark.parametrize("piped", [b"", b"\x1b[0m"])
def test_an_empty_pipe_is_named_as_such(shared, cli, piped):
    assert "has no body" in cli.fails(shared.alice, "send", "@alice", stdin=piped)
