"""Claude Code's rules of precedence for `crossSessionInbound`, and its kinds of prompt."""

import json
import time

import pytest

from brigade_mcp.host.claude_code import settings
from brigade_mcp.host.claude_code.prompts import PromptOrigins

FILES = {
    "server": "home/.claude/remote-settings.json",
    "managed": "managed/managed-settings.json",
    "drop_in": "managed/managed-settings.d/10-mail.json",
    "flag": "flag.json",
    "user": "home/.claude/settings.json",
    "project": "repository/api/.claude/settings.json",
    "local": "repository/api/.claude/settings.local.json",
    "root_project": "repository/.claude/settings.json",
    "root_local": "repository/.claude/settings.local.json",
}


@pytest.mark.parametrize(
    ("values", "accepts"),
    [
        ({}, True),
        ({"user": "hold"}, False),
        ({"user": "refuse", "flag": "accept"}, True),
        ({"flag": "refuse", "managed": "accept"}, True),
        ({"flag": "accept", "managed": "refuse"}, False),
        ({"managed": "accept", "drop_in": "hold"}, False),
        ({"managed": "refuse", "server": "accept"}, True),
        ({"server": "refuse", "user": "accept"}, False),
        ({"managed": "accept", "project": "hold"}, False),
        ({"user": "refuse", "local": "accept"}, False),
        ({"root_local": "refuse"}, False),
        ({"root_project": "refuse"}, True),
        ({"flag": ["damaged"], "user": "refuse"}, False),
    ],
)
def test_the_strongest_source_wins_unless_the_project_is_stricter(
    values, accepts, tmp_path, monkeypatch
):
    monkeypatch.setattr(settings, "managed_folder", lambda: tmp_path / "managed")
    files = {"repository/.git/HEAD": "ref: refs/heads/main"}
    for source, value in values.items():
        files[FILES[source]] = json.dumps({"crossSessionInbound": value})
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)

    found = settings.Settings(
        tmp_path / "repository" / "api",
        command_line=["claude", "--settings", "flag.json", "a prompt"],
        started_in=tmp_path,
    )
    assert found.accepts_peer_messages() == accepts


def test_a_long_scheduled_prompt_and_a_placeholder_that_is_due_are_no_persons():
    origins = PromptOrigins()
    origins.note_schedule(json.dumps([{"prompt": "x" * 1000 + "… [+500 chars]"}]))
    assert not origins.is_by_person("x" * 1500)
    assert origins.is_by_person("My own words.")

    for seconds_ahead, is_person in ((3600, True), (-1, False)):
        due = (time.time() + seconds_ahead) * 1000
        origins.note_schedule(json.dumps([{"prompt": "<<autonomous-loop>>", "next_fire_at": due}]))
        assert origins.is_by_person("Any text.") == is_person
