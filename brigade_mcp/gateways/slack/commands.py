"""What someone can tell the app to do, and the words with which it answers."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from brigade_mcp import Session

HELP = """Start a message by mentioning me, and go on with one of these:
• sessions: lists the sessions that are online
• ask bob QUESTION: asks Bob's session
• ask repo:shop QUESTION: asks a session in the repository shop
The answer comes in the thread, and what you write there goes to the same session."""

ONLY_ONE = "From Slack you can ask one person, session or repository at a time."

_SESSIONS_SHOWN = 50
_ASK = re.compile(
    r"""ask\s+(?:["“](?P<quoted>[^"”\n]+)["”][:,]?|(?P<word>\S+))\s+(?P<question>\S.*)""",
    re.IGNORECASE | re.DOTALL,
)


class Ask(NamedTuple):
    """A question and its address, both still in Slack's markup."""

    to: str
    question: str


def is_listing(text: str) -> bool:
    return text.strip().lower() == "sessions"


def is_command(text: str) -> bool:
    return is_listing(text) or text.strip().lower() == "help" or parse_ask(text) is not None


def parse_ask(text: str) -> Ask | None:
    match = _ASK.fullmatch(text)
    if match is None:
        return None
    address = match["quoted"] or match["word"].rstrip(":,").strip("`")
    return Ask(to=address, question=match["question"]) if address else None


def is_for_many(address: str) -> bool:
    """Each session that is asked spends a turn, so no Slack user may wake them all at once."""
    folded = unicodedata.normalize("NFKC", address).casefold().strip()
    return "," in folded or folded.endswith("@all")


def _one_line(text: str) -> str:
    return " ".join(text.split())


def list_sessions(sessions: Sequence[Session]) -> str:
    lines = []
    for session in sessions[:_SESSIONS_SHOWN]:
        facts = [session.blocked or session.state]
        if session.repo:
            facts.append(f"in {session.repo}" + (f" on {session.branch}" if session.branch else ""))
        if session.status:
            facts.append(session.status)
        address = f"{session.member}/{session.name} ({session.session_id})"
        lines.append(_one_line(f"• {address}: {', '.join(facts)}"))
    if len(sessions) > _SESSIONS_SHOWN:
        lines.append(f"and {len(sessions) - _SESSIONS_SHOWN} more")
    return "\n".join(lines) or "No session is online. A question to a person waits for their next."
