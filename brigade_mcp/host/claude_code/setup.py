"""Connecting Claude Code: the plugin, the status line, and permission to reply unattended."""

import json
import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict

from brigade_mcp import __version__
from brigade_mcp.host.claude_code import user_settings
from brigade_mcp.host.claude_code.plugin_command import (
    MARKETPLACE,
    PLUGIN,
    find_claude,
    marketplace_location,
    run_plugin_command,
    user_plugin_version,
)
from brigade_mcp.host.claude_code.program import ClaudeCodeProgram
from brigade_mcp.host.claude_code.settings import config_folder
from brigade_mcp.host.claude_code.user_settings import Settings, SettingsFile
from brigade_mcp.host.connector import Change, Finding, Program
from brigade_mcp.local.files import Document
from brigade_mcp.local.system.process_tree import ancestor_pids
from brigade_mcp.wire.errors import InvalidInput

_CLAUDE_CODE = ClaudeCodeProgram()
_SERVER = "mcp__plugin_brigade_team"
# A reply takes these: finding the asker, reading mail that was too long to push, and sending.
REPLY_RULES = [
    f"{_SERVER}__TeamListSessions",
    f"{_SERVER}__TeamReadInbox",
    f"{_SERVER}__TeamSendMessage",
]
# Installing the plugin adds one entry to each of these objects in the settings.
_PLUGIN_ENTRIES = {"extraKnownMarketplaces": MARKETPLACE, "enabledPlugins": PLUGIN}


class _Edits(BaseModel):
    """What setup did to one configuration folder."""

    model_config = ConfigDict(extra="allow", defer_build=True)
    original_text: str | None  # The settings before the first edit, or None for no file.
    plugin: bool = False
    earlier_plugin_entries: dict[str, Any] = {}
    status_line: bool = False
    added_refresh: bool = False
    added_rules: list[str] = []


class _Record(Document):
    """The edits by configuration folder, as one user can have several."""

    folders: dict[str, _Edits] = {}


def _record_file(program: Program) -> Path:
    return program.records / "claude-code.json"


@contextmanager
def _recording(program: Program) -> Iterator[_Edits]:
    """Note an edit before it is made, so that a crash leaves nothing that cannot be undone."""
    record = _Record.load(_record_file(program))
    folder = config_folder()
    first = _Edits(original_text=SettingsFile(folder).text())
    yield record.folders.setdefault(str(folder), first)
    record.save(_record_file(program))


def _plugin_commands(program: Program, settings: Settings) -> list[list[str]]:
    """The arguments of each `claude plugin` command that is still needed."""
    folder = config_folder()
    installed = user_plugin_version(folder)
    commands = []
    if marketplace_location(folder) != program.root:
        commands.append(["marketplace", "add", str(program.root)])
    if installed is None or settings.get("enabledPlugins", {}).get(PLUGIN) is not True:
        commands.append(["install", PLUGIN])
    if installed not in (None, program.version):
        commands.append(["update", PLUGIN])
    return commands


def _install_plugin(program: Program, commands: list[list[str]]) -> None:
    folder = config_folder()
    file = SettingsFile(folder)
    with file.editing() as settings:
        with _recording(program) as edits:
            if not edits.plugin:
                edits.plugin = True
                edits.earlier_plugin_entries = {
                    key: settings[key][name]
                    for key, name in _PLUGIN_ENTRIES.items()
                    if name in settings.get(key, {})
                }
        for arguments in commands:
            run_plugin_command(folder, *arguments)
        written = file.read()
        for key, name in _PLUGIN_ENTRIES.items():
            if name in written.get(key, {}):
                settings.setdefault(key, {})[name] = written[key][name]


def _plugin_change(program: Program, settings: Settings) -> Change | None:
    commands = _plugin_commands(program, settings)
    if not commands:
        return None
    return Change(
        name="plugin",
        title="Install the plugin in Claude Code",
        meaning="It gives every session the team's tools, and lets a teammate's message wake it.",
        details=[f"run claude plugin {shlex.join(arguments)}" for arguments in commands],
        apply=partial(_install_plugin, program, commands),
    )


