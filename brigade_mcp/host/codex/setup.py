"""Connecting Codex: the server, its hooks, the settings that waking needs, and the skills."""

import json
import re
import shutil
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict

from brigade_mcp.host import skills
from brigade_mcp.host.codex.config_file import ConfigFile, Key
from brigade_mcp.host.codex.hooks_file import Groups, HooksFile
from brigade_mcp.host.codex.program import CodexProgram
from brigade_mcp.host.codex.settings import SERVER, UNLOAD_DELAY, codex_home
from brigade_mcp.host.connector import Change, Finding, Program
from brigade_mcp.local.files import Document
from brigade_mcp.wire.errors import Conflict, InvalidInput

_CODEX = CodexProgram()
_HERE = Path(__file__).parent
_SERVER_KEY: Key = ("mcp_servers", SERVER)
_TRUST_KEY: Key = ("hooks", "state")
_WAKING: dict[Key, object] = {(UNLOAD_DELAY,): 0, ("features", "mcp_lazy_stdio_startup"): False}
# A reply takes these: finding the asker, reading mail that was not pushed, and sending.
_REPLIES: dict[Key, object] = {
    (*_SERVER_KEY, "tools", tool, "approval_mode"): "approve"
    for tool in ("TeamListSessions", "TeamReadInbox", "TeamSendMessage")
}
_RUN_SETUP = "Run `brigade setup`."


class _Edit(BaseModel):
    """One value that setup changed. None stands for no value."""

    model_config = ConfigDict(extra="allow", defer_build=True)
    key: Key
    before: Any
    after: Any


class _Edits(BaseModel):
    """What setup did to one of Codex's home folders."""

    model_config = ConfigDict(extra="allow", defer_build=True)
    had_config: bool
    had_server: bool
    values: list[_Edit] = []


class _Record(Document):
    """The edits by folder, as one user can have several."""

    folders: dict[str, _Edits] = {}


def _record_file(program: Program) -> Path:
    return program.records / "codex.json"


def _flattened(key: Key, value: object) -> Iterator[tuple[Key, object]]:
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _flattened((*key, name), inner)
    else:
        yield key, value


def _server_values(program: Program, config: ConfigFile) -> dict[Key, object]:
    """The server's entry. It is the plugin's, but runs the installed Brigade by its path."""
    entry = json.loads((_HERE / "mcp.json").read_bytes())["mcpServers"][SERVER]
    entry["command"] = str(program.root / "bin" / "brigade")
    users_own = config.get((*_SERVER_KEY, "env_vars"))
    if isinstance(users_own, list):
        missing = [name for name in entry["env_vars"] if name not in users_own]
        entry["env_vars"] = users_own + missing
    return dict(_flattened(_SERVER_KEY, entry))


def _wanted_hooks() -> Groups:
    return dict(json.loads((_HERE / "hooks.json").read_bytes())["hooks"])


def _missing(config: ConfigFile, values: Mapping[Key, object]) -> dict[Key, object]:
    return {key: value for key, value in values.items() if config.get(key) != value}


def _described(config: ConfigFile, values: Mapping[Key, object]) -> list[str]:
    return [
        f"in {config.path}, set {'.'.join(key)} to {json.dumps(value)}"
        for key, value in values.items()
    ]


def _set(program: Program, values: Mapping[Key, object]) -> None:
    """The edits are noted first, so that a crash leaves nothing that cannot be undone."""
    config = ConfigFile(codex_home())
    record = _Record.load(_record_file(program))
    first = _Edits(had_config=config.path.exists(), had_server=bool(config.get(_SERVER_KEY)))
    edits = record.folders.setdefault(str(codex_home()), first)
    for key, value in _missing(config, values).items():
        earlier = next((edit for edit in edits.values if edit.key == key), None)
        if earlier:
            earlier.after = value
        else:
            edits.values.append(_Edit(key=key, before=config.get(key), after=value))
        config.set(key, value)
    record.save(_record_file(program))
    config.save()


def _add_server(program: Program) -> None:
    hooks = HooksFile(codex_home())
    _set(program, _server_values(program, ConfigFile(codex_home())))
    hooks.replace_brigades(_wanted_hooks())


def _server_change(program: Program, config: ConfigFile) -> Change | None:
    present = config.get(_SERVER_KEY)
    if present and "brigade" not in str(present).lower():
        raise Conflict(f"In {config.path}, another MCP server is called {SERVER}. Rename it.")
    hooks = HooksFile(codex_home())
    details = []
    if _missing(config, _server_values(program, config)):
        command = f"{program.root / 'bin' / 'brigade'} mcp"
        details.append(f"in {config.path}, make [mcp_servers.{SERVER}] run {command}")
    if hooks.brigades() != _wanted_hooks():
        details.append(f"in {hooks.path}, add hooks that call it: {', '.join(_wanted_hooks())}")
    if not details:
        return None
    return Change(
        name="plugin",
        title="Add Brigade to Codex",
        meaning="It gives every session the team's tools. Codex will ask you to trust the hooks.",
        details=details,
        apply=partial(_add_server, program),
    )


