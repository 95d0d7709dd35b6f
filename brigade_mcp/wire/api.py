"""The HTTP API as one table, from which the relay's routes, the client's calls and the OpenAPI document are made.

A request model's fields travel in the path where it names them, else in the query (GET, DELETE) or as a JSON body.
"""

from dataclasses import dataclass
from typing import Generic, Literal, TypeVar

from brigade_mcp.wire import admin, messages, sessions
from brigade_mcp.wire.model import Empty, Model

Q = TypeVar("Q", bound=Model)
R = TypeVar("R", bound=Model)
Access = Literal[
    "anyone", "sender", "member", "admin"
]  # a sender is any token, a send-only one included


@dataclass(frozen=True)
class Endpoint(Generic[Q, R]):
    method: str
    path: str
    access: Access
    request: type[Q]
    reply: type[R]
    summary: str
    repeatable: bool = True  # whether a request that may have taken effect can be sent again

    @property
    def has_body(self) -> bool:
        return self.method in ("POST", "PUT")


JOIN = Endpoint(
    "POST", "/v1/join", "anyone", admin.Join, admin.Me, "Trade an invite for membership"
)
ME = Endpoint("GET", "/v1/me", "sender", Empty, admin.Me, "Who this token is")
LEAVE = Endpoint("DELETE", "/v1/me", "member", Empty, Empty, "Leave the team", False)

ROSTER = Endpoint(
    "GET",
    "/v1/sessions",
    "member",
    sessions.RosterQuery,
    sessions.Roster,
    "List the team's sessions",
)
_SESSION = "/v1/sessions/{session_id}"
PRESENCE = Endpoint(
    "PUT", _SESSION, "member", sessions.Presence, sessions.Lease, "Open or renew a session"
)
DEPART = Endpoint("DELETE", _SESSION, "member", sessions.Departure, Empty, "Take a session offline")
INBOX = Endpoint(
    "GET", f"{_SESSION}/inbox", "member", messages.InboxQuery, messages.Inbox, "Unacknowledged mail"
)
STREAM = Endpoint(
    "GET",
    f"{_SESSION}/stream",
    "member",
    sessions.AsSession,
    messages.StreamEvent,
    "Mail as it comes",
)
ACK = Endpoint(
    "POST",
    f"{_SESSION}/ack",
    "member",
    messages.Ack,
    messages.Changed,
    "Report what became of mail",
)

SEND = Endpoint("POST", "/v1/messages", "sender", messages.Send, messages.Sent, "Send a message")
HISTORY = Endpoint(
    "GET", "/v1/messages", "member", messages.HistoryQuery, messages.History, "One's own traffic"
)
CHANGES = Endpoint(
    "GET", "/v1/changes", "member", Empty, messages.StreamEvent, "Ticks as roster or traffic change"
)

INBOUND = Endpoint(
    "PUT", "/v1/inbound", "member", messages.Inbound, Empty, "Accept, hold or refuse mail"
)
MUTE = Endpoint(
    "PUT", "/v1/mutes/{member}", "member", messages.Mute, Empty, "Mute or unmute a member"
)
HELD = Endpoint(
    "GET", "/v1/held", "member", messages.HeldQuery, messages.Inbox, "Mail that the caller holds"
)
RELEASE = Endpoint(
    "POST", "/v1/held/release", "member", messages.Release, messages.Changed, "Let mail in", False
)

MEMBERS = Endpoint("GET", "/v1/members", "member", Empty, admin.Members, "List members")
ROLE = Endpoint("PUT", "/v1/members/{member}/role", "admin", admin.NewRole, Empty, "Change a role")
REMOVE = Endpoint(
    "DELETE",
    "/v1/members/{member}",
    "admin",
    admin.Removal,
    admin.Removed,
    "Remove a member",
    False,
)

INVITE = Endpoint(
    "POST",
    "/v1/invites",
    "member",
    admin.NewInvite,
    admin.IssuedInvite,
    "Invite a person or device",
)
INVITES = Endpoint("GET", "/v1/invites", "member", Empty, admin.Invites, "List open invites")
UNINVITE = Endpoint(
    "DELETE", "/v1/invites/{invite}", "member", admin.InviteRef, Empty, "Revoke an invite", False
)

_TOKEN = "/v1/tokens/{token_id}"
TOKENS = Endpoint("GET", "/v1/tokens", "member", Empty, admin.Tokens, "List tokens")
NEW_TOKEN = Endpoint(
    "POST", "/v1/tokens", "admin", admin.NewToken, admin.IssuedToken, "Make a bot's token", False
)
ROTATE = Endpoint(
    "POST",
    f"{_TOKEN}/rotate",
    "member",
    admin.Rotation,
    admin.IssuedToken,
    "Make a successor",
    False,
)
REVOKE = Endpoint("DELETE", _TOKEN, "member", admin.TokenRef, Empty, "Revoke a token", False)

AUDIT = Endpoint(
    "GET", "/v1/audit", "admin", admin.AuditQuery, admin.Audit, "Who did what and when"
)
