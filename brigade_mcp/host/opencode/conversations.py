"""OpenCode's conversations, and the one among them that the MCP server serves."""

import re
import secrets
import time
from collections import defaultdict
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from brigade_mcp.host.protocol import QUOTA_SECONDS

if TYPE_CHECKING:
    from brigade_mcp.wire.sessions import Blocked

_START_SECONDS = 15  # A prompt that has started no turn by then was dropped.
_PAUSE_SECONDS = 3
_QUOTA_STATUSES = (402, 429)
_QUOTA_WORDS = re.compile(r"quota|rate.?limit|usage|too many requests", re.IGNORECASE)


@dataclass
class Turn:
    """How the latest turn of one conversation stands."""

    has_failed: bool = False
    """Whether an error or Esc has ended it."""

    dialogs: set[str] = field(default_factory=set)
    running_calls: set[str] = field(default_factory=set)
    _is_running: bool = False
    _expected_until: float = 0.0
    _paused_until: float = 0.0
    _out_of_quota_until: float = 0.0

    @property
    def is_busy(self) -> bool:
        return self._is_running or time.monotonic() < self._expected_until

    @property
    def is_paused(self) -> bool:
        """Just after Esc no post goes, as the turn still winds down and /undo may follow."""
        return time.monotonic() < self._paused_until

    @property
    def blocked(self) -> "Blocked | None":
        if self.dialogs:
            return "approval"
        return "quota" if time.monotonic() < self._out_of_quota_until else None

    def expect(self) -> None:
        """A prompt is about to start this turn."""
        self._expected_until = time.monotonic() + _START_SECONDS

    def expect_no_longer(self) -> None:
        self._expected_until = 0.0

    def note_busy(self) -> None:
        self.has_failed = False
        self._is_running = True
        self._expected_until = 0.0
        self._out_of_quota_until = 0.0

    def note_retry(self, reason: str) -> None:
        if _QUOTA_WORDS.search(reason):
            self._out_of_quota_until = time.monotonic() + QUOTA_SECONDS

    def note_error(self, http_status: object) -> None:
        self.has_failed = True
        if http_status in _QUOTA_STATUSES:
            self._out_of_quota_until = time.monotonic() + QUOTA_SECONDS

    def end(self) -> bool:
        """Return whether this is news. OpenCode says twice that a failed turn is over."""
        was_running = self._is_running
        self._is_running = False
        self.dialogs.clear()
        self.running_calls.clear()
        if self.has_failed:
            self._paused_until = time.monotonic() + _PAUSE_SECONDS
        return was_running


@dataclass(frozen=True, kw_only=True)
class Conversation:
    """A conversation, or the home screen, which stands for the conversation that it will start."""

    id: str

    created_at: float
    """In seconds since 1970."""

    is_home: bool = False


class Conversations:
    """Follows the terminal from one conversation to the next.

    A conversation stays the served one until its turn is over, unless the user prompts another.
    """

    def __init__(self) -> None:
        self.served: Conversation | None = None
        self.moved_from: str | None = None
        """The home screen from which the served conversation was started, if it was."""

        self.turns: defaultdict[str, Turn] = defaultdict(Turn)
        self._shown: Conversation | None = None
        self._terminal_takes_posts = False

    @property
    def turn(self) -> Turn:
        """The served conversation's turn."""
        return self.turns[self.served.id] if self.served else Turn()

    @property
    def takes_posts(self) -> bool:
        is_shown = self._shown is not None and self.is_served(self._shown)
        return is_shown and self._terminal_takes_posts and not self.turn.is_paused

    def is_served(self, conversation: Conversation) -> bool:
        return self.served is not None and self.served.id == conversation.id

    def is_started_from_home(self, conversation: Conversation) -> bool:
        home = self.served
        if home is None or not home.is_home or conversation.is_home:
            return False
        return conversation.created_at >= home.created_at

    def show(self, conversation: Conversation | None, *, takes_posts: bool) -> None:
        """Learn what the terminal shows. None stands for any other screen, and for no terminal."""
        self._shown = conversation
        self._terminal_takes_posts = takes_posts
        self.follow_terminal()

    def show_home(self, *, since: float, takes_posts: bool) -> None:
        home = self.served
        if home is None or not home.is_home:
            name = f"home{secrets.token_hex(8)}"
            home = Conversation(id=name, created_at=since, is_home=True)
        self.show(home, takes_posts=takes_posts)

    def follow_terminal(self) -> None:
        if self._shown and not self.turn.is_busy:
            self.serve(self._shown)

    def serve(self, conversation: Conversation) -> None:
        if self.is_served(conversation):
            return
        self.moved_from = None
        if self.served and self.is_started_from_home(conversation):
            self.moved_from = self.served.id
        if self._shown and self._shown.is_home and not conversation.is_home:
            self._shown = None  # The terminal is about to say that it has left its home screen.
        self.served = conversation
