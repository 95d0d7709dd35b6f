"""What Claude Code's transcript confirms. tests/host holds the real program to this format."""

import json

import pytest

from brigade_mcp.host.claude_code import transcript

MARKER = "0123abcd"
REQUEST = {"type": "api-request-blob", "message": {"content": f"context {MARKER}"}}
PROMPT = {"type": "user", "message": {"content": "Never mind."}}
CONTEXT = {"type": "attachment", "attachment": {"content": [f"context {MARKER}"]}}
ANSWER = {"type": "assistant", "message": {"content": "No response requested."}}
INTERRUPTION = {"type": "user", "message": {"content": "[Request interrupted by user]"}}


@pytest.mark.parametrize(
    ("entries", "is_saved", "is_kept"),
    [
        ([PROMPT], False, False),
        ([PROMPT, REQUEST, ANSWER], False, False),
        ([PROMPT, CONTEXT, REQUEST], True, False),
        ([PROMPT, CONTEXT, REQUEST, ANSWER], True, True),
        ([PROMPT, CONTEXT, INTERRUPTION], True, True),
        # This is the first prompt after a resume, when Esc has taken it back.
        ([REQUEST, ANSWER, PROMPT, CONTEXT], True, False),
    ],
)
def test_only_the_contexts_own_entry_and_what_follows_it_count(
    tmp_path, entries, is_saved, is_kept
):
    file = tmp_path / "transcript.jsonl"
    file.write_text("".join(json.dumps(entry) + "\n" for entry in entries))
    assert transcript.has_saved(str(file), MARKER) == is_saved
    assert transcript.has_kept(str(file), MARKER) == is_kept
