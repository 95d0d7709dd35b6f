"""Standard input and output, and another program's socket or named pipe on this machine."""

import sys

if sys.platform == "win32":
    from brigade_mcp.local.system.windows.pipes import StandardStreams, send_to_local_socket
else:
    from brigade_mcp.local.system.posix.pipes import StandardStreams, send_to_local_socket

__all__ = ["StandardStreams", "send_to_local_socket"]
