"""`brigade task`."""

import shlex
from typing import get_args

import click

from brigade_mcp.cli.common import (
    Duration,
    json_option,
    require_person_to_attach,
    run_by_person,
    say_answer,
    team_option,
    with_team,
)
from brigade_mcp.cli.output import emit, say
from brigade_mcp.cli.progress import progress_line
from brigade_mcp.cli.task_view import HIDDEN, board_text, standing, task_text
from brigade_mcp.cli.text_input import read_text
from brigade_mcp.client.relay import Unsettled
from brigade_mcp.client.task_calls import Unfinished
from brigade_mcp.client.team import Team
from brigade_mcp.wire.errors import Unauthorized
from brigade_mcp.wire.ids import new_key
from brigade_mcp.wire.tasks import Status, Task

_UNFINISHED = 3
_FAILED = 4

_id_argument = click.argument("task_id", metavar="ID")
_timeout_option = click.option(
    "--timeout", type=Duration(), help="How long to wait, such as 30m. Default: for ever."
)


def _optional_text(given: str | None, what: str) -> str:
    """A script's standard input may stay open for ever, so only `-` reads it."""
    return "" if given is None else read_text(given, what)


def _report(found: Task, *, as_json: bool, whole: bool = False) -> None:
    if as_json:
        emit(found)
    else:
        say(task_text(found) if whole else standing(found))


def _wait(task_id: str, *, timeout: int | None, team: str | None, as_json: bool) -> None:
    """Print the result on standard output, and exit with 0 only if the task is done."""
    try:
        found = with_team(team, lambda connected: connected.wait_for_task(task_id, timeout=timeout))
    except Unfinished as unfinished:
        if as_json:
            emit(unfinished.task)
        hint = f"`brigade task wait {unfinished.task.task_id}` waits again."
        say(f"brigade: pending: {standing(unfinished.task)} {hint}", err=True)
        raise click.exceptions.Exit(_UNFINISHED) from None
    if as_json:
        emit(found)
    elif found.result:
        say_answer(found.result)
    say(standing(found), err=True)
    if found.hidden:
        say(HIDDEN, err=True)
    if found.status != "done":
        raise click.exceptions.Exit(_FAILED)


@click.group()
def task() -> None:
    """Put work on the team's board, and take it. A task has one holder at a time."""


@task.command()
@click.argument("title")
@click.argument("body", required=False)
@click.option("--to", help="repo:NAME, @member, an alias or @member/REPO. Default: anyone.")
@click.option(
    "--after", metavar="ID", multiple=True, help="A task that must be done first. Repeatable."
)
@click.option("--attach", "paths", metavar="FILE", multiple=True, help="Add a file. Repeatable.")
@click.option(
    "--key",
    metavar="TEXT",
    help="An idempotency key: however often this is run, one task is added.",
)
@click.option("--wait", "waits", is_flag=True, help="Then go on as `brigade task wait` does.")
@_timeout_option
@team_option
@json_option
def add(
    title: str,
    body: str | None,
    to: str | None,
    after: tuple[str, ...],
    paths: tuple[str, ...],
    key: str | None,
    waits: bool,
    timeout: int | None,
    team: str | None,
    as_json: bool,
) -> None:
    """Add a task, which every member can read. You are told its outcome.

    A BODY of - is read from standard input.
    """
    if timeout and not waits:
        raise click.UsageError("--timeout goes with --wait.")
    require_person_to_attach(paths)
    text = _optional_text(body, "task")
    key = key or new_key()

    async def work(connected: Team) -> Task:
        with progress_line() as progress:
            return await connected.add_task(
                title, text, to=to, after=after, files=paths, progress=progress, key=key
            )

    try:
        added = with_team(team, work)
    except Unsettled as error:
        # The next run is another process, so only the user can carry the key over to it.
        advice = f"Run it again with `--key {shlex.quote(key)}`, and it is added only once."
        raise Unsettled(f"{error.message} {advice}") from None
    if waits:
        say(standing(added), err=True)
        _wait(added.task_id, timeout=timeout, team=team, as_json=as_json)
    else:
        _report(added, as_json=as_json)


