"""What a member's status line shows."""

import time
from typing import NamedTuple

from brigade_mcp import __version__
from brigade_mcp.relay.services import deliveries, edit_changes, inbox, online, pins
from brigade_mcp.relay.services.context import Caller
from brigade_mcp.relay.store.base import Tx
from brigade_mcp.relay.store.tables import TEAMS
from brigade_mcp.wire.ids import terminal_id
from brigade_mcp.wire.messages import Mail
from brigade_mcp.wire.overview import Overview, PersonalMail
from brigade_mcp.wire.text import one_line, shorten

_NEWEST_SHOWN = 5
_PREVIEW_CHARS = 120
_HEADCOUNT_SECONDS = 2


class _Headcount(NamedTuple):
    people: int
    counted_at: float


class Headcounts:
    """How many people are online in each team, remembered for a moment.

    All of a team's streams ask at once, and each count goes through all of its sessions.
    """

    def __init__(self) -> None:
        self._counts: dict[str, _Headcount] = {}
        self._changed_at: dict[str, float] = {}

    def get(self, tx: Tx, team_id: str) -> int:
        known = self._counts.get(team_id)
        # A count is dated by the start of its transaction, whose snapshot may miss a later change.
        is_current = known and known.counted_at > self._changed_at.get(team_id, 0)
        if known and is_current and abs(tx.now - known.counted_at) < _HEADCOUNT_SECONDS:
            return known.people
        people = tx.number(
            "SELECT count(DISTINCT s.member_id) FROM sessions s "
            "JOIN members m ON m.id = s.member_id AND m.role <> 'bot' "
            "WHERE s.team_id = ? AND s.lapses_at IS NOT NULL AND s.lease_until > ? "
            f"AND {online.CHOOSABLE}",
            team_id,
            tx.now,
        )
        self._counts[team_id] = _Headcount(people, tx.now)
        return people

    def forget(self, team_id: str) -> None:
        self._changed_at[team_id] = time.time()


def overview(tx: Tx, caller: Caller, headcounts: Headcounts) -> Overview:
    held = tx.number(
        "SELECT count(DISTINCT d.seq) FROM deliveries d "
        f"WHERE d.stage IS NOT NULL AND d.stage = 'held' AND {deliveries.IN_MEMBERS_INBOXES}",
        caller.member_id,
        caller.member_id,
    )
    terminal = terminal_id(caller.member_id)
    personal = tx.numbers(
        "SELECT d.seq FROM deliveries d JOIN messages m ON m.seq = d.seq "
        "WHERE d.stage IS NOT NULL AND d.stage = 'ready' AND d.inbox = ? AND m.for_person = 1 "
        "ORDER BY d.seq",
        terminal,
    )
    newest = inbox.fetch(tx, [terminal], personal[-_NEWEST_SHOWN:])
    return Overview(
        team=TEAMS.only(tx, "WHERE id = ?", caller.team_id).name,
        relay_version=__version__,
        online=headcounts.get(tx, caller.team_id),
        held=held,
        for_person=len(personal),
        newest_for_person=[_preview(mail) for mail in newest],
        pins_stamp=pins.stamp(tx, caller),
        edits_stamp=edit_changes.stamp(tx, caller),
    )


def _preview(mail: Mail) -> PersonalMail:
    start = (mail.summary or mail.body).lstrip()[: 4 * _PREVIEW_CHARS]
    return PersonalMail(
        message_id=mail.message_id,
        from_member=mail.from_member,
        preview=shorten(one_line(start), _PREVIEW_CHARS),
    )
