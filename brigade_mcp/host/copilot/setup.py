"""Connecting Copilot CLI: the server, its hooks, the extension that wakes it, and the skills."""

import shutil
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict

from brigade_mcp.host import skills
from brigade_mcp.host.connector import Change, Finding, Program
from brigade_mcp.host.copilot import files
from brigade_mcp.host.copilot.program import CopilotProgram
from brigade_mcp.host.copilot.settings import SERVER, copilot_home
from brigade_mcp.local.files import Document
from brigade_mcp.local.json_edits import JsonFile
from brigade_mcp.local.user_files import read_if_there, replace_file
from brigade_mcp.wire.errors import Conflict, InvalidInput

Keys = tuple[str, ...]

_COPILOT = CopilotProgram()
_SERVERS_FILE = "mcp-config.json"
_SETTINGS_FILE = "settings.json"
_SERVER: Keys = ("mcpServers", SERVER)
_EXTENSIONS_FLAG: Keys = ("enabledFeatureFlags", "EXTENSIONS")
_LONGEST_CALL_MILLISECONDS = 3_660_000  # TeamAsk can wait for an hour.
_RUN_SETUP = "Run `brigade setup`."


class _Edit(BaseModel):
    """One value that setup changed in a file of the user's. None stands for no value."""

    model_config = ConfigDict(extra="allow", defer_build=True)
    keys: Keys
    before: Any
    after: Any
    had_file: bool
    had_parent: bool


class _Record(Document):
    """For each of Copilot's home folders, the edit to each file."""

    folders: dict[str, dict[str, _Edit]] = {}


def _record_file(program: Program) -> Path:
    return program.records / "copilot.json"


def _note_folder(program: Program) -> _Record:
    """Changes are noted first, so that a crash leaves nothing that cannot be undone."""
    record = _Record.load(_record_file(program))
    record.folders.setdefault(str(copilot_home()), {})
    record.save(_record_file(program))
    return record


def _set(program: Program, name: str, keys: Keys, value: object) -> None:
    file = JsonFile(copilot_home() / name)
    first = _Edit(
        keys=keys,
        before=file.get(keys),
        after=value,
        had_file=file.path.exists(),
        had_parent=file.get(keys[:-1]) is not None,
    )
    file.set(keys, value)
    record = _note_folder(program)
    record.folders[str(copilot_home())].setdefault(name, first).after = value
    record.save(_record_file(program))
    file.save()


def _write(program: Program, contents: dict[str, bytes]) -> None:
    _note_folder(program)
    for name, content in contents.items():
        replace_file(copilot_home() / name, content)


def _server_entry(program: Program, present: object) -> dict[str, Any]:
    """Brigade's entry, with whatever the user has added to it."""
    entry = dict(present) if isinstance(present, dict) else {}
    variables = entry["env"] if isinstance(entry.get("env"), dict) else {}
    entry |= {
        "type": "local",
        "command": str(program.root / "bin" / "brigade"),
        "args": ["mcp"],
        "env": variables | {"BRIGADE_HOST": _COPILOT.name},
    }
    entry.setdefault("tools", ["*"])
    entry.setdefault("timeout", _LONGEST_CALL_MILLISECONDS)
    return entry


def _outdated_files(program: Program) -> dict[str, bytes]:
    wanted = {files.HOOKS: files.hooks(program), files.EXTENSION: files.extension(program)}
    return {
        name: new for name, new in wanted.items() if read_if_there(copilot_home() / name) != new
    }


def _add_server(program: Program) -> None:
    present = JsonFile(copilot_home() / _SERVERS_FILE).get(_SERVER)
    _set(program, _SERVERS_FILE, _SERVER, _server_entry(program, present))
    _write(program, _outdated_files(program))


def _server_change(program: Program) -> Change | None:
    servers = JsonFile(copilot_home() / _SERVERS_FILE)
    present = servers.get(_SERVER)
    if present and "brigade" not in str(present).lower():
        raise Conflict(f"In {servers.path}, another MCP server is called {SERVER}. Rename it.")
    entry = _server_entry(program, present)
    details = [f"write {copilot_home() / name}" for name in _outdated_files(program)]
    if present != entry:
        command = f"{entry['command']} mcp"
        details.insert(0, f'in {servers.path}, make the server "{SERVER}" run {command}')
    if not details:
        return None
    return Change(
        name="plugin",
        title="Add Brigade to Copilot CLI",
        meaning="It gives every session the team's tools, and hooks that bring in its mail.",
        details=details,
        apply=partial(_add_server, program),
    )


def _loads_extensions(settings: JsonFile) -> bool:
    flag = settings.get(_EXTENSIONS_FLAG)
    return (settings.get(("experimental",)) if flag is None else flag) is True