@task.command("list")
@click.option("--status", type=click.Choice(get_args(Status)), help="Default: open and taken.")
@click.option("--repo", metavar="NAME", help="Only this repository's tasks.")
@click.option("--member", metavar="NAME", help="Only tasks that they wrote, hold or are given.")
@click.option("--limit", type=click.IntRange(1, 1000), default=50, show_default=True)
@click.option("--cursor", metavar="TEXT", help="The next page.")
@team_option
@json_option
def list_tasks(
    status: Status | None,
    repo: str | None,
    member: str | None,
    limit: int,
    cursor: str | None,
    team: str | None,
    as_json: bool,
) -> None:
    """Show the board. Unfinished tasks come oldest first, and finished ones newest first."""
    page = with_team(
        team,
        lambda connected: connected.tasks(
            status, repo=repo, member=member, cursor=cursor, limit=limit
        ),
    )
    if as_json:
        emit(page)
    elif status or repo or member or cursor:
        say(board_text(page, empty="No such tasks."))
    else:
        say(board_text(page, empty="No task is open or taken. `brigade task add TITLE` adds one."))


@task.command()
@_id_argument
@team_option
@json_option
def show(task_id: str, team: str | None, as_json: bool) -> None:
    """Show a task's text, files and result, and what holds it up."""
    found = with_team(team, lambda connected: connected.task(task_id))
    _report(found, as_json=as_json, whole=True)


@task.command()
@_id_argument
@_timeout_option
@team_option
@json_option
def wait(task_id: str, timeout: int | None, team: str | None, as_json: bool) -> None:
    """Wait until a task ends, and print its result. A send-only token can wait for its own.

    The exit status is 0 if it is done, 4 if it failed or was closed, and 3 if the time is up.
    """
    _wait(task_id, timeout=timeout, team=team, as_json=as_json)


@task.command()
@_id_argument
@team_option
@json_option
def take(task_id: str, team: str | None, as_json: bool) -> None:
    """Take a task, unless someone has it, and show it."""
    if not run_by_person():
        raise Unauthorized(
            "A session takes a task with the tool TeamTask, so that its user can agree. "
            "Use that, or run this in a terminal outside your coding agent."
        )
    taken = with_team(team, lambda connected: connected.take_task(task_id))
    _report(taken, as_json=as_json, whole=True)


@task.command()
@_id_argument
@click.argument("reason", required=False)
@team_option
@json_option
def release(task_id: str, reason: str | None, team: str | None, as_json: bool) -> None:
    """Give a task back, so that someone else can take it."""
    text = _optional_text(reason, "reason")
    released = with_team(team, lambda connected: connected.release_task(task_id, text))
    _report(released, as_json=as_json)


@task.command()
@_id_argument
@click.argument("result", required=False)
@team_option
@json_option
def done(task_id: str, result: str | None, team: str | None, as_json: bool) -> None:
    """Finish a task that you hold. A RESULT of - is read from standard input."""
    text = _optional_text(result, "result")
    finished = with_team(team, lambda connected: connected.finish_task(task_id, text))
    _report(finished, as_json=as_json)


@task.command()
@_id_argument
@click.argument("reason")
@team_option
@json_option
def fail(task_id: str, reason: str, team: str | None, as_json: bool) -> None:
    """End a task that you hold as failed. A REASON of - is read from standard input."""
    text = read_text(reason, "reason")
    failed = with_team(team, lambda connected: connected.fail_task(task_id, text))
    _report(failed, as_json=as_json)


@task.command()
@_id_argument
@click.argument("to", required=False)
@click.option("--anyone", is_flag=True, help="In place of TO: let anyone take it.")
@team_option
@json_option
def assign(task_id: str, to: str | None, anyone: bool, team: str | None, as_json: bool) -> None:
    """Change whom an open task is for. TO is as for `add --to`."""
    if anyone == bool(to):
        raise click.UsageError("Give either TO or --anyone.")
    assigned = with_team(team, lambda connected: connected.assign_task(task_id, to))
    _report(assigned, as_json=as_json)


@task.command()
@_id_argument
@click.argument("reason", required=False)
@team_option
@json_option
def close(task_id: str, reason: str | None, team: str | None, as_json: bool) -> None:
    """Withdraw a task of your own or, as an admin, anyone's. It counts as failed."""
    text = _optional_text(reason, "reason")
    closed = with_team(team, lambda connected: connected.close_task(task_id, text))
    _report(closed, as_json=as_json)
