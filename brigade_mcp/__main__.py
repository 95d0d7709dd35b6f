"""The entry point of `python -m brigade_mcp`, of the wheel's commands and of the launcher."""

import os
import sys

_ROOT = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
_OBJECTS_BETWEEN_COLLECTIONS = 120_000  # An everyday command makes about 80,000.


def _put_own_modules_first() -> None:
    """Move PYTHONPATH to the end, so that a user's `mcp.py` or pydantic cannot replace ours."""
    named = os.environ.get("PYTHONPATH")
    if not named or sys.flags.ignore_environment:
        return
    theirs = {os.path.abspath(folder) for folder in named.split(os.pathsep)}
    theirs -= {_ROOT, os.path.dirname(os.__file__)}
    sys.path.sort(key=lambda folder: os.path.abspath(folder) in theirs)


def _shorten_start_and_exit() -> None:
    """Most of a command's time goes into loading modules, and into tearing them down again."""
    import atexit
    import gc

    # Imports make many objects and no garbage, and the system takes all memory back at the exit.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    # pydantic would search every installed package for plugins, which would then see all mail.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    # httpx loads its own command line, with rich and Pygments, unless that import fails.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]


def main() -> None:
    """The `brigade` command."""
    _put_own_modules_first()
    if sys.argv[1:3] in (["statusline"], ["statusline", "--after"]):
        from brigade_mcp.local import status_line

        status_line.main(sys.argv[2:])
        return
    if sys.argv[1:2] == ["hook"] and not {"-h", "--help"} & set(sys.argv):
        from brigade_mcp.local import hook_command

        hook_command.main(sys.argv[2:])
        return

    _shorten_start_and_exit()
    from brigade_mcp.cli import main as commands

    commands.main()


def mcp_main() -> None:
    """The `brigade-mcp` command."""
    _put_own_modules_first()
    _shorten_start_and_exit()
    from brigade_mcp.cli import main as commands

    commands.mcp_main()


if __name__ == "__main__":
    # The launcher runs this file by its path, from a folder that is not installed anywhere.
    if _ROOT not in sys.path:
        sys.path.insert(0, _ROOT)
    main()
