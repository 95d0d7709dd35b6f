"""`brigade upgrade`."""

import subprocess
from functools import partial

import click

from brigade_mcp import __version__
from brigade_mcp.cli.common import team_option, with_client, yes_option
from brigade_mcp.cli.offers import Offers, run_by_a_model
from brigade_mcp.cli.output import say
from brigade_mcp.client.relay import RelayClient
from brigade_mcp.host.connectors import CONNECTORS
from brigade_mcp.install.downloads import RELEASE_PATH
from brigade_mcp.install.installation import Installation, launcher_command
from brigade_mcp.install.one_line import can_carry_code
from brigade_mcp.install.release import MAX_BYTES, Release, is_newer
from brigade_mcp.wire import api, features
from brigade_mcp.wire.errors import Conflict, InvalidInput, Unauthorized
from brigade_mcp.wire.model import Empty


async def _download(client: RelayClient, *, installed: str) -> Release | None:
    """The relay's release, or None where it is no newer than the installed one."""
    address = client.credentials.address
    me = await client.call(api.ME, Empty())
    if is_newer(installed, than=me.relay_version):
        say(f"You have {installed}, which is newer than the relay's {me.relay_version}.")
        return None
    if not is_newer(me.relay_version, than=installed):
        say(f"You have {installed}, as the relay does.")
        return None
    features.require(features.INSTALLER, me.features)
    if not can_carry_code(address):
        raise InvalidInput(
            f"{address.url} is plain HTTP, so anyone on the way could swap the code. "
            "Run `bin/brigade upgrade --local` in an up-to-date clone."
        )
    say(f"Downloading Brigade {me.relay_version} from {address.url}.")
    return Release.from_zip(await client.download(RELEASE_PATH, max_bytes=MAX_BYTES))


def _upgrade_from_relay(installation: Installation, team: str | None, *, yes: bool) -> int:
    """Returns the exit status. The new version switches over, as only it knows what it needs."""
    installed = installation.version or __version__
    release = with_client(team, partial(_download, installed=installed))
    if release is None:
        return 0
    with installation.locked():
        folder = installation.stage(release)
    # Every later version must keep these arguments.
    arguments = ["upgrade", "--local", *(["--yes"] if yes else [])]
    return subprocess.call(launcher_command(folder, *arguments))


def _upgrade_to_running_copy(installation: Installation, *, yes: bool) -> int:
    """Returns the exit status."""
    release = Release.running()
    offers = Offers(yes=yes, skip=["replies"])  # Agreeing to an upgrade grants no permission.
    connectors = [connector for connector in CONNECTORS if connector.is_present()]
    with installation.locked():
        before = installation.version
        if before and is_newer(before, than=release.version):
            raise Conflict(
                f"Brigade {before} is installed, and this copy is the older {release.version}. "
                "To go back, run `brigade uninstall` first."
            )
        installation.activate(installation.stage(release))
        say(f"Brigade {release.version} is installed in {installation.folder}.")
        if before is None:
            # The command and the plugin still lead to a clone or a wheel.
            offers.connect(installation, connectors)
        else:
            for connector in connectors:
                connector.refresh(installation.program)
    offers.say_what_is_left()
    if not offers.left:
        say("New sessions use it. Open ones go on with their version until you restart them.")
    return 1 if offers.has_failed else 0


@click.command()
@click.option("--local", is_flag=True, help="Move to the copy that is running, such as a clone.")
@team_option
@yes_option
def upgrade(local: bool, team: str | None, yes: bool) -> None:
    """Move to the version that your relay runs.

    The code comes from the relay, so this trusts its operator. Open sessions are not disturbed.
    """
    if run_by_a_model():
        raise Unauthorized(
            "Upgrading is for a person, not for a session. Run it in a terminal outside the agent."
        )
    installation = Installation()
    if local:
        status = _upgrade_to_running_copy(installation, yes=yes)
    else:
        status = _upgrade_from_relay(installation, team, yes=yes)
    raise click.exceptions.Exit(status)
