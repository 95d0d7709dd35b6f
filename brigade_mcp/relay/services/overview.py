"""What a member's status line shows."""

from dataclasses import dataclass

from brigade_mcp import __version__
from brigade_mcp.relay.services import deliveries, inbox, online, pins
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


@dataclass(slots=True)
class _Headcount:
    people: int = 0
    counted_at: float = 0.0


class Headcounts:
    """How many people are online in each team, remembered for a moment.

    All of a team's streams ask at once, and each count goes through all of its sessions.
    """

    def __init__(self) -> None:
        self._teams: dict[str, _Headcount] = {}

    def get(self, tx: Tx, team_id: str) -> int:
        # If `forget` is called while another thread counts, that count goes into a dropped entry.
        entry = self._teams.setdefault(team_id, _Headcount())
        if abs(tx.now - entry.counted_at) >= _HEADCOUNT_SECONDS:
            entry.people = tx.number(
                "SELECT count(DISTINCT s.member_id) FROM sessions s "
                "JOIN members m ON m.id = s.member_id AND m.role <> 'bot' "
                "WHERE s.team_id = ? AND s.lapses_at IS NOT NULL AND s.lease_until > ? "
                f"AND {online.CHOOSABLE}",
                team_id,
                tx.now,
            )
            entry.counted_at = tx.now
        return entry.people

    def forget(self, team_id: str) -> None:
        self._teams.pop(team_id, None)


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
    )


def _preview(mail: Mail) -> PersonalMail:
    start = (mail.summary or mail.body).lstrip()[: 4 * _PREVIEW_CHARS]
    return PersonalMail(
        message_id=mail.message_id,
        from_member=mail.from_member,
        preview=shorten(one_line(start), _PREVIEW_CHARS),
    )
