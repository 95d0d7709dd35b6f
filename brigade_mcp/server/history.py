"""TeamHistory, which must not be a second way in for text that delivery would keep out."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from brigade_mcp.pump import sizing
from brigade_mcp.pump.pump import Pump
from brigade_mcp.pump.supervisor import Supervisor
from brigade_mcp.server.admission import KEPT_OUT, UNTRUSTED
from brigade_mcp.server.arguments import Arguments
from brigade_mcp.server.recipients import describe_recipients
from brigade_mcp.server.tool import NOTE_ROOM, Call, Result
from brigade_mcp.wire import api, features
from brigade_mcp.wire.durations import parse_time
from brigade_mcp.wire.errors import InvalidInput
from brigade_mcp.wire.ids import normal_id
from brigade_mcp.wire.messages import History, HistoryQuery, Record
from brigade_mcp.wire.search import HIDDEN_CHANNEL, Match, Matches, SearchQuery
from brigade_mcp.wire.sessions import Session

# One broadcast's recipients must not crowd out every other message.
_RECIPIENTS_ROOM = 3000
_MATCHES_A_PAGE = 100
_SHOWN_IF_SET = ("author", "channel", "pin", "task", "files", "recipients_left_out")

_TOO_LONG = "Too long for this result; `brigade history` shows it."
_OVER_INTAKE = "Over this session's intake limit for now; `brigade history` shows it."
_FOR_PERSON = "It is meant for your user, who reads it with `brigade inbox`."
_OWN_ONLY = f"{KEPT_OUT} Only your user's own messages were searched."


class HistoryArguments(Arguments):
    """The arguments of TeamHistory."""

    message_id: str | None = Field(None, description="Show this message's thread.")
    member: str | None = Field(None, description="Only messages to or from this member.")
    limit: Annotated[int, Field(ge=1, le=1000)] | None = Field(None, description="Default 20.")
    query: str | None = Field(None, description='Search for all these words and "phrases".')
    channel: str | None = Field(None, description="Only this channel's posts.")
    since: str | None = Field(None, description="Such as 7d or 2026-03-01.")
    before: str | None = Field(None, description="A message's id, or a time as for `since`.")


@dataclass(kw_only=True)
class _Page:
    """A result that is filled with records, the newest first, until its room is used up."""

    me: Session
    accepts_mail: bool
    room: int
    intake_room: int
    incoming_chars: int = 0

    def fit(self, record: Record) -> Result | None:
        """The record as a row, with its text if that is allowed and fits. None if nothing fits."""
        unused = {name for name in _SHOWN_IF_SET if not getattr(record, name)}
        row = record.model_dump(exclude={"recipients", "for_person", *unused})
        row |= describe_recipients(record.recipients, room=_RECIPIENTS_ROOM)
        if record.task:
            # Its title is a teammate's text, and the message's own text already holds it.
            row["task"] = record.task.model_dump(exclude={"title"})
        incoming_chars = 0
        # The relay has already left out the text of mail that was not handed over.
        if record.body is not None:
            if record.from_member != self.me.member:
                incoming_chars = sizing.result_size(
                    [record.summary, record.body, *row.get("files", [])]
                )
            reason = self._why_text_is_omitted(record, row, incoming_chars)
            if reason:
                row |= {"body": None, "summary": None, "body_omitted": reason}
                row.pop("author", None)
                row.pop("files", None)
                row.pop("pin", None)
                if reason in (KEPT_OUT, _FOR_PERSON):
                    self._hide_address(record, row)
                incoming_chars = 0
        return self._take(row, incoming_chars)

    def fit_match(self, match: Match) -> Result | None:
        """The match as a row, with its excerpt if intake allows. None if it does not fit."""
        row = match.model_dump()
        incoming_chars = 0
        if match.from_member != self.me.member:
            incoming_chars = sizing.result_size(match.excerpt)
        if self.incoming_chars + incoming_chars > self.intake_room:
            row |= {"excerpt": None, "excerpt_omitted": _OVER_INTAKE}
            incoming_chars = 0
        return self._take(row, incoming_chars)

    def _hide_address(self, record: Record, row: Result) -> None:
        """A channel's name, and what follows a slash, are a teammate's text too."""
        if row.pop("channel", None):
            row["to"] = HIDDEN_CHANNEL
        elif "/" in record.to:
            row["to"] = f"@{self.me.member}"

    def _take(self, row: Result, incoming_chars: int) -> Result | None:
        size = sizing.result_size(row) + len(",")
        if size > self.room:
            return None
        self.room -= size
        self.incoming_chars += incoming_chars
        return row

    def _why_text_is_omitted(self, record: Record, row: Result, incoming_chars: int) -> str | None:
        if incoming_chars and record.for_person:
            return _FOR_PERSON
        if incoming_chars and not self.accepts_mail and not self._was_delivered_here(record):
            return KEPT_OUT
        if sizing.result_size(row) >= self.room:
            return _TOO_LONG
        if self.incoming_chars + incoming_chars > self.intake_room:
            return _OVER_INTAKE
        return None

    def _was_delivered_here(self, record: Record) -> bool:
        return any(
            each.session_id == self.me.session_id and each.status in ("delivered", "answered")
            for each in record.recipients
        )


async def show_history(supervisor: Supervisor, arguments: HistoryArguments, call: Call) -> Result:
    pump = await supervisor.current()
    caller = pump.host.identify_caller(call.meta)
    me = await pump.presence.report()
    await pump.receipts.flush()
    accepts_mail = pump.host.accepts_mail()
    found: History | Matches
    if arguments.query:
        found = await _search(pump, arguments, own_only=not accepts_mail)
    else:
        found = await _history(pump, arguments)

    # Nothing below waits, so no other call can take the same intake room meanwhile.
    page = _Page(
        me=me,
        accepts_mail=accepts_mail,
        room=pump.host.limits.result_chars - NOTE_ROOM,
        intake_room=pump.calls.room_for_text(caller),
    )
    notes = []
    if isinstance(found, Matches):
        result = _page_of_matches(page, found)
        if found.note:
            notes.append(found.note)
        if not accepts_mail:
            notes.append(_OWN_ONLY)
    else:
        result = _page_of_records(page, found)
    if page.incoming_chars:
        pump.calls.count_text(caller, page.incoming_chars)
        notes.append(UNTRUSTED)
    if notes:
        result["note"] = " ".join(notes)
    return result


def _filters(arguments: HistoryArguments, *, cursor_field: str) -> Result:
    """The fields that history and search share. Each has its own name for the cursor."""
    fields = arguments.model_dump(include={"member", "channel", "limit"})
    fields = {name: value for name, value in fields.items() if value}
    if arguments.since:
        fields["since"] = parse_time(arguments.since, name="since")
    if arguments.before:
        if normal_id(arguments.before).startswith("msg_"):
            fields[cursor_field] = arguments.before
        else:
            fields["until"] = parse_time(arguments.before, name="before, if not a message's id,")
    return fields


async def _history(pump: Pump, arguments: HistoryArguments) -> History:
    fields = _filters(arguments, cursor_field="before")
    query = HistoryQuery(message_id=arguments.message_id or None, **fields)
    if query.channel:
        features.require(features.CHANNELS, pump.presence.relay_features)
    if arguments.since or arguments.before:
        features.require(features.SEARCH, pump.presence.relay_features)
    return await pump.client.call(api.HISTORY, query)


async def _search(pump: Pump, arguments: HistoryArguments, *, own_only: bool) -> Matches:
    if arguments.message_id:
        raise InvalidInput("Give `query` to search, or `message_id` to read a thread, not both.")
    features.require(features.SEARCH, pump.presence.relay_features)
    fields = _filters(arguments, cursor_field="cursor")
    if arguments.limit:
        fields["limit"] = min(arguments.limit, _MATCHES_A_PAGE)
    fields |= {"query": arguments.query, "for_model": True, "own_only": own_only}
    return await pump.client.call(api.SEARCH, SearchQuery.model_validate(fields))


def _page_of_records(page: _Page, history: History) -> Result:
    rows = []
    for record in reversed(history.messages):
        row = page.fit(record)
        if row is None:
            break
        rows.append(row)
    rows.reverse()
    omitted = len(history.messages) - len(rows)
    result: Result = {"messages": rows, "more": history.more or omitted > 0}
    if omitted:
        result["older_omitted"] = omitted
    if rows and result["more"]:
        result["before"] = rows[0]["message_id"]
    return result


def _page_of_matches(page: _Page, found: Matches) -> Result:
    rows = []
    for match in found.matches:
        row = page.fit_match(match)
        if row is None:
            break
        rows.append(row)
    more = found.next is not None or len(rows) < len(found.matches)
    result: Result = {"matches": rows, "more": more}
    if rows and more:
        result["before"] = rows[-1]["message_id"]
    return result
