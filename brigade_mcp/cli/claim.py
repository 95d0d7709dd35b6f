"""`brigade claim`."""

import os
from collections.abc import Sequence
from pathlib import Path

import click
from pydantic import BaseModel

from brigade_mcp.cli.common import json_option, run_by_person, team_option, with_team
from brigade_mcp.cli.output import counted, emit, say, table, when
from brigade_mcp.client.claims import missing_paths
from brigade_mcp.local.credentials import rule_in_force
from brigade_mcp.local.repository import worktree_root
from brigade_mcp.local.settings import load_settings
from brigade_mcp.wire.edits import Claimed, Claims, Conflict, Overlaps
from brigade_mcp.wire.errors import Unauthorized
from brigade_mcp.wire.text import one_line

_PATHS_NAMED = 10
# Other commands have subcommands, so a user may well try these.
_MISTAKEN_WORDS = {
    "list": "To list the claims, give no PATH.",
    "release": "To release, use --release.",
    "overlaps": "To see the overlaps, use --overlaps.",
}


def _claims_text(found: Claims) -> str:
    rows = [
        [claim.repo, claim.path, claim.member, when(claim.expires_at), claim.reason]
        for claim in found.claims
    ]
    empty = "No claims. `brigade claim PATH --reason TEXT` makes one."
    lines = []
    if rows or not found.hidden:
        lines.append(table(["repo", "path", "member", "until", "reason"], rows, empty=empty))
    if found.hidden:
        count = counted(found.hidden, "claim")
        lines.append(f"Hidden, as you hold, refuse or mute their members' mail: {count}.")
    return "\n".join(lines)


def _overlaps_text(found: Overlaps) -> str:
    rows = [
        [each.repo, each.path, editor.member, editor.branch, when(editor.since), editor.session_id]
        for each in found.overlaps
        for editor in each.editors
    ]
    empty = "No overlaps among the sessions that share their edits (`brigade project share-edits`)."
    lines = [table(["repo", "path", "member", "branch", "since", "session"], rows, empty=empty)]
    editors_left_out = sum(each.editors_left_out for each in found.overlaps)
    if editors_left_out:
        lines.append(f"(Left out: {counted(editors_left_out, 'more session')} on these paths.)")
    if found.left_out:
        lines.append(f"(Left out: {counted(found.left_out, 'older overlap')}.)")
    return "\n".join(lines)


def _conflict_line(conflict: Conflict) -> str:
    verb = "claimed" if conflict.kind == "claim" else "changed"
    what = f"something that overlaps {conflict.path}" if conflict.hidden else conflict.their_path
    line = f"Conflict: {conflict.member} ({conflict.session_id}) {verb} {what}"
    if conflict.branch:
        line += f" on the branch {conflict.branch}"
    line += f" at {when(conflict.since)}"
    return one_line(f"{line}: {conflict.reason}" if conflict.reason else f"{line}.")


def _some(paths: Sequence[str]) -> str:
    named = ", ".join(paths[:_PATHS_NAMED])
    return f"{named} and {len(paths) - _PATHS_NAMED} more" if paths[_PATHS_NAMED:] else named


def _claimed_text(claimed: Claimed, root: Path | None) -> str:
    paths = [each.path for each in claimed.claims]
    first = claimed.claims[0]
    lines = [one_line(f"Claimed {_some(paths)} in {first.repo}, until {when(first.expires_at)}.")]
    missing = missing_paths(root, claimed) if root else []
    if missing:
        lines.append(one_line(f"There is no such file or folder yet: {_some(missing)}."))
    lines += map(_conflict_line, claimed.conflicts)
    if claimed.conflicts_left_out:
        lines.append(f"(Left out: {counted(claimed.conflicts_left_out, 'more conflict')}.)")
    if claimed.search_cut_short:
        lines.append("(There was too much to compare, so some conflicts may be missing.)")
    return "\n".join(lines)


def _check_usage(
    paths: tuple[str, ...], *, has_details: bool, release: bool, overlaps: bool, everywhere: bool
) -> None:
    if overlaps and (paths or release):
        raise click.UsageError("--overlaps takes no PATH, and no --release.")
    if everywhere and paths:
        raise click.UsageError("Give --all or paths, not both.")
    if has_details and (release or not paths):
        raise click.UsageError("--reason and --minutes go with a PATH to claim.")
    if paths and paths[0] in _MISTAKEN_WORDS and not os.path.lexists(paths[0]):
        word = paths[0]
        raise click.UsageError(f"{_MISTAKEN_WORDS[word]} To claim a new file, write ./{word}.")


def _keep_agent_out_of(folder: Path) -> None:
    """A model's shell can stand in another folder than its session, whose rule picks the team."""
    rule = None if run_by_person() else rule_in_force(load_settings(), folder)
    if rule and rule.team is None:
        raise Unauthorized("This folder is kept out of the team.")


@click.command()
@click.argument("paths", metavar="[PATH]...", nargs=-1)
@click.option("--reason", help="One line for your teammates.")
@click.option(
    "--minutes",
    type=click.IntRange(min=1),
    metavar="N",
    help="How long it lasts. Default: the longest that the relay allows, usually 120.",
)
@click.option("--release", is_flag=True, help="End your claims on these paths, or with none, all.")
@click.option("--overlaps", is_flag=True, help="Show the files that several sessions have changed.")
@click.option("--all", "everywhere", is_flag=True, help="List or release in every repository.")
@team_option
@json_option
def claim(
    paths: tuple[str, ...],
    reason: str | None,
    minutes: int | None,
    release: bool,
    overlaps: bool,
    everywhere: bool,
    team: str | None,
    as_json: bool,
) -> None:
    """Reserve files, so that a teammate's session asks its user before it edits one.

    A PATH is a file, a folder or a glob in quotes, such as 'db/**/*.sql'. It starts from the
    current folder. A claim locks nothing, and ends by itself. With no PATH, the repository's
    claims are listed.
    """
    _check_usage(
        paths,
        has_details=bool(reason or minutes),
        release=release,
        overlaps=overlaps,
        everywhere=everywhere,
    )
    here = Path.cwd()
    _keep_agent_out_of(here)
    if overlaps:
        found = with_team(
            team, lambda connected: connected.overlaps(folder=here, everywhere=everywhere)
        )
        _show(found, _overlaps_text(found), as_json=as_json)
    elif release:
        count = with_team(
            team,
            lambda connected: connected.release_claims(
                paths or None, folder=here, everywhere=everywhere
            ),
        )
        hint = "" if count else " `brigade claim` lists them. You can release only yours."
        _show({"released": count}, f"Released {counted(count, 'claim')}.{hint}", as_json=as_json)
    elif paths:
        claimed = with_team(
            team,
            lambda connected: connected.claim(paths, reason=reason, minutes=minutes, folder=here),
        )
        _show(claimed, _claimed_text(claimed, worktree_root(here)), as_json=as_json)
    else:
        claims = with_team(
            team, lambda connected: connected.claims(folder=here, everywhere=everywhere)
        )
        _show(claims, _claims_text(claims), as_json=as_json)


def _show(value: BaseModel | dict[str, object], text: str, *, as_json: bool) -> None:
    if as_json:
        emit(value)
    else:
        say(text)
