"""`brigade bridge`: the completion bridge's files, for people and scripts."""

import sys
from contextlib import suppress
from pathlib import Path

import click

from brigade_mcp.bridge.folder import Folder
from brigade_mcp.bridge.limits import DEFAULT_FOLDER, LEASE_SECONDS
from brigade_mcp.bridge.queue import Entry, Queue, failure, success
from brigade_mcp.wire.errors import InvalidInput, NotFound
from brigade_mcp.wire.text import safe_json

_PREVIEW = 100

_id_argument = click.argument("request_id", metavar="ID")
_json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON in every case.")


def _print_json(value: object) -> None:
    # Bytes are UTF-8 in any locale.
    click.echo(safe_json(value).encode())


def _standard_input() -> str:
    try:
        return sys.stdin.buffer.read().decode()
    except UnicodeDecodeError as error:
        raise InvalidInput(
            f"Standard input is not UTF-8, at byte {error.start}. Nothing was written."
        ) from None


def _row(entry: Entry, claimed: bool) -> dict[str, object]:
    try:
        request = entry.read()
    except InvalidInput as error:
        return {"id": entry.id, "error": error.message}
    from_user = [message for message in request.messages if message.role == "user"]
    prompt = (from_user or request.messages)[-1]
    row = {
        "id": entry.id,
        "system_preview": request.system[:_PREVIEW],
        "prompt_preview": prompt.content[:_PREVIEW],
        "model": request.model,
        "age_seconds": round(entry.age, 1),
    }
    if claimed:
        row["claimed"] = True
    return row


@click.group()
@click.option(
    "--dir",
    "folder",
    type=click.Path(path_type=Path),
    help=f"The bridge's folder. [default: BRIGADE_BRIDGE_DIR, else {DEFAULT_FOLDER}]",
)
@click.pass_context
def bridge(context: click.Context, folder: Path | None) -> None:
    """Inspect and answer a local program's completion requests."""
    context.obj = Queue(Folder(folder))


@bridge.command("list")
@_json_option
@click.pass_obj
def list_(queue: Queue, as_json: bool) -> None:
    """Print the unanswered requests, oldest first, or NO_PENDING."""
    rows = []
    for entry, claimed in queue.pending():
        with suppress(FileNotFoundError):
            rows.append(_row(entry, claimed))
    if rows or as_json:
        _print_json(rows)
    else:
        click.echo("NO_PENDING")


@bridge.command()
@_id_argument
@click.option(
    "--claim",
    is_flag=True,
    help=f"Keep other monitors off it for {LEASE_SECONDS} s; fail if one has it.",
)
@_json_option
@click.pass_obj
def read(queue: Queue, request_id: str, claim: bool, as_json: bool) -> None:
    """Print a request, or NOT_FOUND."""
    try:
        request = queue.find(request_id).read()
        if claim:
            queue.claim(request_id, LEASE_SECONDS, outlive_process=True)
    except (NotFound, FileNotFoundError):
        click.echo("null" if as_json else "NOT_FOUND")
        sys.exit(1)
    _print_json(request.model_dump())


@bridge.command()
@_id_argument
@click.pass_obj
def respond(queue: Queue, request_id: str) -> None:
    """Answer a request with standard input, unchanged."""
    queue.answer(request_id, success(_standard_input()), overrule=True)
    click.echo("OK")


@bridge.command()
@_id_argument
@click.pass_obj
def fail(queue: Queue, request_id: str) -> None:
    """Fail a request, with standard input as the reason."""
    queue.answer(request_id, failure(_standard_input()), overrule=True)
    click.echo("OK")


@bridge.command()
@_json_option
@click.pass_obj
def clean(queue: Queue, as_json: bool) -> None:
    """Remove requests and responses older than 600 s."""
    removed = queue.clean()
    if as_json:
        _print_json({"removed": removed})
    else:
        noun = "file" if removed == 1 else "files"
        click.echo(f"Removed {removed} {noun}.")
