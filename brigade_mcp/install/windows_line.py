"""The line that installs Brigade from a relay on Windows.

Python does the download and checks the certificate itself. So the line does not depend on the
version of curl or of PowerShell, and PowerShell, cmd.exe and Git Bash all read it alike.
"""

from urllib.parse import quote, urlsplit

from brigade_mcp.install.downloads import INSTALLER_PATH
from brigade_mcp.wire.address import RelayAddress


def _literal(text: str, *, safe: str) -> str:
    """A string for Python, with nothing in it that it or a shell would act on."""
    return f"'{quote(text, safe=safe)}'"


def _connecting(address: RelayAddress) -> list[str]:
    """The statements that make `c` a connection to the relay, and to no other server."""
    url = urlsplit(address.url)
    host = _literal((url.hostname or "").encode("idna").decode(), safe=":")
    if not address.is_encrypted:
        return ["import http.client as h", f"c=h.HTTPConnection({host},{url.port or 80})"]
    place = f"{host},{url.port or 443}"
    if not address.fingerprint:
        return ["import http.client as h", f"c=h.HTTPSConnection({place})"]
    return [
        "import hashlib,ssl,http.client as h",
        f"c=h.HTTPSConnection({place},context=ssl._create_unverified_context())",
        "c.connect()",
        "hashlib.sha256(c.sock.getpeercert(True)).hexdigest()"
        f"=={_literal(address.fingerprint, safe='')} or exit('Wrong certificate')",
    ]


def windows_line(address: RelayAddress) -> str:
    """The line for a relay that others reach at `address`. Arguments of `setup` may follow it."""
    path = urlsplit(address.url).path + INSTALLER_PATH
    statements = [
        *_connecting(address),
        f"c.request('GET',{_literal(path, safe='/%')})",
        "r=c.getresponse()",
        "exec(r.read() if r.status==200 else exit(f'HTTP {r.status}'))",
    ]
    return f'py -Ic "{";".join(statements)}"'