def _wake_change(program: Program) -> Change | None:
    settings = JsonFile(copilot_home() / _SETTINGS_FILE)
    if _loads_extensions(settings):
        return None
    return Change(
        name="wake",
        title="Let a teammate's message wake Copilot CLI",
        meaning=(
            "This turns on extensions, an experimental feature of Copilot, and no other. Copilot "
            "then also runs those in the .github/extensions of a folder that you trust. Each "
            "message that wakes a session is a prompt, which your plan may charge for. Otherwise "
            "mail waits for your next prompt."
        ),
        details=[f"in {settings.path}, set {'.'.join(_EXTENSIONS_FLAG)} to true"],
        apply=partial(_set, program, _SETTINGS_FILE, _EXTENSIONS_FLAG, value=True),
    )


def _replies_change(program: Program) -> Change | None:
    path = copilot_home() / files.REPLIES
    if path.exists():
        return None
    return Change(
        name="replies",
        title="Let your Copilot CLI sessions reply unattended",
        meaning=(
            "They can then answer a teammate while you are away. They can also send any teammate "
            "whatever they can read, without asking you, even if --deny-tool names those tools. "
            "Otherwise a reply waits for your approval."
        ),
        details=[f"write {path}, which allows {', '.join(files.REPLY_TOOLS)}"],
        apply=partial(_write, program, {files.REPLIES: files.replies()}),
        grants_permission=True,
    )


def _undo_edit(path: Path, edit: _Edit) -> None:
    file = JsonFile(path)
    if edit.keys == _SERVER:
        # A server that runs the deleted Brigade is of no use, whatever the user has added to it.
        is_brigades = file.get((*_SERVER, "command")) == edit.after["command"]
    else:
        is_brigades = file.get(edit.keys) == edit.after
    if not is_brigades:
        return
    if edit.before is None:
        file.remove(edit.keys, with_empty_parents=not edit.had_parent)
    else:
        file.set(edit.keys, edit.before)
    file.save()
    if file.is_empty and not edit.had_file:
        path.unlink()


def _undo(program: Program, folder: Path) -> None:
    record = _Record.load(_record_file(program))
    for name, edit in record.folders.pop(str(folder)).items():
        _undo_edit(folder / name, edit)
    for name in (files.HOOKS, files.REPLIES, files.EXTENSION):
        (folder / name).unlink(missing_ok=True)
        with suppress(OSError):  # A folder that holds anything else stays.
            for parent in Path(name).parents:
                (folder / parent).rmdir()
    record.save(_record_file(program))


def _findings(program: Program) -> Iterator[Finding]:
    settings = JsonFile(copilot_home() / _SETTINGS_FILE)
    if not JsonFile(copilot_home() / _SERVERS_FILE).get(_SERVER):
        yield Finding("copilot", "Brigade is not added to Copilot CLI", _RUN_SETUP)
        return
    if _server_change(program):
        yield Finding("copilot", "Brigade's server or hooks differ from this version's", _RUN_SETUP)
        return
    if SERVER in (settings.get(("disabledMcpServers",)) or ()):
        yield Finding(
            "copilot", "Brigade's server is disabled", f"Run `copilot mcp enable {SERVER}`."
        )
        return
    yield Finding("copilot", "connected")
    if settings.get(("disableAllHooks",)):
        remedy = f"Take disableAllHooks out of {settings.path}."
        yield Finding("copilot hooks", "turned off, so mail may go unconfirmed", remedy)
    if not _loads_extensions(settings):
        remedy = "Run `brigade setup`, or start Copilot with --experimental."
        yield Finding("copilot wake", "extensions are off, so mail waits for a prompt", remedy)


class CopilotConnector:
    """The `Connector` for Copilot CLI. It changes only the user's own configuration."""

    name = _COPILOT.name
    title = _COPILOT.title

    def is_present(self) -> bool:
        return shutil.which("copilot") is not None

    def started_this_process(self) -> bool:
        return _COPILOT.is_running_command()

    def changes(self, program: Program) -> list[Change]:
        changes = [offer(program) for offer in (_server_change, _wake_change, _replies_change)]
        return [change for change in changes if change] + skills.changes(program)

    def refresh(self, program: Program) -> None:
        """A file that the user has deleted stays deleted."""
        if self._was_connected(program):
            outdated = _outdated_files(program).items()
            _write(
                program, {name: new for name, new in outdated if (copilot_home() / name).exists()}
            )
        skills.refresh(program)

    def reversals(self, program: Program) -> list[Change]:
        return [
            Change(
                name="plugin",
                title="Undo the changes to Copilot CLI",
                details=[f"in {folder}, take out Brigade's server, hooks, extension and setting"],
                apply=partial(_undo, program, Path(folder)),
            )
            for folder in _Record.load(_record_file(program)).folders
        ]

    def findings(self, program: Program) -> list[Finding]:
        if not self.is_present() and not self._was_connected(program):
            return []
        try:
            return list(_findings(program))
        except (InvalidInput, Conflict) as error:
            return [Finding("copilot", error.message, "Then run `brigade setup`.")]

    def _was_connected(self, program: Program) -> bool:
        return str(copilot_home()) in _Record.load(_record_file(program)).folders
