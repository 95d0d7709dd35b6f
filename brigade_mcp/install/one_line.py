"""The shell line that installs Brigade from a relay."""

import shlex

from brigade_mcp.install.downloads import INSTALLER_PATH
from brigade_mcp.wire.address import RelayAddress

# When curl refuses the relay it prints nothing, and `python3 -` would call that a success.
_RUN_WHAT_CAME = "python3 -Ic 'exec(open(0).read() or exit(1))'"


def can_carry_code(address: RelayAddress) -> bool:
    """Whether nobody between here and the relay could swap the code that it serves."""
    return address.is_encrypted or address.is_local


async def install_line(address: RelayAddress, *, own_address: RelayAddress) -> str:
    """The line for a relay that others reach at `address`. Arguments of `setup` may follow it.

    curl pins a public key, and Brigade a whole certificate, so the key is read from the relay. That
    is done at `own_address` where it has the same certificate: a machine behind NAT often cannot
    reach its own public address.
    """
    options = []
    if address.fingerprint:
        from brigade_mcp.client.curl import curl_options  # It loads `cryptography`, which is slow.

        same_certificate = own_address.fingerprint == address.fingerprint
        options = await curl_options(own_address if same_certificate else address)
    if address.is_local:
        options += ["--noproxy", "*"]
    if "[" in address.url or "{" in address.url:
        options.append("--globoff")
    download = shlex.join(["curl", "-fsS", *options, address.url + INSTALLER_PATH])
    return f"{download} | {_RUN_WHAT_CAME}"
