import io
import json
import sys
from subprocess import CompletedProcess

import pytest

from brigade_mcp.cli.main import main
from tests.support.team import UNLIMITED, Team


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    """One relay for the tests of a module that never stop it. Its pages are small."""
    folder = tmp_path_factory.mktemp("team")
    team = Team(folder, page_bytes=4096, stuck_seconds=1, **UNLIMITED)
    yield team
    team.close()


class Commands:
    """Runs a person's commands in this process, which spares each the start of a Python."""

    def __init__(self, capsys):
        self._capsys = capsys

    def run(self, person, *args, stdin=b"", env=None, cwd=None):
        with pytest.MonkeyPatch.context() as patch, pytest.raises(SystemExit) as ending:
            for name, value in (person.env | (env or {})).items():
                patch.setenv(name, value)
            patch.chdir(cwd or person.env["HOME"])
            patch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
            main([str(arg) for arg in args])
        stdout, stderr = self._capsys.readouterr()
        return CompletedProcess(args, ending.value.code or 0, stdout, stderr)

    def ok(self, person, *args, **options):
        done = self.run(person, *args, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def json(self, person, *args, **options):
        return json.loads(self.ok(person, *args, "--json", **options))

    def fails(self, person, *args, **options):
        done = self.run(person, *args, **options)
        assert done.returncode != 0, done.stdout
        assert len(done.stderr.splitlines()) == 1, done.stderr
        assert "unexpected" not in done.stderr
        return done.stderr


@pytest.fixture
def cli(capsys):
    return Commands(capsys)
