"""Installs Brigade's skills in ~/.agents/skills, where every agent but Claude Code finds them.

The agents share that folder, so this is one change, whichever connector offers it first.
"""

import re
from contextlib import suppress
from functools import partial
from pathlib import Path

from brigade_mcp.host.connector import Change, Program
from brigade_mcp.local.files import Document
from brigade_mcp.local.user_files import read_if_there, replace_file
from brigade_mcp.wire.ids import digest

NAME = "skills"

# The others are Claude Code's slash commands, or need its hooks.
_PORTABLE = ("team-messaging", "peer-awareness")
_PREFIX = "brigade-"
_ONLY_FOR_CLAUDE_CODE = re.compile(
    r"^allowed-tools: .*\n| `ListAgents` and `SendMessage` reach[^.]*\."
    r"|, or when it is offered after they typed `/brigade:work`",
    re.MULTILINE,
)


class _Record(Document):
    """A hash of each file that was written, by its path. A file that differs is the user's."""

    files: dict[str, str] = {}


def _record_file(program: Program) -> Path:
    return program.records / "skills.json"


def _hash(content: bytes) -> str:
    return digest(content.decode(errors="replace"))


def _wanted(program: Program) -> dict[Path, bytes]:
    files = {}
    for name in _PORTABLE:
        text = (program.root / "skills" / name / "SKILL.md").read_text(encoding="utf-8")
        text = _ONLY_FOR_CLAUDE_CODE.sub("", text).replace("name: ", f"name: {_PREFIX}", 1)
        files[Path.home() / ".agents" / "skills" / f"{_PREFIX}{name}" / "SKILL.md"] = text.encode()
    return files


def _outdated(program: Program) -> dict[Path, bytes]:
    """The files that are missing, or that Brigade wrote and would now write differently."""
    written = _Record.load(_record_file(program)).files
    files = {}
    for path, content in _wanted(program).items():
        present = read_if_there(path)
        if present is None or (present != content and written.get(str(path)) == _hash(present)):
            files[path] = content
    return files


def _write(program: Program, files: dict[Path, bytes]) -> None:
    record = _Record.load(_record_file(program))
    for path, content in files.items():
        record.files[str(path)] = _hash(content)
        record.save(_record_file(program))
        replace_file(path, content)


def changes(program: Program) -> list[Change]:
    files = _outdated(program)
    if not files:
        return []
    change = Change(
        name=NAME,
        title="Install the skills for the agents other than Claude Code",
        meaning="They tell a model when and how to use the team's tools.",
        details=[f"write {path}" for path in files],
        apply=partial(_write, program, files),
    )
    return [change]


def refresh(program: Program) -> None:
    """Bring the installed skills up to date. One that the user has deleted stays deleted."""
    if _record_file(program).exists():
        _write(program, {path: new for path, new in _outdated(program).items() if path.exists()})


def _remove(program: Program, paths: list[Path]) -> None:
    for path in paths:
        path.unlink(missing_ok=True)
        with suppress(OSError):  # A folder that holds anything else stays.
            for folder in path.parents[:3]:
                folder.rmdir()
    _record_file(program).unlink(missing_ok=True)


def reversals(program: Program) -> list[Change]:
    """`brigade uninstall` asks for these itself, so no connector does."""
    paths = []
    for name, written in _Record.load(_record_file(program)).files.items():
        present = read_if_there(Path(name))
        if present is not None and _hash(present) == written:
            paths.append(Path(name))
    if not paths:
        return []
    change = Change(
        name=NAME,
        title="Remove the skills",
        details=[f"delete {path}" for path in paths],
        apply=partial(_remove, program, paths),
    )
    return [change]