def _set_status_line(program: Program) -> None:
    with SettingsFile(config_folder()).editing() as settings:
        with _recording(program) as edits:
            edits.status_line = True
            if "refreshInterval" not in settings.get("statusLine", {}):
                edits.added_refresh = True
        setting = user_settings.status_line_with_brigade(settings, program.status_line)
        settings["statusLine"] = setting


def _status_line_change(program: Program, settings: Settings) -> Change | None:
    setting = user_settings.status_line_with_brigade(settings, program.status_line)
    own = user_settings.own_status_line(settings)
    if setting == settings.get("statusLine") or re.search(r"\bbrigade\b\W+statusline\b", own):
        return None
    meaning = "It shows who is online, mail that waits for you, or what is wrong."
    if own:
        meaning += f" Yours stays above it, and both run every {setting['refreshInterval']} s."
    shown = json.dumps(setting, ensure_ascii=False)
    return Change(
        name="statusline",
        title="Show Brigade in Claude Code's status line",
        meaning=meaning,
        details=[f"in {SettingsFile(config_folder()).path}, set statusLine to {shown}"],
        apply=partial(_set_status_line, program),
    )


def _missing_rules(settings: Settings) -> list[str]:
    allowed = settings.get("permissions", {}).get("allow", [])
    if _SERVER in allowed or f"{_SERVER}__*" in allowed:
        return []
    return [rule for rule in REPLY_RULES if rule not in allowed]


def _allow_replies(program: Program) -> None:
    with SettingsFile(config_folder()).editing() as settings:
        missing = _missing_rules(settings)
        with _recording(program) as edits:
            edits.added_rules = sorted({*edits.added_rules, *missing})
        settings.setdefault("permissions", {}).setdefault("allow", []).extend(missing)


def _replies_change(program: Program, settings: Settings) -> Change | None:
    missing = _missing_rules(settings)
    if not missing:
        return None
    path = SettingsFile(config_folder()).path
    return Change(
        name="replies",
        title="Let your sessions reply unattended",
        meaning=(
            "They can then answer a teammate while you are away. They can also send any teammate "
            "whatever they can read, without asking you. Otherwise a reply waits for your approval."
        ),
        details=[f"in {path}, add to permissions.allow: {', '.join(missing)}"],
        apply=partial(_allow_replies, program),
        grants_permission=True,
    )


def _earlier_plugin_folder(edits: _Edits) -> Path | None:
    """The clone from which the user had installed the plugin by hand, if it is still there."""
    match edits.earlier_plugin_entries:
        case {"extraKnownMarketplaces": {"source": {"path": str(path)}}, "enabledPlugins": True}:
            return Path(path) if Path(path).is_dir() else None
    return None


def _removal_commands(program: Program, folder: Path, edits: _Edits) -> list[list[str]]:
    if not edits.plugin or marketplace_location(folder) != program.root or not find_claude():
        return []
    earlier = _earlier_plugin_folder(edits)
    if earlier and earlier != program.root:
        return [["marketplace", "add", str(earlier)], ["update", PLUGIN]]
    return [["marketplace", "remove", MARKETPLACE, "--scope", "user"]]


def _undo(program: Program, folder: Path, edits: _Edits) -> None:
    file = SettingsFile(folder)
    with file.editing() as settings:
        # A plugin that the user has since taken from elsewhere is theirs.
        if edits.plugin and marketplace_location(folder) in (program.root, None):
            for arguments in _removal_commands(program, folder, edits):
                run_plugin_command(folder, *arguments)
            for key, name in _PLUGIN_ENTRIES.items():
                if key in edits.earlier_plugin_entries:
                    settings.setdefault(key, {})[name] = edits.earlier_plugin_entries[key]
                else:
                    settings.get(key, {}).pop(name, None)
        if edits.status_line:
            user_settings.remove_status_line(settings, with_refresh=edits.added_refresh)
        allowed = settings.get("permissions", {}).get("allow", [])
        allowed[:] = [rule for rule in allowed if rule not in edits.added_rules]
    file.tidy(edits.original_text)

    record = _Record.load(_record_file(program))
    del record.folders[str(folder)]
    if record.folders:
        record.save(_record_file(program))
    else:
        _record_file(program).unlink()


