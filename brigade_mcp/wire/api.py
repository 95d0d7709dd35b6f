"""The HTTP API as one table.

The relay's routes, the client's calls and the OpenAPI document are all made from it. A request
model's fields travel in the path where it names them. The rest go in the query (GET, DELETE) or
in a JSON body (POST, PUT).
"""

from dataclasses import dataclass
from typing import Generic, Literal, TypeVar

from brigade_mcp.wire import (
    admin,
    aliases,
    away,
    channels,
    edits,
    messages,
    overview,
    pins,
    search,
    sessions,
    tasks,
)
from brigade_mcp.wire.model import Empty, Model

Q = TypeVar("Q", bound=Model)
R = TypeVar("R", bound=Model)

# A sender is any token, a send-only one included.
Access = Literal["anyone", "sender", "member", "admin"]


@dataclass(frozen=True, eq=False)
class Endpoint(Generic[Q, R]):
    """One route: who may call it, what it takes, and what it answers."""

    method: str
    path: str
    access: Access
    request: type[Q]
    reply: type[R]
    summary: str
    # Whether a request that may already have taken effect can be sent again.
    repeatable: bool = True

    @property
    def has_body(self) -> bool:
        return self.method in ("POST", "PUT")


JOIN = Endpoint(
    method="POST",
    path="/v1/join",
    access="anyone",
    request=admin.Join,
    reply=admin.Me,
    summary="Trade an invite for membership",
)

ME = Endpoint(
    method="GET",
    path="/v1/me",
    access="sender",
    request=Empty,
    reply=admin.Me,
    summary="Who this token is",
)

LEAVE = Endpoint(
    method="DELETE",
    path="/v1/me",
    access="member",
    request=Empty,
    reply=admin.Removed,
    summary="Leave the team",
    repeatable=False,
)

ROSTER = Endpoint(
    method="GET",
    path="/v1/sessions",
    access="member",
    request=sessions.RosterQuery,
    reply=sessions.Roster,
    summary="List the team's sessions",
)

ROSTER_CHANGES = Endpoint(
    method="GET",
    path="/v1/changes/roster",
    access="member",
    request=sessions.RosterCursor,
    reply=sessions.RosterChanges,
    summary="How the online sessions have changed",
)

PRESENCE = Endpoint(
    method="PUT",
    path="/v1/sessions/{session_id}",
    access="member",
    request=sessions.Presence,
    reply=sessions.Lease,
    summary="Open or renew a session",
)

DEPART = Endpoint(
    method="DELETE",
    path="/v1/sessions/{session_id}",
    access="member",
    request=sessions.Departure,
    reply=Empty,
    summary="Take a session offline",
)

INBOX = Endpoint(
    method="GET",
    path="/v1/sessions/{session_id}/inbox",
    access="member",
    request=messages.InboxQuery,
    reply=messages.Inbox,
    summary="Unacknowledged mail",
)

STREAM = Endpoint(
    method="GET",
    path="/v1/sessions/{session_id}/stream",
    access="member",
    request=sessions.AsSession,
    reply=messages.StreamEvent,
    summary="Mail as it comes",
)

ACK = Endpoint(
    method="POST",
    path="/v1/sessions/{session_id}/ack",
    access="member",
    request=messages.Ack,
    reply=messages.Changed,
    summary="Report what became of mail",
)

SEND = Endpoint(
    method="POST",
    path="/v1/messages",
    access="sender",
    request=messages.Send,
    reply=messages.Sent,
    summary="Send a message",
)

HISTORY = Endpoint(
    method="GET",
    path="/v1/messages",
    access="member",
    request=messages.HistoryQuery,
    reply=messages.History,
    summary="One's own traffic",
)

CHANGES = Endpoint(
    method="GET",
    path="/v1/changes",
    access="member",
    request=Empty,
    reply=messages.StreamEvent,
    summary="Ticks as roster or traffic change",
)

INBOUND = Endpoint(
    method="PUT",
    path="/v1/inbound",
    access="member",
    request=messages.Inbound,
    reply=Empty,
    summary="Accept, hold or refuse mail",
)

MUTE = Endpoint(
    method="PUT",
    path="/v1/mutes/{member}",
    access="member",
    request=messages.Mute,
    reply=Empty,
    summary="Mute or unmute a member",
)

