"""The list of the team's tools, and what a model is told about each."""

from functools import partial
from typing import Any

from brigade_mcp.pump.supervisor import Supervisor
from brigade_mcp.server import asking, history, inbox, roster, sending
from brigade_mcp.server.tool import Listing, Tool

_LIST_SESSIONS = Listing(
    title="List the team's sessions",
    description=(
        "List the coding sessions of other people in your team: member, repository, branch, busy "
        "or idle, status, and `blocked`, which says why one cannot answer now. Names can collide, "
        "so address by session_id."
    ),
    read_only=True,
    idempotent=True,
    always_load=True,
)
_SEND_MESSAGE = Listing(
    title="Message a teammate",
    description=(
        "Send text to a teammate's session, a group or a channel, or reply to a message from "
        "did:brigade:. Accepted means stored, not read. Mail to an offline session waits for it. "
        "To wait for an answer, use TeamAsk."
    ),
    read_only=False,
    always_load=True,
)
_HISTORY = Listing(
    title="Show team message history",
    description=(
        "Your member's recent team messages, oldest first, each with its status: accepted, posted, "
        "delivered, answered, held, refused or expired. Incoming text that was not delivered, or "
        "is meant for the person, is left out. `query` searches them and all channels: excerpts, "
        "newest first. For the next page, pass the result's `before`."
    ),
    read_only=True,
    idempotent=True,
)
_SET_STATUS = Listing(
    title="Set this session's status",
    description="Set the line that tells teammates what this session is working on.",
    read_only=False,
    idempotent=True,
)
_READ_INBOX = Listing(
    title="Read team mail",
    description=(
        "Read team mail that has not reached you by itself, oldest first. `more` counts what is "
        "left. Where `push` is true, new mail starts a turn without this tool."
    ),
    # Reading takes mail out of the inbox, and tells its sender that it was delivered.
    read_only=False,
    returns_mail=True,
)
_ASK = Listing(
    title="Ask a teammate and wait",
    description=(
        "Ask a teammate's session or a group, and wait for the first answer. status: answered; "
        "pending (offline, blocked or slow, as `note` says; the answer comes later as a message); "
        "or interrupted (someone has asked you; answer them first)."
    ),
    read_only=False,
    returns_mail=True,
)


def team_tools(supervisor: Supervisor) -> list[Tool[Any]]:
    return [
        Tool(
            name="TeamListSessions",
            arguments=roster.ListArguments,
            run=partial(roster.list_sessions, supervisor),
            listing=_LIST_SESSIONS,
        ),
        Tool(
            name="TeamSendMessage",
            arguments=sending.SendArguments,
            run=partial(sending.send_message, supervisor),
            listing=_SEND_MESSAGE,
        ),
        Tool(
            name="TeamHistory",
            arguments=history.HistoryArguments,
            run=partial(history.show_history, supervisor),
            listing=_HISTORY,
        ),
        Tool(
            name="TeamSetStatus",
            arguments=roster.StatusArguments,
            run=partial(roster.set_status, supervisor),
            listing=_SET_STATUS,
        ),
        Tool(
            name="TeamReadInbox",
            arguments=inbox.ReadArguments,
            run=partial(inbox.read_inbox, supervisor),
            listing=_READ_INBOX,
        ),
        Tool(
            name="TeamAsk",
            arguments=asking.AskArguments,
            run=partial(asking.ask, supervisor),
            listing=_ASK,
        ),
    ]
