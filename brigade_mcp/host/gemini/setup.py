"""Connecting Gemini CLI: the server, its hooks, the permissions, the wake, and the skills."""

import json
import shutil
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict

from brigade_mcp.host import skills
from brigade_mcp.host.channel.host import hook_command
from brigade_mcp.host.connector import Change, Finding, Program
from brigade_mcp.host.gemini import hooks, policies
from brigade_mcp.host.gemini.program import GeminiProgram
from brigade_mcp.host.gemini.settings import (
    SERVER,
    WAKING,
    gemini_folder,
    policy_path,
    settings_file,
)
from brigade_mcp.local.files import Document
from brigade_mcp.local.json_edits import JsonFile
from brigade_mcp.local.system.shells import shell_command
from brigade_mcp.local.user_files import read_if_there, replace_file
from brigade_mcp.wire.errors import Conflict, InvalidInput

WAKE_FLAG = "--wake-gemini"

_GEMINI = GeminiProgram()
_SERVER_KEY = ("mcpServers", SERVER)
_HOOK_NAME = "brigade"
_HOOK_MILLISECONDS = 15_000
_CALL_MILLISECONDS = 3_700_000  # TeamAsk may wait for an hour.
_RUN_SETUP = "Run `brigade setup`."

Values = dict[tuple[str, ...], object]


class _Edits(BaseModel):
    """What setup found in one of Gemini's folders, before it changed anything."""

    model_config = ConfigDict(extra="allow", defer_build=True)
    had_settings: bool
    server: Any
    waking: dict[str, Any] = {}


class _Record(Document):
    """The edits by folder, as one user can have several."""

    folders: dict[str, _Edits] = {}


def _record_file(program: Program) -> Path:
    return program.records / "gemini.json"


def _note_edits(program: Program, file: JsonFile, *, waking: bool = False) -> None:
    """Edits are noted first, so that a crash leaves nothing that cannot be undone."""
    record = _Record.load(_record_file(program))
    first = _Edits(had_settings=file.path.exists(), server=file.get(_SERVER_KEY))
    edits = record.folders.setdefault(str(file.path.parent), first)
    if waking:
        for keys in _missing(file, WAKING):
            edits.waking.setdefault(".".join(keys), file.get(keys))
    record.save(_record_file(program))


def _missing(file: JsonFile, values: Values) -> Values:
    return {keys: value for keys, value in values.items() if file.get(keys) != value}


def _server_values(program: Program) -> Values:
    return {
        (*_SERVER_KEY, "command"): str(program.root / "bin" / "brigade"),
        (*_SERVER_KEY, "args"): ["mcp"],
        (*_SERVER_KEY, "timeout"): _CALL_MILLISECONDS,
        (*_SERVER_KEY, "env", "BRIGADE_HOST"): _GEMINI.name,
    }


def _wanted_groups(program: Program) -> dict[str, list[object]]:
    # Gemini refuses the prompt when a hook fails, as this one would once Brigade has been deleted.
    never_failing = "2>$null; exit 0" if sys.platform == "win32" else "2>/dev/null || true"
    command = f"{shell_command(hook_command(program, _GEMINI.name))} {never_failing}"
    hook = {
        "name": _HOOK_NAME,
        "type": "command",
        "command": command,
        "timeout": _HOOK_MILLISECONDS,
    }
    return {
        event: [({"matcher": matcher} if matcher else {}) | {"hooks": [hook]}]
        for event, matcher in hooks.MATCHERS.items()
    }


def _is_brigades(group: object) -> bool:
    match group:
        case {"hooks": [{"name": name}]}:
            return bool(name == _HOOK_NAME)
    return False


def _groups_of(file: JsonFile, event: str) -> list[object]:
    groups = file.get(("hooks", event))
    return groups if isinstance(groups, list) else []


def _present_groups(file: JsonFile) -> dict[str, list[object]]:
    events = file.get(("hooks",))
    found = {
        event: list(filter(_is_brigades, _groups_of(file, event)))
        for event in (events if isinstance(events, dict) else ())
    }
    return {event: groups for event, groups in found.items() if groups}


