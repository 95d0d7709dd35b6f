"""What bin/brigade does: it builds the environment if need be, then runs Brigade in it.

This must get far enough on Python 3.8 to find a newer one. A warm start reads three small files
and then replaces the process, so modules that only a build needs are imported for a build.
"""

from __future__ import annotations

import os
import sys

from brigade_mcp.install import environment
from brigade_mcp.local.system import launching

BUILD_FLAG = "--build-environment"


def _wanted_extras(arguments: list[str]) -> set[str]:
    extras = set(os.environ.get("BRIGADE_EXTRAS", "").replace(",", " ").split())
    if arguments[:1] in (["serve"], ["team"]):
        words = [os.environ.get("BRIGADE_DATABASE", ""), *arguments[1:]]
        if any("postgresql://" in word or "postgres://" in word for word in words):
            extras.add("postgres")
    if arguments[:2] in (["gateway", "notify"], ["gateway", "slack"]):
        extras.add(arguments[1])
    return extras


def _launch(root: str, arguments: list[str]) -> None:
    folder = environment.chosen_folder(root)
    extras = _wanted_extras(arguments)
    if not environment.is_ready(root, folder, extras):
        from brigade_mcp.install.progress import wait_for_build

        script = os.path.join(root, "bin", "brigade")
        wait_for_build([script, BUILD_FLAG, folder, *extras], folder)
    python = environment.python_in(folder)
    program = os.path.join(root, "brigade_mcp", "__main__.py")
    # The MCP server ends with its input, and then tells the relay that its session has left.
    is_server = arguments[:1] == ["mcp"]
    launching.become_python(python, ["-I", program, *arguments], ends_by_itself=is_server)


def main(root: str, arguments: list[str]) -> None:
    """Run the command line of the copy of Brigade in the folder `root`."""
    launching.prepare_process()
    if arguments[:1] == [BUILD_FLAG]:
        from brigade_mcp.install.builder import build

        build(root=root, folder=arguments[1], extras=set(arguments[2:]))
        return
    try:
        _launch(root, arguments)
    except KeyboardInterrupt:
        sys.exit(130)
    except OSError as error:
        sys.exit(f"brigade: {error}")
