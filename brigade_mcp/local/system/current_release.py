"""The folder `current`, by which every path to the installed Brigade stays the same."""

import sys

if sys.platform == "win32":
    from brigade_mcp.local.system.windows import current_release as _own
else:
    from brigade_mcp.local.system.posix import current_release as _own

COMMAND = _own.COMMAND
lasting_python = _own.lasting_python
release_behind = _own.release_behind
switch = _own.switch
remove = _own.remove
