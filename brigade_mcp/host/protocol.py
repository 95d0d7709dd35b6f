"""What the pump needs of a host: the program that runs the MCP server and talks to a model.

Mail reaches a model in three ways, and a host offers those that it can.

- A *result*: the model calls TeamReadInbox or TeamAsk. Every host has this.
- *Context*: the host calls the unlisted tool TeamHook at events in a turn, and adds the text in
  the answer to the model's next request.
- A *post*: Brigade hands the host a text that starts a turn. The post counts as delivered when the
  host reports it as a `PROMPT` event.

`PlainHost` offers only results, and is the base to build a new host on.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:
    # A host is opened before the server's first answer, which must not wait for pydantic.
    from brigade_mcp.wire.sessions import Blocked

QUOTA_SECONDS = 300
"""No host reports that a spent quota is back, so after this long it may be."""


@dataclass(frozen=True, kw_only=True)
class HostLimits:
    """How much a host passes on whole. Sizes are in UTF-16 units of the text as it is written."""

    result_chars: int = 45_000
    """The size to which any tool's result is filled."""

    largest_result_chars: int | None = None
    """The size that a result may reach to carry a single message. None means no known limit."""

    counts_bytes: bool = False
    """Whether the mail in a result is measured in bytes of UTF-8 instead."""

    background_after_seconds: float | None = None
    """A call that lasts this long goes on in the background, and its result is escaped as HTML."""

    background_result_chars: int = 0
    """The size that such a result may reach, once it is escaped."""

    context_chars: int = 10_000
    """The most context in one hook's answer."""

    post_chars: int = 40_000
    """The size to which a sender's backlog is packed into one post. One message always goes."""

    post_burst: int = 25
    """How many posts may go at once."""

    post_refill_seconds: float = 2.2
    """After a burst, one more post may go in each such time."""

    unconfirmed_posts: int = 25
    """How many posts may wait in the host's queue."""

    turn_extensions: int = 5
    """How many times in a row context may keep a turn from ending."""

    session_per_conversation: bool = False
    """Whether a new conversation is a new session. If not, it takes over the running one."""

    posts_join_turns: bool = True
    """False where a post must wait until the host is idle. Meanwhile its mail goes as context."""

    posts_only_ring: bool = False
    """Whether a post starts a turn but carries no text. Its mail goes as that prompt's context."""

    confirms_context: bool = False
    """Whether `carry_context` shows up as a `PROMPT` event, which alone proves that it went in."""

    allows_head_start: bool = False
    """Whether a one-shot run may go ahead while the server still loads.

    That is safe only where every hook is a call of TeamHook, and so waits its turn on standard
    input. Such a host is opened twice, and the first is thrown away.
    """


@dataclass(frozen=True, kw_only=True)
class Wording:
    """The words that differ between hosts."""

    instructions: str
    """The MCP server's instructions to the model."""

    frame_tag: str = "cross-session-message"
    """The tag around a sender's mail. `wire.text.inert` must keep it out of the sender's text."""

    reply: str = "To reply, call TeamSendMessage({arguments})"
    """How the model replies. `{arguments}` stands for the call's arguments, as JSON."""

    reconnect: str = "restart its MCP server"
    """What the user does to start the server again."""

    work_command: str = "/brigade:work"
    """What the user types to offer the session for tasks."""

    result_prefix: str = ""
    """What comes before the JSON in a tool's result."""


@dataclass(kw_only=True)
class SessionState:
    """Who and where the session is, and how it stands. The host keeps this up to date."""

    folder: Path
    """The folder that the session works in now. It decides the team, repository and branch."""

    conversation: str | None = None
    """An id that is the same when the conversation is resumed. The session's address follows it."""

    moved_from: str | None = None
    """The conversation that this one continues under a new id, and whose address it takes over."""

    title: str | None = None
    """The host's own name for the session."""

    busy: bool = False
    """Whether a turn is running."""

    blocked: "Blocked | None" = None
    """Why the model cannot answer now."""

    one_shot: bool = False
    """Whether this is a script's single run, which no person watches. Nothing is pushed into it."""

    hooks_fire: bool = False
    """Whether the host has reported an event, and so can be expected to confirm posts."""

    takes_posts: bool = True
    """False while a host that has a `post_address` cannot take a post. Context goes meanwhile."""

    listening: bool = False
    """Whether the user has agreed that replies to teammates go out without asking."""


