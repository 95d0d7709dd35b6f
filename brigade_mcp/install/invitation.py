"""An invite as a message to forward. The command and the web app both word it here."""

from datetime import datetime

from brigade_mcp.install.one_line import can_carry_code, install_line
from brigade_mcp.install.windows_line import windows_line
from brigade_mcp.wire import features
from brigade_mcp.wire.address import Invite, RelayAddress
from brigade_mcp.wire.admin import IssuedInvite, Me
from brigade_mcp.wire.errors import BrigadeError, InvalidInput
from brigade_mcp.wire.web import Invitation, browser_notes, join_url


async def write_invitation(
    issued: IssuedInvite, own_address: RelayAddress, me: Me | None, web: bool
) -> Invitation:
    """The message for a terminal, or with `web` for a browser.

    `own_address` is where this machine reaches the relay. `me` is None for an operator, who works
    on the database itself.
    """
    address = RelayAddress.parse(issued.address) if issued.address else own_address
    invite = Invite(address, issued.secret).encode()
    windows_command = None
    if web:
        last_line = join_url(address.url, invite)
        instruction = _browser_instruction(address)
        notes = browser_notes(address)
    else:
        last_line, windows_command, instruction, notes = await _for_terminal(
            invite, address, own_address, me
        )
        instruction += "\nIt asks before it changes your settings. "
    lines = last_line
    if windows_command:
        lines = f"On Windows, in PowerShell:\n{windows_command}\n\nOn macOS and Linux:\n{last_line}"
    expiry = datetime.fromtimestamp(issued.expires_at).astimezone()
    # The invite comes last, so that no text is left over when it is pasted at a prompt.
    message = (
        f"{_opening(issued, me)}\n"
        f"{instruction}It works once, until {expiry:%Y-%m-%d %H:%M %Z}.\n\n{lines}"
    )
    return Invitation(
        **issued.model_dump(exclude={"secret", "address"}),
        invite=invite,
        command=None if web else last_line,
        windows_command=windows_command,
        url=last_line if web else None,
        message=message,
        notes=notes,
    )


def _opening(issued: IssuedInvite, me: Me | None) -> str:
    where = f"the team {me.team}" if me else "a team"
    if issued.new_device:
        return f"This adds a device of yours to {where} on Brigade, as {issued.member}."
    return (
        f"{issued.member}, you are invited to {where} on Brigade, "
        "where our coding sessions message each other."
    )


def _browser_instruction(address: RelayAddress) -> str:
    text = "To join, open this link in the browser that you will use. It installs nothing.\n"
    if address.fingerprint:
        text += (
            "Your browser will warn that the connection is not private, because no authority "
            "vouches for our server's certificate. View the certificate, and go on (under "
            f"Advanced) only if its SHA-256 fingerprint is {address.fingerprint}.\n"
        )
    return text


async def _for_terminal(
    invite: str, address: RelayAddress, own_address: RelayAddress, me: Me | None
) -> tuple[str, str | None, str, list[str]]:
    """The command, its form for Windows, the sentence before them, and notes for the inviter."""
    notes = []
    windows_command = None
    try:
        command = f"{await _line_for(address, own_address, me)} {invite}"
        windows_command = f"{windows_line(address)} {invite}"
        instruction = "To install it and join, run the line for your system. It needs Python 3.11+."
    except BrigadeError as error:
        # The invite exists by now, so it must be shown whatever went wrong.
        opt_in = "" if can_carry_code(address) else "--allow-http "
        command = f"bin/brigade setup {opt_in}{invite}"
        instruction = "To install it and join, run this line in a clone of Brigade."
        notes.append(f"They need a clone of Brigade. {error.message}")
    if address.is_local:
        notes.append(
            "It works on this machine only. For other machines, run `brigade serve --host 0.0.0.0`."
        )
    return command, windows_command, instruction, notes


async def _line_for(address: RelayAddress, own_address: RelayAddress, me: Me | None) -> str:
    """The line that installs from the relay. Raises an error that says why there can be none."""
    if me and features.INSTALLER not in me.features:
        raise InvalidInput("This relay is too old to serve Brigade itself.")
    if not can_carry_code(address):
        raise InvalidInput(f"{address.url} is plain HTTP, over which no code should be fetched.")
    return await install_line(address, own_address=own_address)
