"""Connecting OpenCode: the plugin's two halves, and the skills.

Both halves stay in the installed Brigade. OpenCode's folder only gets what points to them.
"""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from pydantic import BaseModel, ConfigDict

from brigade_mcp.host import skills
from brigade_mcp.host.connector import Change, Finding, Program
from brigade_mcp.host.opencode.program import OpenCodeProgram
from brigade_mcp.local.files import Document
from brigade_mcp.local.json_edits import JsonFile
from brigade_mcp.local.user_files import read_if_there, replace_file
from brigade_mcp.wire.errors import Conflict, InvalidInput

_OPENCODE = OpenCodeProgram()
_PLUGIN_FOLDER = "brigade_mcp/host/opencode/plugin"
_TERMINAL_HALF = f"{_PLUGIN_FOLDER}/terminal.mjs"
_HEADING = "// `brigade setup` wrote this file, and `brigade uninstall` removes it.\n"
_TERMINAL_SETTINGS = ("tui.jsonc", "tui.json")
_RUN_SETUP = "Run `brigade setup`."


class _Before(BaseModel):
    """What one of OpenCode's folders held before setup."""

    model_config = ConfigDict(extra="allow", defer_build=True)
    had_settings: bool
    had_plugin_list: bool


class _Record(Document):
    """The folders that setup has changed, as one user can have several."""

    folders: dict[str, _Before] = {}


def _record_file(program: Program) -> Path:
    return program.records / "opencode.json"


def _config_folder() -> Path:
    """OpenCode uses this folder on every system."""
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "opencode"


def _loader_path(folder: Path) -> Path:
    return folder / "plugins" / "brigade.js"


def _loader(program: Program) -> bytes:
    module = (program.root / _PLUGIN_FOLDER / "hooks.mjs").as_posix()
    text = (
        f"{_HEADING}import {{ brigade }} from {json.dumps(module)};\n\n"
        f"export default brigade({json.dumps(str(program.root))});\n"
    )
    return text.encode()


def _is_brigades(loader: bytes | None) -> bool:
    return loader is not None and loader.startswith(_HEADING.encode())


def _terminal_half(program: Program) -> str:
    return (program.root / _TERMINAL_HALF).as_posix()


def _terminal_settings(folder: Path) -> JsonFile:
    """OpenCode reads both files. This is the one that names Brigade, or else any that is there."""
    files = [JsonFile(folder / name) for name in _TERMINAL_SETTINGS]
    chosen = [file for file in files if _places_of_brigade(file)]
    chosen += [file for file in files if file.path.exists()]
    return chosen[0] if chosen else files[-1]


def _places_of_brigade(settings: JsonFile) -> list[int]:
    plugins = settings.get(["plugin"]) or []
    if not isinstance(plugins, list):
        raise InvalidInput(f'In {settings.path}, "plugin" must be a list.')
    return [place for place, each in enumerate(plugins) if str(each).endswith(_TERMINAL_HALF)]


def _has_terminal_half(program: Program, settings: JsonFile) -> bool:
    return _terminal_half(program) in (settings.get(["plugin"]) or [])


def _remember(program: Program, folder: Path) -> None:
    """This comes before any change, so that a crash leaves nothing that cannot be undone."""
    record = _Record.load(_record_file(program))
    if str(folder) in record.folders:
        return
    record.folders[str(folder)] = _Before(
        had_settings=any((folder / name).exists() for name in _TERMINAL_SETTINGS),
        had_plugin_list="plugin" in _terminal_settings(folder).data,
    )
    record.save(_record_file(program))


def _write_loader(program: Program, folder: Path) -> None:
    _remember(program, folder)
    replace_file(_loader_path(folder), _loader(program))


def _add_terminal_half(program: Program, folder: Path) -> None:
    _remember(program, folder)
    settings = _terminal_settings(folder)
    for place in reversed(_places_of_brigade(settings)):
        settings.remove(["plugin", place])
    settings.append(["plugin"], _terminal_half(program))
    settings.save()