def _remove_hooks(file: JsonFile) -> None:
    for event in reversed(_present_groups(file)):
        for position, group in reversed(list(enumerate(_groups_of(file, event)))):
            if _is_brigades(group):
                file.remove(("hooks", event, position), with_empty_parents=True)


def _is_current(program: Program, file: JsonFile) -> bool:
    has_hooks = _present_groups(file) == _wanted_groups(program)
    return has_hooks and not _missing(file, _server_values(program))


def _add_server(program: Program) -> None:
    file = settings_file(gemini_folder())
    _note_edits(program, file)
    for keys, value in _server_values(program).items():
        file.set(keys, value)
    if _present_groups(file) != _wanted_groups(program):
        _remove_hooks(file)
        for event, (group,) in _wanted_groups(program).items():
            file.append(("hooks", event), group)
    file.save()


def _server_change(program: Program, file: JsonFile) -> Change | None:
    present = file.get(_SERVER_KEY)
    if present and "brigade" not in str(present).lower():
        raise Conflict(f"In {file.path}, another MCP server is called {SERVER}. Rename it.")
    if _is_current(program, file):
        return None
    return Change(
        name="plugin",
        title="Add Brigade to Gemini CLI",
        meaning="It gives every session the team's tools, and its mail with each prompt.",
        details=[
            f"in {file.path}, make mcpServers.{SERVER} run {program.root / 'bin' / 'brigade'} mcp",
            f"in the same file, add hooks that reach it: {', '.join(hooks.MATCHERS)}",
        ],
        apply=partial(_add_server, program),
    )


def _has_policy(name: str, text: str) -> bool:
    return read_if_there(policy_path(gemini_folder(), name)) == text.encode()


def _allow_replies(program: Program) -> None:
    _note_edits(program, settings_file(gemini_folder()))
    replace_file(policy_path(gemini_folder(), "replies"), policies.REPLIES.encode())


def _replies_change(program: Program, file: JsonFile) -> Change | None:
    path = policy_path(gemini_folder(), "replies")
    if path.exists():
        return None
    return Change(
        name="replies",
        title="Let your Gemini CLI sessions reply unattended",
        meaning=(
            "They can then answer a teammate while you are away. They can also send any teammate "
            "whatever they can read, without asking you. Otherwise a reply waits for your approval."
        ),
        details=[f"write {path}, which allows {', '.join(policies.REPLY_TOOLS)}"],
        apply=partial(_allow_replies, program),
        grants_permission=True,
    )


def _turn_wake_on(program: Program) -> None:
    file = settings_file(gemini_folder())
    _note_edits(program, file, waking=True)
    for keys, value in WAKING.items():
        file.set(keys, value)
    file.save()
    replace_file(policy_path(gemini_folder(), "wake"), policies.wake(program).encode())


def _is_wake_on(program: Program, file: JsonFile) -> bool:
    return not _missing(file, WAKING) and _has_policy("wake", policies.wake(program))


def _wake_change(program: Program, file: JsonFile) -> Change | None:
    if _is_wake_on(program, file):
        return None
    settings = [
        f"in {file.path}, set {'.'.join(keys)} to {json.dumps(value)}"
        for keys, value in _missing(file, WAKING).items()
    ]
    return Change(
        name="wake",
        title="Let a teammate's message wake Gemini CLI (experimental)",
        meaning=(
            "The model is asked to keep a background command running, whose end starts a turn. "
            "That costs one more request for each wake. The end of any other background command "
            "then starts a turn too, and Gemini presents its output as your own words. Otherwise "
            "mail waits for your next prompt."
        ),
        details=[
            *settings,
            f"write {policy_path(gemini_folder(), 'wake')}, which allows that one command",
        ],
        apply=partial(_turn_wake_on, program),
        grants_permission=True,
        opt_in_flag=WAKE_FLAG,
    )