def _reversal(program: Program, folder: Path, edits: _Edits) -> Change:
    path = SettingsFile(folder).path
    commands = _removal_commands(program, folder, edits)
    details = [f"run claude plugin {shlex.join(arguments)}" for arguments in commands]
    if edits.plugin:
        details.append(f"in {path}, put the plugin's two entries back as they were")
    if edits.status_line:
        details.append(f"in {path}, take Brigade out of statusLine")
    if edits.added_rules:
        details.append(f"in {path}, take out of permissions.allow: {', '.join(edits.added_rules)}")
    return Change(
        name="plugin",
        title="Undo the changes to Claude Code",
        details=details,
        apply=partial(_undo, program, folder, edits),
    )


def _plugin_finding(program: Program) -> Finding:
    versions = _CLAUDE_CODE.plugin_versions()
    location = marketplace_location(config_folder())
    remedy = "Run `brigade setup`."
    if not versions:
        return Finding("plugin", "not installed in Claude Code, or disabled", remedy)
    if location and not location.is_dir():
        return Finding("plugin", f"Claude Code loads it from {location}, which is gone", remedy)
    detail = f"installed, version {', '.join(versions)}"
    return Finding(
        "plugin", detail, None if {__version__, program.version} & {*versions} else remedy
    )


class ClaudeCodeConnector:
    """The `Connector` for Claude Code. It changes only the user's own scope."""

    name = _CLAUDE_CODE.name
    title = _CLAUDE_CODE.title

    def is_present(self) -> bool:
        return find_claude() is not None

    def started_this_process(self) -> bool:
        # A model can unset a variable, so this also looks for a session among the ancestors.
        sessions = config_folder() / "sessions"
        return _CLAUDE_CODE.is_running_command() or any(
            (sessions / f"{pid}.json").exists() for pid in ancestor_pids()
        )

    def changes(self, program: Program) -> list[Change]:
        settings = SettingsFile(config_folder()).read()
        offers = (_plugin_change, _status_line_change, _replies_change)
        changes = [offer(program, settings) for offer in offers]
        return [change for change in changes if change]

    def refresh(self, program: Program) -> None:
        # The plugin is loaded in place, but Claude Code lists the version that it last recorded.
        for folder in map(Path, _Record.load(_record_file(program)).folders):
            is_ours = marketplace_location(folder) == program.root
            if is_ours and user_plugin_version(folder) not in (None, program.version):
                with SettingsFile(folder).unchanged():
                    run_plugin_command(folder, "update", PLUGIN)

    def reversals(self, program: Program) -> list[Change]:
        folders = _Record.load(_record_file(program)).folders
        return [_reversal(program, Path(folder), edits) for folder, edits in folders.items()]

    def findings(self, program: Program) -> list[Finding]:
        findings = [_plugin_finding(program)]
        remedy = _CLAUDE_CODE.why_mail_is_kept_out(_CLAUDE_CODE.project_folder() or Path.cwd())
        if remedy:
            findings.append(Finding("host", "Claude Code holds or refuses messages", remedy))
        try:
            python = user_settings.status_line_python(SettingsFile(config_folder()).read())
        except InvalidInput as error:
            return [*findings, Finding("settings", error.message, "Then run `brigade setup`.")]
        if python and not python.exists():
            detail = f"it runs on {python}, which is gone"
            findings.append(Finding("status line", detail, "Run `brigade setup`."))
        return findings