def _plugin_change(program: Program, folder: Path) -> Change | None:
    path = _loader_path(folder)
    present = read_if_there(path)
    if present == _loader(program):
        return None
    if present is not None and not _is_brigades(present):
        raise Conflict(f"{path} is another plugin. Rename it.")
    return Change(
        name="plugin",
        title="Add Brigade to OpenCode",
        meaning=(
            "It gives every conversation the team's tools. OpenCode runs a tool without asking, "
            "so its model can answer teammates unless your `permission` settings say otherwise."
        ),
        details=[f"write {path}, which loads Brigade's plugin"],
        apply=partial(_write_loader, program, folder),
    )


def _wake_change(program: Program, folder: Path) -> Change | None:
    settings = _terminal_settings(folder)
    if _has_terminal_half(program, settings):
        return None
    return Change(
        name="wake",
        title="Let a teammate's message wake OpenCode",
        meaning=(
            "A message then starts a turn in the conversation that your terminal shows. Brigade "
            "can also show you its notices, and ask you before a task is taken."
        ),
        details=[f'in {settings.path}, add {_terminal_half(program)} to "plugin"'],
        apply=partial(_add_terminal_half, program, folder),
    )


def _undo(program: Program, folder: Path, before: _Before) -> None:
    loader = _loader_path(folder)
    if _is_brigades(read_if_there(loader)):
        loader.unlink()
        with suppress(OSError):  # A folder that holds anything else stays.
            loader.parent.rmdir()

    settings = _terminal_settings(folder)
    for place in reversed(_places_of_brigade(settings)):
        settings.remove(["plugin", place], with_empty_parents=not before.had_plugin_list)
    settings.save()
    if settings.is_empty and not before.had_settings and not settings.path.is_symlink():
        settings.path.unlink(missing_ok=True)

    record = _Record.load(_record_file(program))
    del record.folders[str(folder)]
    record.save(_record_file(program))


def _findings(program: Program, folder: Path) -> Iterator[Finding]:
    loader = read_if_there(_loader_path(folder))
    if not _is_brigades(loader):
        yield Finding("opencode", "Brigade is not added to OpenCode", _RUN_SETUP)
        return
    if loader != _loader(program):
        yield Finding("opencode", "Brigade's plugin differs from this version's", _RUN_SETUP)
        return
    yield Finding("opencode", "connected")
    settings = _terminal_settings(folder)
    if not _has_terminal_half(program, settings):
        yield Finding("opencode wake", "mail has to wait for a prompt or a tool call", _RUN_SETUP)
    elif settings.get(["plugin_enabled", "brigade"]) is False:
        remedy = f'In {settings.path}, take brigade out of "plugin_enabled".'
        yield Finding("opencode wake", "Brigade's plugin is disabled in the terminal", remedy)


class OpenCodeConnector:
    """The `Connector` for OpenCode. It changes only the user's own configuration."""

    name = _OPENCODE.name
    title = _OPENCODE.title

    def is_present(self) -> bool:
        return shutil.which("opencode") is not None

    def started_this_process(self) -> bool:
        return _OPENCODE.is_running_command()

    def changes(self, program: Program) -> list[Change]:
        changes = [offer(program, _config_folder()) for offer in (_plugin_change, _wake_change)]
        return [change for change in changes if change] + skills.changes(program)

    def refresh(self, program: Program) -> None:
        for folder in map(Path, _Record.load(_record_file(program)).folders):
            present = read_if_there(_loader_path(folder))
            if _is_brigades(present) and present != _loader(program):
                _write_loader(program, folder)
        skills.refresh(program)

    def reversals(self, program: Program) -> list[Change]:
        return [
            Change(
                name="plugin",
                title="Undo the changes to OpenCode",
                details=[f"in {folder}, delete plugins/brigade.js and its entry in tui.json"],
                apply=partial(_undo, program, Path(folder), before),
            )
            for folder, before in _Record.load(_record_file(program)).folders.items()
        ]

    def findings(self, program: Program) -> list[Finding]:
        folder = _config_folder()
        if not self.is_present() and str(folder) not in _Record.load(_record_file(program)).folders:
            return []
        try:
            return list(_findings(program, folder))
        except InvalidInput as error:
            return [Finding("opencode", error.message, "Then run `brigade setup`.")]