def _wake_change(program: Program, config: ConfigFile) -> Change | None:
    missing = _missing(config, _WAKING)
    if not missing:
        return None
    return Change(
        name="wake",
        title="Let a teammate's message wake Codex",
        meaning=(
            "An idle conversation then ends with its terminal and not a minute later, so that no "
            "message runs unseen. MCP servers start with a conversation, and not at first use."
        ),
        details=_described(config, missing),
        apply=partial(_set, program, missing),
    )


def _allow_replies(program: Program) -> None:
    # Codex does not start if a server's entry has settings but no command.
    if not ConfigFile(codex_home()).get(_SERVER_KEY):
        raise InvalidInput("Brigade has not been added to Codex.")
    _set(program, _REPLIES)


def _replies_change(program: Program, config: ConfigFile) -> Change | None:
    missing = _missing(config, _REPLIES)
    if not missing:
        return None
    return Change(
        name="replies",
        title="Let your Codex sessions reply unattended",
        meaning=(
            "They can then answer a teammate while you are away. They can also send any teammate "
            "whatever they can read, without asking you. Otherwise a reply waits for your approval."
        ),
        details=_described(config, missing),
        apply=partial(_allow_replies, program),
        grants_permission=True,
    )


def _trust_keys(hooks: HooksFile) -> list[Key]:
    """Where Codex notes its user's trust in each of Brigade's hooks."""
    keys = []
    for event, position in hooks.places():
        name = re.sub(r"(?<!^)(?=[A-Z])", "_", event).lower()
        keys.append((*_TRUST_KEY, f"{hooks.path}:{name}:{position}:0"))
    return keys


def _undo(program: Program, folder: Path, edits: _Edits) -> None:
    hooks = HooksFile(folder)
    config = ConfigFile(folder)
    for key in _trust_keys(hooks):
        config.set(key, None)
    if not edits.had_server:
        config.set(_SERVER_KEY, None)
    for edit in edits.values:
        if config.get(edit.key) == edit.after:
            config.set(edit.key, edit.before)
    if config.path.exists():
        config.save()
        if not edits.had_config and not config.path.read_bytes().strip():
            config.path.unlink()
    hooks.replace_brigades({})

    record = _Record.load(_record_file(program))
    del record.folders[str(folder)]
    record.save(_record_file(program))


def _findings(program: Program) -> Iterator[Finding]:
    config = ConfigFile(codex_home())
    hooks = HooksFile(codex_home())
    if not config.get(_SERVER_KEY) or config.get((*_SERVER_KEY, "enabled")) is False:
        yield Finding("codex", "Brigade is not added to Codex, or is disabled", _RUN_SETUP)
        return
    if _missing(config, _server_values(program, config)) or hooks.brigades() != _wanted_hooks():
        yield Finding("codex", "Brigade's server or hooks differ from this version's", _RUN_SETUP)
        return
    yield Finding("codex", "connected")
    if _missing(config, _WAKING):
        yield Finding("codex wake", "mail may have to wait for a prompt", _RUN_SETUP)
    trust = [config.get(key) or {} for key in _trust_keys(hooks)]
    if not all(each.get("trusted_hash") and each.get("enabled", True) for each in trust):
        detail = "not trusted yet, so Codex confirms no mail"
        yield Finding("codex hooks", detail, "Start Codex and trust them, or see its /hooks.")


class CodexConnector:
    """The `Connector` for Codex. It changes only the user's own configuration."""

    name = _CODEX.name
    title = _CODEX.title

    def is_present(self) -> bool:
        return shutil.which("codex") is not None

    def started_this_process(self) -> bool:
        return _CODEX.is_running_command()

    def changes(self, program: Program) -> list[Change]:
        config = ConfigFile(codex_home())
        offers = (_server_change, _wake_change, _replies_change)
        changes = [offer(program, config) for offer in offers]
        return [change for change in changes if change] + skills.changes(program)

    def refresh(self, program: Program) -> None:
        # The entry names a path that stays the same. `doctor` says when it should change.
        skills.refresh(program)

    def reversals(self, program: Program) -> list[Change]:
        return [
            Change(
                name="plugin",
                title="Undo the changes to Codex",
                details=[f"in {folder}, take Brigade out of config.toml and hooks.json"],
                apply=partial(_undo, program, Path(folder), edits),
            )
            for folder, edits in _Record.load(_record_file(program)).folders.items()
        ]

    def findings(self, program: Program) -> list[Finding]:
        if not self.is_present() and str(codex_home()) not in self._folders(program):
            return []
        try:
            return list(_findings(program))
        except InvalidInput as error:
            return [Finding("codex", error.message, "Then run `brigade setup`.")]

    def _folders(self, program: Program) -> list[str]:
        return list(_Record.load(_record_file(program)).folders)
