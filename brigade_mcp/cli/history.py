"""`brigade history`, which also searches."""

import shlex

import click

from brigade_mcp.cli.common import Moment, json_option, team_option, with_team
from brigade_mcp.cli.mail_view import match_text, record_text
from brigade_mcp.cli.output import emit, say
from brigade_mcp.client.team import Team
from brigade_mcp.wire.ids import normal_id
from brigade_mcp.wire.messages import History, Record
from brigade_mcp.wire.search import Matches
from brigade_mcp.wire.text import one_line

_MATCHES_A_PAGE = 100


def _history_text(found: History, *, folded: bool) -> str:
    threads: dict[str, list[Record]] = {}
    for record in found.messages:
        threads.setdefault(record.thread_id, []).append(record)
    paragraphs = []
    if found.more and found.messages:
        oldest = found.messages[0].message_id
        paragraphs.append(f"(Older messages lie beyond --limit. Add `--before {oldest}` for them.)")
    for thread in threads.values():
        paragraphs.append("\n".join(record_text(record, folded=folded) for record in thread))
    return "\n\n".join(paragraphs) or "No messages."


def _matches_text(found: Matches) -> str:
    paragraphs = [match_text(match) for match in found.matches]
    notes = []
    if found.matches:
        notes.append("Newest first. `brigade history ID` shows a message whole, in its thread.")
    elif not found.next:
        notes.append("No matches.")
    if found.next:
        notes.append(f"For older matches, add `--cursor {shlex.quote(found.next)}`.")
    if found.note:
        notes.append(one_line(found.note))
    return "\n\n".join([*paragraphs, "\n".join(notes)])


def _check_paging(*, is_search: bool, before: str | None, cursor: str | None) -> None:
    if is_search and before:
        raise click.UsageError("A search is paged with --cursor. For a date, use --until.")
    if cursor and not is_search:
        raise click.UsageError("--cursor goes with --search. Other history is paged with --before.")
    if before and not normal_id(before).startswith("msg_"):
        raise click.UsageError("--before takes a message's id. For a date, use --until.")


@click.command()
@click.argument("message_id", required=False)
@click.option(
    "--search",
    "query",
    metavar="TEXT",
    help='Find these words and "phrases" in all that you may read.',
)
@click.option("--member", metavar="NAME", help="Only traffic with this member.")
@click.option("--channel", metavar="NAME", help="Only this channel's posts.")
@click.option("--since", type=Moment(), help="From this time on: 7d, 12h or 2026-12-01.")
@click.option("--until", type=Moment(), help="Before this time.")
@click.option("--limit", type=click.IntRange(1, 1000), default=20, show_default=True)
@click.option("--before", metavar="ID", help="The next page: messages older than this one.")
@click.option("--cursor", metavar="TEXT", help="The next page of a search.")
@click.option("--full", is_flag=True, help="Do not fold long messages.")
@team_option
@json_option
def history(
    message_id: str | None,
    query: str | None,
    member: str | None,
    channel: str | None,
    since: float | None,
    until: float | None,
    limit: int,
    before: str | None,
    cursor: str | None,
    full: bool,
    team: str | None,
    as_json: bool,
) -> None:
    """Show or search your threads and the channels, and what became of each message.

    Long messages are folded. With MESSAGE_ID, that message's thread is shown whole.
    """
    _check_paging(is_search=query is not None, before=before, cursor=cursor)
    if query is not None and message_id:
        raise click.UsageError("Give an id or --search, not both. Put several words in quotes.")

    async def work(connected: Team) -> History | Matches:
        if query is None:
            return await connected.history(
                message_id,
                member=member,
                channel=channel,
                since=since,
                until=until,
                before=before,
                limit=limit,
            )
        return await connected.search(
            query,
            member=member,
            channel=channel,
            since=since,
            until=until,
            cursor=cursor,
            limit=min(limit, _MATCHES_A_PAGE),
        )

    found = with_team(team, work)
    if as_json:
        emit(found)
    elif isinstance(found, Matches):
        say(_matches_text(found))
    else:
        say(_history_text(found, folded=not (full or message_id)))
