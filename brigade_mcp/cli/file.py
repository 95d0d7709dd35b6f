"""`brigade file`: the files that come with messages."""

from dataclasses import asdict

import click

from brigade_mcp.cli.common import json_option, run_by_person, team_option, with_mail_client
from brigade_mcp.cli.output import emit, say
from brigade_mcp.cli.progress import progress_line, size_text
from brigade_mcp.client.files import SavedFile, download
from brigade_mcp.client.relay import RelayClient
from brigade_mcp.host.commands import project_folder


@click.group()
def file() -> None:
    """Save a file that came with a message."""


@file.command()
@click.argument("file_id", metavar="ID")
@click.option(
    "--output",
    "-o",
    metavar="PATH",
    help="A file, or a folder to save it in. Default: the current folder.",
)
@click.option("--force", is_flag=True, help="Overwrite a file that is already there.")
@team_option
@json_option
def get(file_id: str, output: str | None, force: bool, team: str | None, as_json: bool) -> None:
    """Download a file, and check its hash.

    `brigade inbox` and `brigade history` show each file's ID. Nothing is opened, run or applied.
    """
    # A teammate chose the name. Only a person may let that put a file in the project.
    if output is None and run_by_person():
        output = "."

    async def save(client: RelayClient) -> SavedFile:
        with progress_line() as progress:
            return await download(
                client,
                file_id,
                output,
                overwrite=force,
                progress=progress,
                outside=project_folder(),
            )

    saved = with_mail_client(team, save)
    if as_json:
        emit(asdict(saved) | {"path": str(saved.path)})
    else:
        say(f"Saved {saved.path} ({size_text(saved.bytes)}). Its hash matches.")