class EventKind(Enum):
    """The moments that matter to Brigade. They are the main conversation's, unless they say so."""

    PROMPT = auto()
    """A text is on its way to the model: a person's prompt, a post, or the host's own."""

    TOOLS_DONE = auto()
    """The tools that the model called have all returned, and its next request is about to go."""

    TURN_END = auto()
    """The model has finished. Context in the answer makes it go on."""

    TURN_FAILED = auto()
    """The model's request failed, and the turn is over."""

    CLEARED = auto()
    """The conversation has been emptied, and waits for a prompt. The answer takes no context."""

    COMPACTED = auto()
    """A summary has replaced the conversation, perhaps mid-turn. Context joins that summary."""

    SEND_APPROVAL = auto()
    """The host is about to ask its user whether a message may be sent."""

    WORK_COMMAND = auto()
    """A person has typed the command for work mode. Nothing that a model can cause may be this."""

    TASK_STEP = auto()
    """The model or a subagent is about to call TeamTask. The answer may `ask`."""

    TASK_APPROVAL = auto()
    """The host is about to ask its user whether TeamTask may be called."""

    EDIT = auto()
    """The model or a subagent is about to change files. The answer may `ask`, and add context."""

    SUBAGENT_TOOLS_DONE = auto()
    """The tools that a subagent called have all returned. The answer is not used."""

    OTHER = auto()
    """Anything else."""


@dataclass(frozen=True, kw_only=True)
class HostEvent:
    """One call of the hook tool, in terms that all hosts share."""

    kind: EventKind

    text: str = ""
    """A prompt's text. It is searched for posts, and is never kept.

    For `WORK_COMMAND`, it is what follows the command.
    """

    by_person: bool = False
    """Whether a person at the keyboard wrote the prompt. This resets the limits on automation."""

    starts_turn: bool = True
    """False for a prompt that joins, or queues behind, a turn that is running."""

    may_be_taken_back: bool = False
    """Whether an interruption can still remove this prompt and its context. See `Host.has_kept`."""

    reply_to: str = ""
    """For `SEND_APPROVAL`: the id of the message that the send answers."""

    recipients: tuple[str, ...] = ()
    """For `SEND_APPROVAL`: every address that the send names."""

    action: str = ""
    """For `TASK_STEP` and `TASK_APPROVAL`: the call's action."""

    task_id: str = ""
    """For `TASK_STEP` and `TASK_APPROVAL`: the task that the call names."""

    files: tuple[Path, ...] = ()
    """For `EDIT`: the absolute path of each file."""

    subagent_id: str | None = None
    """For `EDIT` and `SUBAGENT_TOOLS_DONE`: the subagent, if the event is inside one."""

    own_answer: Mapping[str, Any] | None = None
    """For `OTHER`: an answer that the host has worked out by itself."""


@dataclass(frozen=True, kw_only=True)
class HookAnswer:
    """What Brigade wants done about an event."""

    context: str = ""
    """Text for the model's next request."""

    notice: str = ""
    """Lines for the user, which the model must not see."""

    turn_away: str = ""
    """If set, the prompt must not reach the model. It is the reason, for the user."""

    approve: bool = False
    """Whether the call may go ahead without asking the user. Their deny rules still apply."""

    ask: str = ""
    """If set, the user must agree to the call even if it is allowed. It is the question."""


