"""Sessions and the roster."""

from typing import Literal

from pydantic import Field

from brigade_mcp.wire.model import Epoch, Line, Model, SessionId, Word

# Why a session cannot answer now. The session reports a code, and the relay puts it into words.
Blocked = Literal["approval", "quota", "mode", "intake"]


class AsSession(Model):
    """A request made as one of the caller's sessions.

    Each process that takes a session over has a higher epoch. One with an older epoch is refused.
    """

    session_id: SessionId
    epoch: Epoch = 0
    shows: Word | None = Field(
        None,
        description="What the client can show, with commas between: channels, files, groups, pins, "
        "tasks.",
    )


class Presence(AsSession):
    """Opens a session, renews its lease and describes it, all in one."""

    session_id: str = Field(pattern=r"^ses_[0-9a-f]{16}$")
    name: Line = Field(min_length=1)
    repo: Line | None = None
    branch: Line | None = None
    status: Line | None = None
    busy: bool = False
    prompted: bool = Field(False, description="A person has typed a prompt since the last report.")
    delivery: Literal["socket", "socket-unconfirmed", "hooks", "inbox"] = "inbox"
    version: Word | None = Field(None, description="The version of Brigade that runs the session.")
    host: Word | None = Field(None, description="The coding agent, such as claude-code.")
    blocked: Word | None = Field(None, description="approval, quota, mode or intake")
    one_shot: bool = Field(
        False, description="A script's single run. Only mail to its id reaches it."
    )
    takes_tasks: bool = Field(False, description="Its user offers it for its repository's tasks.")


class Departure(AsSession):
    """A request to take a session offline."""

    pass_on: bool = Field(
        False, description="Give unread `@member` mail to the member's other or next session."
    )


class Session(Model):
    """One row of the roster."""

    session_id: str
    name: str
    member: str
    repo: str | None
    branch: str | None
    state: str = Field(description="busy, idle or offline")
    status: str | None
    delivery: str = Field(description="socket, socket-unconfirmed, hooks, inbox or terminal")
    version: str | None = None
    host: str | None = None
    blocked: str | None = Field(None, description="Why the session cannot answer now.")
    takes_tasks: bool = Field(False, description="Its user offers it for its repository's tasks.")
    hidden: bool = Field(
        False,
        description="The caller holds, refuses or mutes this member's text, so the session's id "
        "stands in for its name, and its repository, branch and status are left out.",
    )


class Lease(Model):
    """A session as the relay now shows it, and how soon to report again."""

    session: Session
    heartbeat_seconds: float
    features: list[str] = Field([], description="What this relay can do beyond the first release.")


class RosterQuery(Model):
    """A request for the team's sessions."""

    include_offline: bool = False


class Roster(Model):
    """The team's sessions."""

    sessions: list[Session] = Field(description="Online first, then the most recently active.")


class RosterCursor(Model):
    """A request for how the online sessions have changed."""

    cursor: Word | None = Field(None, description="From the reply before. Without it, all come.")


class RosterChanges(Model):
    """What turns the caller's copy of the online sessions into the present ones."""

    sessions: list[Session] = Field(description="Those that have come or changed, in no order.")
    gone: list[str] = Field(description="The ids of those that are no longer online.")
    is_whole: bool = Field(
        description="The relay does not know the cursor, so `sessions` replaces the whole copy."
    )
    cursor: str
