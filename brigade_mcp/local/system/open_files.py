"""How many files and sockets this process may have open."""

import sys
from contextlib import suppress

_WHERE_UNLIMITED = 65_536


def raise_open_file_limit() -> None:
    """Take as many as the system allows. The usual default of 1,024 is too few for a server."""
    if sys.platform != "win32":  # Windows has no such limit on sockets.
        import resource

        with suppress(ValueError, OSError):
            _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
            wanted = _WHERE_UNLIMITED if most == resource.RLIM_INFINITY else most
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, most))
