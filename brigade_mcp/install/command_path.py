"""Putting `brigade` on the user's PATH, and taking it off again."""

import os
import shutil
import sys
from contextlib import suppress
from pathlib import Path

from brigade_mcp.host.connector import Change, Program
from brigade_mcp.install.release import LAUNCHER
from brigade_mcp.install.stored_path import StoredPath
from brigade_mcp.local.files import Document
from brigade_mcp.local.system.stored_settings import STORES_PATH
from brigade_mcp.local.user_files import read_if_there, replace_file

_COMMENT = "# Added by `brigade setup`. `brigade uninstall` takes it out."
_POSIX_LINE = 'export PATH="$HOME/.local/bin:$PATH"'
_FISH_LINE = 'set -gx PATH "$HOME/.local/bin" $PATH'


class _Record(Document):
    """What was changed. It is saved before each change, so that a crash loses nothing."""

    made_folder: bool = False
    profile: str | None = None
    profile_existed: bool = False
    added_text: str = ""
    added_line_break: bool = False


def _profile_and_line() -> tuple[Path, str]:
    """The file that the user's shell reads at its start, and the line that extends its PATH."""
    shell = Path(os.environ.get("SHELL", "")).name
    if shell == "fish":
        config = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
        return config / "fish" / "conf.d" / "brigade.fish", _FISH_LINE
    if shell == "zsh":
        return Path(os.environ.get("ZDOTDIR") or Path.home()) / ".zshrc", _POSIX_LINE
    if shell == "bash":
        # A terminal on macOS starts a login shell, which reads only the first of these that exists.
        names = [".bash_profile", ".bash_login", ".profile"] if sys.platform == "darwin" else []
        existing = [name for name in names if (Path.home() / name).exists()]
        return Path.home() / [*existing, *names, ".bashrc"][0], _POSIX_LINE
    return Path.home() / ".profile", _POSIX_LINE


class LinkedPath:
    """The link ~/.local/bin/brigade, and a line in the shell's profile where that needs one."""

    def __init__(self, program: Program) -> None:
        self.link = Path.home() / ".local" / "bin" / "brigade"
        self._set_aside = self.link.with_name("brigade.before-setup")
        self._launcher = program.root / LAUNCHER
        self._record_file = program.records / "path.json"

    @property
    def is_linked(self) -> bool:
        return self.link.is_symlink() and self.link.readlink() == self._launcher

    @property
    def is_found(self) -> bool:
        """Whether typing `brigade` in the user's present shell runs the installed copy."""
        found = shutil.which("brigade")
        return found is not None and Path(found).resolve() == self._launcher.resolve()

    def _needs_profile_line(self) -> bool:
        searched = {Path(folder).resolve() for folder in os.get_exec_path()}
        if self.link.parent.resolve() in searched:
            return False
        profile, line = _profile_and_line()
        return line.encode() not in (read_if_there(profile) or b"").splitlines()

    def changes(self) -> list[Change]:
        details = []
        if not self.is_linked:
            if os.path.lexists(self.link):
                details.append(f"rename {self.link} to {self._set_aside.name}")
            details.append(f"link {self.link} to {self._launcher}")
        if self._needs_profile_line():
            profile, line = _profile_and_line()
            details.append(f"add to {profile}: {line}")
        change = Change(
            name="path",
            title="Put `brigade` on your PATH",
            details=details,
            apply=self._apply,
        )
        return [change] if details else []

    def _apply(self) -> None:
        record = _Record.load(self._record_file)
        record.made_folder = record.made_folder or not self.link.parent.exists()
        record.save(self._record_file)
        if not self.is_linked:
            self.link.parent.mkdir(parents=True, exist_ok=True)
            if os.path.lexists(self.link):
                self.link.rename(self._set_aside)
            self.link.symlink_to(self._launcher)
        if self._needs_profile_line():
            self._remove_profile_line(record)  # The user has changed shells since the last setup.
            self._add_profile_line(record)

    def _add_profile_line(self, record: _Record) -> None:
        profile, line = _profile_and_line()
        content = read_if_there(profile)
        record.profile = str(profile)
        record.profile_existed = content is not None
        record.added_text = f"{_COMMENT}\n{line}\n"
        content = content or b""
        record.added_line_break = bool(content) and not content.endswith(b"\n")
        record.save(self._record_file)
        line_break = b"\n" if record.added_line_break else b""
        replace_file(profile, content + line_break + record.added_text.encode())

    def _remove_profile_line(self, record: _Record) -> None:
        if not record.profile:
            return
        profile = Path(record.profile)
        content = read_if_there(profile) or b""
        before, found, after = content.partition(record.added_text.encode())
        if not found:
            return
        if record.added_line_break and not after:
            before = before.removesuffix(b"\n")
        if before or after or record.profile_existed:
            replace_file(profile, before + after)
        else:
            profile.unlink()

    def reversals(self) -> list[Change]:
        if not self._record_file.exists():
            return []
        record = _Record.load(self._record_file)
        details = []
        if self.is_linked:
            details.append(f"delete the link {self.link}")
            if os.path.lexists(self._set_aside):
                details.append(f"rename {self._set_aside} back")
        if record.profile:
            details.append(f"take Brigade's two lines out of {record.profile}")
        change = Change(
            name="path",
            title="Take `brigade` off your PATH",
            details=details,
            apply=lambda: self._undo(record),
        )
        return [change]

    def _undo(self, record: _Record) -> None:
        if self.is_linked:
            self.link.unlink()
            if os.path.lexists(self._set_aside):
                self._set_aside.rename(self.link)
        if record.made_folder:
            with suppress(OSError):  # Other programs have moved in.
                self.link.parent.rmdir()
        self._remove_profile_line(record)
        self._record_file.unlink()


CommandPath = StoredPath if STORES_PATH else LinkedPath
