"""Reading what a person types, also where standard input is a pipe."""

import sys

if sys.platform == "win32":
    from brigade_mcp.local.system.windows.keyboard import Keyboard
else:
    from brigade_mcp.local.system.posix.keyboard import Keyboard

__all__ = ["END_OF_INPUT", "Keyboard"]

END_OF_INPUT = "Ctrl-Z and Enter" if sys.platform == "win32" else "Ctrl-D"
