"""Groups, channels, pins, files, search and aliases, as a person meets them at a terminal."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from brigade_mcp.cli.mail_view import inbox_text, match_text, pin_text
from brigade_mcp.wire.files import FileInfo
from brigade_mcp.wire.messages import Mail
from brigade_mcp.wire.pins import Pin
from brigade_mcp.wire.search import Match
from tests.support.team import bodies


def write(person, name, content):
    path = Path(person.env["HOME"]) / name
    path.write_bytes(content)
    return path


def test_a_group_is_shown_and_a_reply_to_all_needs_no_address(shared, cli):
    ann, ben, cat = (shared.member(name) for name in ("ann", "ben", "cat"))
    asked = cli.json(ann, "send", "@ben,@cat", "Monday?")["message_id"]
    assert "in a group (ann, ben, cat)" in cli.ok(ben, "inbox")
    assert "-> the group " in cli.ok(ben, "history")

    replying = ("send", "--reply-to", asked, "--reply-all")
    cli.ok(ben, *replying, "@ann is right")
    cli.ok(ben, *replying, stdin=b"piped")
    assert "TO is not used" in cli.run(ben, *replying, "@ann", stdin=b"addressed").stderr
    expected = ["@ann is right", "piped", "addressed"]
    assert bodies(cli.json(ann, "inbox")) == expected
    assert bodies(cli.json(cat, "inbox")) == ["Monday?", *expected]
    assert "--reply-to" in cli.fails(ben, "send", "@ann", "text", "--reply-all")


def test_a_message_to_all_says_whom_it_did_not_reach(shared, cli):
    shared.member("absent")
    shared.member("present").api.session()
    missed = cli.ok(shared.alice, "send", "@all", "Hello.").splitlines()[-1]
    assert missed.startswith("Not reached")
    assert "absent" in missed
    assert "present" not in missed


@pytest.mark.parametrize("words", [["send"], ["channel", "join"], ["history", "--channel"]])
def test_a_channel_that_the_shell_took_for_a_comment_is_explained(shared, cli, words):
    done = cli.run(shared.alice, *words)
    assert done.returncode == 2
    assert "write '#release'" in done.stderr


def test_someone_who_was_away_gets_the_latest_posts_and_a_way_to_the_rest(shared, cli):
    away = shared.member("away")
    assert "You are in #release" in cli.ok(away, "channel", "join", "release")
    assert re.search(r"#release +yes +1", cli.ok(away, "channel", "list"))
    for number in range(7):
        receipt = cli.ok(shared.alice, "send", "#release", f"step {number}")
    assert "is posted in #release, for 1 other subscriber." in receipt

    inbox = cli.ok(away, "inbox")
    assert inbox.count("post from alice") == 5
    assert inbox.endswith(
        "(2 earlier posts in #release: see `brigade history --channel release`)\n"
    )
    cli.ok(away, "channel", "leave", "#release")
    past = cli.ok(away, "history", "--channel", "release")
    assert "alice -> #release" in past
    assert past.count("| step") == 7


def test_a_pin_is_listed_with_who_has_had_it_until_it_is_lifted(shared, cli):
    author = shared.member("author")
    other = shared.member("other")
    receipt = cli.ok(author, "send", "#general", "Freeze.", "--pin", "2d")
    pin_id = receipt.split()[0]
    assert "is pinned in #general until" in receipt
    assert "pinned in #general" in cli.ok(author, "history")
    assert "| Freeze.\n  Had by: " in cli.ok(author, "pins")
    assert cli.ok(other, "pins").endswith("| Freeze.\n")
    assert cli.ok(other, "inbox").endswith("1 pin in force: see `brigade pins`.\n")

    assert "unauthorized" in cli.fails(other, "unpin", pin_id)
    cli.ok(author, "unpin", pin_id)
    assert cli.ok(other, "pins").startswith("No pins.")
    assert "--pin" in cli.fails(author, "send", "#general", "Freeze.", "--pin", "soon")


def test_attached_files_are_shown_with_the_command_that_saves_them(shared, cli):
    reader = shared.member("reader")
    content = os.urandom(2048)
    write(shared.alice, "core.bin", content)
    write(shared.alice, "notes.txt", b"notes")
    attaching = ("--attach", "core.bin", "--attach", "notes.txt")
    sent = cli.json(shared.alice, "send", "@reader", "-", *attaching, stdin=b"From a pipe.")
    file_id = sent["files"][0]["file_id"]

    for command in ("inbox", "history"):
        shown = cli.ok(reader, command)
        assert f"| From a pipe.\n  + core.bin (2.0 KiB): brigade file get {file_id}\n" in shown
    cli.ok(reader, "file", "get", file_id)
    assert (Path(reader.env["HOME"]) / "core.bin").read_bytes() == content


def test_a_file_with_no_text_does_not_wait_for_standard_input(shared, cli):
    waiter = shared.member("waiter")
    write(shared.alice, "alone.txt", b"alone")
    sending = shared.alice.spawn("send", "@waiter", "--attach", "alone.txt", stdin=subprocess.PIPE)
    assert sending.wait(timeout=60) == 0
    assert bodies(cli.json(waiter, "inbox")) == ["Attached: alone.txt"]


def test_one_bad_file_stops_the_whole_message(shared, cli):
    sender = shared.member("sender")
    write(sender, "good.txt", b"good")
    write(sender, "keys.txt", b"id = AKIA" + b"A" * 16)
    os.truncate(write(sender, "huge.bin", b""), 25 * 2**20 + 1)
    (Path(sender.env["HOME"]) / "build").mkdir()
    causes = {
        "missing.txt": "missing.txt",
        "build": "folder",
        "huge.bin": "file_bytes",
        "keys.txt": "AWS access key",
    }
    for name, cause in causes.items():
        attaching = ("--attach", "good.txt", "--attach", name)
        assert cause in cli.fails(sender, "send", "@alice", "Here.", *attaching)
    assert cli.ok(sender, "history") == "No messages.\n"


def test_each_page_of_history_and_of_a_search_says_how_to_get_the_next(shared, cli):
    seeker = shared.member("seeker")
    for word in ("first", "second"):
        cli.ok(seeker, "send", "@alice", f"Keep tenant_id, {word}.")
    for command in (["history"], ["history", "--search", "TENANT_ID"]):
        page = cli.ok(seeker, *command, "--since", "7d", "--limit", "1")
        assert "second." in page
        option = re.search(r"`(--\w+ \S+)`", page)[1].split()
        page = cli.ok(seeker, *command, "--since", "7d", "--limit", "1", *option)
        assert "first." in page
        assert option[0] not in page
    assert cli.ok(seeker, "history", "--search", "tenant_id", "--until", "1d") == "No matches.\n"
    assert "--until" in cli.fails(seeker, "history", "--before", "2026-12-01")
    assert "2026-12-01" in cli.fails(seeker, "history", "--since", "yesterday")


def test_an_alias_is_listed_and_only_its_member_or_an_admin_changes_it(shared, cli):
    dana = shared.member("dana")
    cli.ok(dana, "member", "alias", "dana", "dana@example.com")
    assert re.search(r"dana .* dana@example\.com", cli.ok(shared.alice, "member", "list"))
    assert "unauthorized" in cli.fails(dana, "member", "alias", "alice", "boss@example.com")
    cli.ok(shared.alice, "member", "alias", "dana", "dana@example.com", "--remove")
    assert "dana@example.com" not in cli.ok(dana, "member", "list")


def test_no_name_or_excerpt_can_drive_the_terminal_or_start_a_line():
    odd = "x\x1b[2J\u202e\nmsg_forged"
    common = {"message_id": "msg_1", "from_member": "eve", "sent_at": 1}
    post = Mail(
        **common,
        from_session_id="ses_1",
        from_name="work",
        body=odd,
        channel=odd,
        skipped=1,
        group=[odd],
        files=[FileInfo(file_id="file_1", name=odd, bytes=1, sha256="0")],
    )
    texts = [
        inbox_text([post]),
        pin_text(Pin(**common, scope=odd, expires_at=2, body=odd, seen_by=[odd])),
        match_text(Match(**common, thread_id="msg_1", to=odd, excerpt=odd)),
    ]
    for text in texts:
        assert "msg_forged" in text
        assert not re.search("[\x1b\u202e]|^msg_forged", text, re.MULTILINE)