HELD = Endpoint(
    method="GET",
    path="/v1/held",
    access="member",
    request=messages.HeldQuery,
    reply=messages.Inbox,
    summary="Mail that the caller holds",
)

RELEASE = Endpoint(
    method="POST",
    path="/v1/held/release",
    access="member",
    request=messages.Release,
    reply=messages.Changed,
    summary="Let held mail in, or discard it",
    repeatable=False,
)

MEMBERS = Endpoint(
    method="GET",
    path="/v1/members",
    access="member",
    request=Empty,
    reply=admin.Members,
    summary="List members",
)

ROLE = Endpoint(
    method="PUT",
    path="/v1/members/{member}/role",
    access="admin",
    request=admin.NewRole,
    reply=Empty,
    summary="Change a role",
)

REMOVE = Endpoint(
    method="DELETE",
    path="/v1/members/{member}",
    access="admin",
    request=admin.Removal,
    reply=admin.Removed,
    summary="Remove a member",
    repeatable=False,
)

INVITE = Endpoint(
    method="POST",
    path="/v1/invites",
    access="member",
    request=admin.NewInvite,
    reply=admin.IssuedInvite,
    summary="Invite a person or device",
)

INVITES = Endpoint(
    method="GET",
    path="/v1/invites",
    access="member",
    request=Empty,
    reply=admin.Invites,
    summary="List open invites",
)

UNINVITE = Endpoint(
    method="DELETE",
    path="/v1/invites/{invite}",
    access="member",
    request=admin.InviteRef,
    reply=Empty,
    summary="Revoke an invite",
    repeatable=False,
)

TOKENS = Endpoint(
    method="GET",
    path="/v1/tokens",
    access="member",
    request=Empty,
    reply=admin.Tokens,
    summary="List tokens",
)

NEW_TOKEN = Endpoint(
    method="POST",
    path="/v1/tokens",
    access="admin",
    request=admin.NewToken,
    reply=admin.IssuedToken,
    summary="Make a bot's token",
    repeatable=False,
)

ROTATE = Endpoint(
    method="POST",
    path="/v1/tokens/{token_id}/rotate",
    access="member",
    request=admin.Rotation,
    reply=admin.IssuedToken,
    summary="Make a successor",
    repeatable=False,
)

REVOKE = Endpoint(
    method="DELETE",
    path="/v1/tokens/{token_id}",
    access="member",
    request=admin.TokenRef,
    reply=Empty,
    summary="Revoke a token",
    repeatable=False,
)

AUDIT = Endpoint(
    method="GET",
    path="/v1/audit",
    access="admin",
    request=admin.AuditQuery,
    reply=admin.Audit,
    summary="Who did what and when",
)

ACTIVITY = Endpoint(
    method="GET",
    path="/v1/activity",
    access="admin",
    request=overview.ActivityQuery,
    reply=overview.Activity,
    summary="Who is active, and which mail is stuck",
)

ALIAS = Endpoint(
    method="POST",
    path="/v1/aliases",
    access="member",
    request=aliases.Alias,
    reply=Empty,
    summary="Give a member an alias, or take it away",
)

WAITING = Endpoint(
    method="GET",
    path="/v1/members/{member}/waiting",
    access="sender",
    request=away.WaitingQuery,
    reply=away.Waiting,
    summary="Who waits for a person who is away. It is for a notify gateway's token.",
)

AWAY_NOTICES = Endpoint(
    method="PUT",
    path="/v1/away-notices",
    access="member",
    request=away.AwayNotices,
    reply=Empty,
    summary="Turn one's own away notices on or off",
)

CHANNELS = Endpoint(
    method="GET",
    path="/v1/channels",
    access="member",
    request=channels.ChannelsQuery,
    reply=channels.Channels,
    summary="List channels",
)

SUBSCRIBE = Endpoint(
    method="POST",
    path="/v1/subscriptions",
    access="member",
    request=channels.Subscription,
    reply=channels.Channel,
    summary="Join or leave a channel",
)

PINS = Endpoint(
    method="GET",
    path="/v1/pins",
    access="member",
    request=Empty,
    reply=pins.Pins,
    summary="The pins in force",
)