def _restore(file: JsonFile, keys: tuple[str, ...], value: object) -> None:
    if value is None:
        file.remove(keys, with_empty_parents=True)
    else:
        file.set(keys, value)


def _undo(program: Program, folder: Path, edits: _Edits) -> None:
    file = settings_file(folder)
    for keys, value in reversed(WAKING.items()):
        if ".".join(keys) in edits.waking and file.get(keys) == value:
            _restore(file, keys, edits.waking[".".join(keys)])
    _remove_hooks(file)
    if "brigade" in str(file.get(_SERVER_KEY)).lower():
        _restore(file, _SERVER_KEY, edits.server)
    file.save()
    if file.is_empty and not edits.had_settings:
        file.path.unlink(missing_ok=True)
    for name in ("replies", "wake"):
        policy_path(folder, name).unlink(missing_ok=True)
    with suppress(OSError):  # A folder that holds anything else stays.
        policy_path(folder, "wake").parent.rmdir()

    record = _Record.load(_record_file(program))
    del record.folders[str(folder)]
    record.save(_record_file(program))


def _findings(program: Program, file: JsonFile) -> Iterator[Finding]:
    if not file.get(_SERVER_KEY):
        yield Finding("gemini", "Brigade is not added to Gemini CLI", _RUN_SETUP)
        return
    if not _is_current(program, file):
        yield Finding("gemini", "Brigade's server or hooks differ from this version's", _RUN_SETUP)
        return
    if SERVER in _names(file, "mcp", "excluded"):
        remedy = f"Take {SERVER} out of mcp.excluded in {file.path}."
        yield Finding("gemini", "Brigade's server is excluded", remedy)
        return
    yield Finding("gemini", "connected")

    are_hooks_off = file.get(("hooksConfig", "enabled")) is False
    if are_hooks_off or _HOOK_NAME in _names(file, "hooksConfig", "disabled"):
        detail = "turned off, so mail comes only when the model reads its inbox"
        yield Finding("gemini hooks", detail, f"Turn them on under hooksConfig in {file.path}.")
    elif _is_wake_on(program, file):
        yield Finding("gemini wake", "on, once a session has had a prompt")
    elif policy_path(gemini_folder(), "wake").exists():
        remedy = f"Run `brigade setup {WAKE_FLAG}`."
        yield Finding("gemini wake", "only partly set up, so mail may wait for a prompt", remedy)
    else:
        yield Finding("gemini wake", f"off, so mail waits for a prompt (setup {WAKE_FLAG})")


def _names(file: JsonFile, *keys: str) -> list[object]:
    names = file.get(keys)
    return names if isinstance(names, list) else []


class GeminiConnector:
    """The `Connector` for Gemini CLI. It changes only the user's own configuration."""

    name = _GEMINI.name
    title = _GEMINI.title

    def is_present(self) -> bool:
        return shutil.which("gemini") is not None

    def started_this_process(self) -> bool:
        return _GEMINI.is_running_command()

    def changes(self, program: Program) -> list[Change]:
        file = settings_file(gemini_folder())
        offers = (_server_change, _replies_change, _wake_change)
        changes = [offer(program, file) for offer in offers]
        return [change for change in changes if change] + skills.changes(program)

    def refresh(self, program: Program) -> None:
        # The entries name paths that stay the same. `doctor` says when they should change.
        skills.refresh(program)

    def reversals(self, program: Program) -> list[Change]:
        return [
            Change(
                name="plugin",
                title="Undo the changes to Gemini CLI",
                details=[f"in {folder}, take Brigade out of settings.json and policies/"],
                apply=partial(_undo, program, Path(folder), edits),
            )
            for folder, edits in _Record.load(_record_file(program)).folders.items()
        ]

    def findings(self, program: Program) -> list[Finding]:
        folder = gemini_folder()
        if not self.is_present() and str(folder) not in _Record.load(_record_file(program)).folders:
            return []
        try:
            return list(_findings(program, settings_file(folder)))
        except InvalidInput as error:
            return [Finding("gemini", error.message, "Then run `brigade setup`.")]
