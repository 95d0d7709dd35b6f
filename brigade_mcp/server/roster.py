"""TeamListSessions and TeamSetStatus: reading the roster, and changing this session's row."""

from pydantic import Field

from brigade_mcp.pump import sizing
from brigade_mcp.pump.supervisor import Supervisor
from brigade_mcp.server.arguments import Arguments
from brigade_mcp.server.tool import NOTE_ROOM, Call, Result
from brigade_mcp.wire import api
from brigade_mcp.wire.errors import TooLarge
from brigade_mcp.wire.secrets import refuse_secrets
from brigade_mcp.wire.sessions import RosterQuery, Session
from brigade_mcp.wire.text import fold, one_line

_OFFLINE_SHOWN = 50
# The relay has the exact limit. This one only spares the scan of a text that is plainly too long.
_STATUS_SCAN_CHARS = 32 * 1024
_ROW_FIELDS = {
    "session_id",
    "name",
    "member",
    "repo",
    "branch",
    "state",
    "status",
    "host",
    "blocked",
}


class ListArguments(Arguments):
    """The arguments of TeamListSessions."""

    include_offline: bool | None = None
    member: str | None = Field(None, description="Only this member's sessions.")
    repo: str | None = Field(None, description="Only sessions in this repository.")


class StatusArguments(Arguments):
    """The arguments of TeamSetStatus."""

    status: str = Field(description="At most 200 characters. Empty clears it.")


def _row(session: Session) -> Result:
    row = session.model_dump(include=_ROW_FIELDS)
    if session.hidden:
        row["hidden"] = True
    if session.takes_tasks:
        row["takes_tasks"] = True
    return row


def _filter(sessions: list[Session], arguments: ListArguments) -> list[Session]:
    """Apply the filters, each of which may be written as an address."""
    if arguments.member:
        member = fold(arguments.member).removeprefix("@")
        sessions = [each for each in sessions if fold(each.member) == member]
    if arguments.repo:
        repo = fold(arguments.repo).removeprefix("repo:")
        sessions = [each for each in sessions if fold(each.repo or "") == repo]
    return sessions


async def list_sessions(supervisor: Supervisor, arguments: ListArguments, call: Call) -> Result:
    pump = await supervisor.current()
    me = await pump.presence.report()
    query = RosterQuery(include_offline=bool(arguments.include_offline))
    roster = await pump.client.call(api.ROSTER, query)
    others = [each for each in roster.sessions if each.session_id != me.session_id]
    matching = _filter(others, arguments)
    online = [each for each in matching if each.state != "offline"]
    offline = [each for each in matching if each.state == "offline"]

    result: Result = {"self": _row(me)}
    room = pump.host.limits.result_chars - sizing.result_size(result) - NOTE_ROOM
    rows = [_row(each) for each in online + offline[:_OFFLINE_SHOWN]]
    del rows[sizing.count_fitting(rows, room) :]
    result["sessions"] = rows

    notes = []
    online_shown = min(len(rows), len(online))
    offline_shown = len(rows) - online_shown
    if online_shown < len(online):
        result["online_omitted"] = len(online) - online_shown
        notes.append("The least recently active did not fit. Narrow it with `member` or `repo`.")
    if offline_shown < len(offline):
        result["older_offline_omitted"] = len(offline) - offline_shown
    if others and not matching:
        notes.append(f"None of the {len(others)} other sessions matches the filters.")
    if any(each.hidden for each in others):
        notes.append(
            "Your user holds, refuses or mutes some members' text. Their sessions are `hidden`: "
            "they show no name, repository, branch or status, and match no `repo`."
        )
    if notes:
        result["note"] = " ".join(notes)
    return result


async def set_status(supervisor: Supervisor, arguments: StatusArguments, call: Call) -> Result:
    if len(arguments.status) > _STATUS_SCAN_CHARS:
        raise TooLarge(
            f"The status has {len(arguments.status):,} characters, far over the limit "
            "(summary_chars). Make it one line."
        )
    refuse_secrets(status=arguments.status)
    pump = await supervisor.current()
    session = await pump.presence.set_status(one_line(arguments.status) or None)
    return _row(session)