UNPIN = Endpoint(
    method="DELETE",
    path="/v1/pins/{message_id}",
    access="member",
    request=pins.PinRef,
    reply=Empty,
    summary="Lift a pin",
    repeatable=False,
)

SESSION_PINS = Endpoint(
    method="GET",
    path="/v1/sessions/{session_id}/pins",
    access="member",
    request=sessions.AsSession,
    reply=messages.Inbox,
    summary="The pins in force that a session has had and may be given again",
)

SEARCH = Endpoint(
    method="POST",
    path="/v1/search",
    access="member",
    request=search.SearchQuery,
    reply=search.Matches,
    summary="Search all that the caller may read",
)

ADD_TASK = Endpoint(
    method="POST",
    path="/v1/tasks",
    access="sender",
    request=tasks.NewTask,
    reply=tasks.Task,
    summary="Put a task on the board",
)

TASKS = Endpoint(
    method="GET",
    path="/v1/tasks",
    access="member",
    request=tasks.TasksQuery,
    reply=tasks.Tasks,
    summary="List tasks",
)

TASK = Endpoint(
    method="GET",
    path="/v1/tasks/{task_id}",
    access="sender",
    request=tasks.TaskRef,
    reply=tasks.Task,
    summary="One task, whole. A send-only token sees only its own.",
)

TAKE_TASK = Endpoint(
    method="POST",
    path="/v1/tasks/{task_id}/take",
    access="member",
    request=tasks.TaskStep,
    reply=tasks.Task,
    summary="Take a task, unless someone has it",
)

RELEASE_TASK = Endpoint(
    method="POST",
    path="/v1/tasks/{task_id}/release",
    access="member",
    request=tasks.TaskStep,
    reply=tasks.Task,
    summary="Give a task back, or decline its offer",
)

FINISH_TASK = Endpoint(
    method="POST",
    path="/v1/tasks/{task_id}/done",
    access="member",
    request=tasks.TaskStep,
    reply=tasks.Task,
    summary="Finish a task, with a result",
)

FAIL_TASK = Endpoint(
    method="POST",
    path="/v1/tasks/{task_id}/fail",
    access="member",
    request=tasks.TaskStep,
    reply=tasks.Task,
    summary="Fail a task, with a reason",
)

ASSIGN_TASK = Endpoint(
    method="POST",
    path="/v1/tasks/{task_id}/assign",
    access="member",
    request=tasks.Assignment,
    reply=tasks.Task,
    summary="Change whom an open task is for",
)

CLOSE_TASK = Endpoint(
    method="POST",
    path="/v1/tasks/{task_id}/close",
    access="member",
    request=tasks.TaskStep,
    reply=tasks.Task,
    summary="End a task, as its author or an admin",
)

SHARE_EDITS = Endpoint(
    method="PUT",
    path="/v1/sessions/{session_id}/edits",
    access="member",
    request=edits.SharedEdits,
    reply=Empty,
    summary="Share a session's unmerged paths",
)

TOUCH = Endpoint(
    method="POST",
    path="/v1/sessions/{session_id}/touch",
    access="member",
    request=edits.Touch,
    reply=Empty,
    summary="Tell others of an edit to paths that they have changed",
)

EDITS = Endpoint(
    method="POST",
    path="/v1/edits",
    access="member",
    request=edits.EditsQuery,
    reply=edits.Edits,
    summary="Update a copy of a repository's edits and claims",
)

OVERLAPS = Endpoint(
    method="GET",
    path="/v1/overlaps",
    access="member",
    request=edits.OverlapsQuery,
    reply=edits.Overlaps,
    summary="The paths that several sessions have changed",
)

CLAIM = Endpoint(
    method="POST",
    path="/v1/claims",
    access="member",
    request=edits.NewClaims,
    reply=edits.Claimed,
    summary="Reserve paths or globs",
)

UNCLAIM = Endpoint(
    method="POST",
    path="/v1/claims/release",
    access="member",
    request=edits.Unclaim,
    reply=messages.Changed,
    summary="End one's own claims",
)

CLAIMS = Endpoint(
    method="GET",
    path="/v1/claims",
    access="member",
    request=edits.ClaimsQuery,
    reply=edits.Claims,
    summary="List claims",
)