@dataclass(frozen=True, kw_only=True)
class Caller:
    """Where the result of a tool call will go."""

    subagent_id: str | None = None
    """A subagent's conversation is not the one that the user sees, so it gets only its answers."""

    ends_with_event: bool = False
    """Whether `TOOLS_DONE` will follow. If not, the result is taken to have a request to itself."""

    if_dropped: Callable[[Callable[[], None]], None] | None = None
    """Where the host can learn that it did not use the result, this takes what to call then."""

    @property
    def is_subagent(self) -> bool:
        return self.subagent_id is not None


class Host(Protocol):
    """One running host, as its MCP server sees it.

    No method may wait for the network. `read_event`, `write_answer`, `identify_caller` and `post`
    run for every message or prompt, so they should not read files either.
    """

    name: str
    """The host's name on the roster, such as `claude-code`."""

    limits: HostLimits
    wording: Wording
    state: SessionState

    post_address: str | None
    """Names the queue that posts go to, or is None where the host takes none.

    It must stay the same when the server restarts, so that the posts of the last one are known.
    """

    allows_discovery: bool
    """False to refuse `server/discover`, so that the client opens the connection the older way."""

    @property
    def is_gone(self) -> bool:
        """Whether the host has exited. The server then exits too."""

    def refresh(self) -> None:
        """Update what no event reports in `state`. This is called about once a second."""

    def note_request(self, *, is_listing: bool) -> None:
        """Learn that the host has listed the tools, or has called one."""

    def note_call(self, metadata: Mapping[str, Any]) -> None:
        """Learn the `_meta` of a call that is about to run, be it the model's or a hook's."""

    async def watch(self) -> None:
        """Do what has to wait for the host. This runs in the background from the server's start."""

    async def until_identified(self) -> None:
        """Wait until `state` says which conversation this is. No session is opened before that."""

    async def until_ready(self) -> None:
        """Wait until the host could confirm a post. No mail is fetched before that."""

    def tool_metadata(self, *, always_load: bool, returns_mail: bool) -> dict[str, Any]:
        """The `_meta` with which a tool is listed."""

    def approval_metadata(self, *, client_name: str, client_version: str) -> dict[str, Any] | None:
        """The `_meta` that makes this MCP client ask its user at every call, whatever is allowed.

        None means that it cannot promise that, so a tool which depends on it is not offered.
        """

    def call_metadata(
        self, tool: str, arguments: Mapping[str, Any], metadata: Mapping[str, Any]
    ) -> Mapping[str, Any]:
        """The call's `_meta`, for `identify_caller`. A host may add what its hooks have said."""

    def identify_caller(self, metadata: Mapping[str, Any]) -> Caller:
        """Say who made the tool call that came with this `_meta`."""

    def accepts_mail(self) -> bool:
        """False where the user's settings for the host keep other sessions' text from the model."""

    async def post(self, text: str) -> None:
        """Hand over a text that starts a turn, or joins one. Raise OSError if that is impossible.

        Returning proves nothing. A post that no `PROMPT` event confirms is posted again.
        """

    def read_event(self, arguments: Mapping[str, Any]) -> HostEvent:
        """Translate the arguments of a hook's call, and bring `state` up to date with them."""

    async def carry_context(self, event: HostEvent, text: str) -> str:
        """Give the model context by a way of the host's own. Return what is left for the answer.

        This is for a host that would give a hook's answer more authority than a user's message.
        Raise OSError if it is impossible. The answer then says only that mail is waiting.
        """

    def write_answer(self, event: HostEvent, answer: HookAnswer) -> Mapping[str, Any]:
        """Translate the answer to a hook, and bring `state` up to date with its effect."""

    def has_kept(self, marker: str) -> bool:
        """Whether the text that holds `marker` is in the conversation for good.

        This is asked only about an event that `may_be_taken_back`, until the turn moves on.
        """

    def has_saved(self, trace: str) -> bool:
        """Whether the conversation would have the text that holds `trace`, were it resumed now.

        A host that cannot tell says yes.
        """
