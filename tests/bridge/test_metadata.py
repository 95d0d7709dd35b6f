"""Removing what Claude Code puts round an agent's answer."""

import pytest

from brigade_mcp.host.claude_code.agents import strip_metadata

AGENT_ID = (
    "agentId: a0123456789abcdef "
    "(use SendMessage with to: 'a0123456789abcdef' to continue this agent)"
)
USAGE = "<usage>subagent_tokens: 2\ntool_uses: 0\nduration_ms: 132</usage>"


@pytest.mark.parametrize(
    "trailer",
    [
        f"{AGENT_ID}\n{USAGE}",
        f"{AGENT_ID}\nresult: done\n",
        "agentId: a0123456789abcdef",
        "agentId: a1b2c3d (for resuming to continue this agent's work if needed)",
        f"agentId: a1b2c3d\n{USAGE}",
    ],
)
@pytest.mark.parametrize("answer", ["  indented\n", "result: 42", "agentId: 7"])
def test_the_hosts_trailer_is_removed_and_the_answer_before_it_kept(answer, trailer):
    assert strip_metadata(f"{answer}\n{trailer}") == answer


@pytest.mark.parametrize(
    "answer",
    [
        "",
        "  two spaces\n\n",
        "steps: 3\nresult: 42",
        "name: bot\nagentId: 42",
        f"The log said:\n{AGENT_ID}\nand then it stopped.",
        "<result>1 &lt; 2</result>",
        "<usage>tool [options]</usage>",
    ],
)
def test_content_that_only_resembles_metadata_is_left_alone(answer):
    assert strip_metadata(answer) == answer


def test_a_note_above_the_hosts_frame_goes_with_it():
    framed = (
        "  [harness: a note]\n  \n"
        "[Subagent hand-back] Some words. The report follows:\n"
        "  if x:\n      y"
    )
    assert strip_metadata(f"{framed}\n{AGENT_ID}\n{USAGE}") == "if x:\n    y"
