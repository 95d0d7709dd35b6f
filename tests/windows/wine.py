"""A private Windows under Wine, with one user whose name has a space, an accent and a quote."""

import json
import os
import shutil
import subprocess
from pathlib import Path

from tests.support import windows_programs
from tests.support.processes import stop, wait_for

USER = "Zoë O'Neil"
SCRIPTS = Path(__file__).with_name("scripts")
PATIENCE_SECONDS = 900
POWERSHELL_VARIABLES = {
    "POWERSHELL_TELEMETRY_OPTOUT": "1",
    "POWERSHELL_UPDATECHECK": "Off",
    "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1",
}


def windows_path(path):
    """The name by which Wine knows a file outside its drive C."""
    return "Z:" + str(path).replace("/", "\\")


def _text(data):
    return data.decode(errors="replace").replace("\r\n", "\n")


class Wine:
    """The prefix and its server. Closing it ends every program that still runs in it."""

    def __init__(self, folder):
        self.drive = folder / "prefix" / "drive_c"
        self.profile = self.drive / "users" / USER
        self.home = self.profile / "AppData" / "Local" / "brigade"
        self.windows_home = rf"C:\users\{USER}\AppData\Local\brigade"
        self.python = r"C:\Python 3\python.exe"
        self.brigade = rf"{self.windows_home}\program\current\bin\brigade.exe"
        self.agent = r"C:\Python 3\agent.exe"
        # Run by `brigades_python`, this is Brigade as a wheel installs it: with no launcher.
        self.main_script = rf"{self.windows_home}\program\current\brigade_mcp\__main__.py"
        self.env = {
            "PATH": "/usr/bin:/bin",
            "HOME": str(folder),
            "TMPDIR": str(folder),
            "USER": USER,
            # This gives the code page 1252.
            "LANG": "C.UTF-8",
            "WINEPREFIX": str(folder / "prefix"),
            "WINEDEBUG": "-all",
            # Wine would offer to download the first two, and would wait in a debugger at a crash.
            "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe,winedbg.exe=",
            "PIP_NO_INDEX": "1",
            "PIP_FIND_LINKS": windows_programs.WHEELS.as_uri().replace("///", "///Z:/"),
        }
        (folder / "prefix").mkdir()
        # Debian's Wine names its socket's folder at its first run. Two first runs would disagree.
        subprocess.call(["wineserver", "--kill=0"], env=self.env)
        self._server = subprocess.Popen(
            ["wineserver", "--foreground", "--persistent"],
            env=self.env,
            stdin=subprocess.DEVNULL,
            umask=0o022,  # So a file is open to others unless Brigade keeps them out.
        )

    def boot(self):
        wait_for(self._is_server_up, PATIENCE_SECONDS, every=0.1)
        # Wine's services inherit these streams and keep them open, so they cannot be pipes.
        subprocess.run(
            ["wine", "winecfg", "-v", "win10"],
            env=self.env,
            cwd=self.env["HOME"],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            check=True,
        )
        (self.drive / "Python 3").symlink_to(windows_programs.PYTHON)
        shutil.copy(windows_programs.RANDOM_LIBRARY, self.drive / "windows" / "system32")
        # Setup looks for `claude`, which here only notes how it is called.
        (self.drive / "windows" / "claude.cmd").write_text("@echo %* >> C:\\claude.log\r\n")

    def _is_server_up(self):
        assert self._server.poll() is None
        return subprocess.call(["wineserver", "--kill=0"], env=self.env) == 0

    def run(self, *command, stdin="", env=None, cwd=None):
        with subprocess.Popen(
            ["wine", *map(str, command)],
            env=self.env | (env or {}),
            cwd=cwd or self.profile,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        ) as process:
            try:
                with process.stdin:
                    process.stdin.write(stdin.encode())
                output = process.stdout.read()
                status = process.wait()
            except BaseException:
                process.kill()
                raise
            # Wine may start its desktop, which holds standard error open after the command.
            os.set_blocking(process.stderr.fileno(), False)
            errors = process.stderr.read() or b""
        return subprocess.CompletedProcess(command, status, _text(output), _text(errors))

    def ok(self, *command, **options):
        finished = self.run(*command, **options)
        assert finished.returncode == 0, finished.stdout + finished.stderr
        return finished.stdout

    def json(self, *arguments, **options):
        """Run a command of the installed Brigade."""
        return json.loads(self.ok(self.brigade, *arguments, "--json", **options))

    def powershell(self, line, *, env=None):
        """Run a line in PowerShell for Linux, where `py` starts the Python for Windows."""
        py = f"function py {{ wine '{self.python}' @args }}"
        program = windows_programs.POWERSHELL / "bin" / "pwsh"
        return subprocess.run(
            [program, "-NoProfile", "-Command", f"{py}; {line}; exit $LASTEXITCODE"],
            env=self.env | POWERSHELL_VARIABLES | (env or {}),
            cwd=self.profile,
            input="",
            capture_output=True,
            encoding="utf-8",
            timeout=PATIENCE_SECONDS,
        )

    @property
    def brigades_python(self):
        """The Python of the environment that the launcher has built."""
        (python,) = self.profile.glob("AppData/Local/cache/brigade/venv-*/Scripts/python.exe")
        return "C:\\" + str(python.relative_to(self.drive)).replace("/", "\\")

    def close(self):
        subprocess.call(["wineserver", "--kill"], env=self.env)
        stop(self._server)
        shutil.rmtree(self.env["WINEPREFIX"], ignore_errors=True)
