"""The web app reaches whoever installs Brigade, and costs a teammate's session nothing."""

import subprocess
from contextlib import closing

from brigade_mcp.install.release import Release
from tests.support.mcp import Mcp
from tests.support.processes import BRIGADE, ROOT
from tests.support.team import http

WEB = "brigade_mcp/relay/web"


def test_the_relays_release_has_every_file_of_the_web_app(shared):
    release = Release.from_zip(http().get(f"{shared.relay.url}/release.zip").content)
    tracked = subprocess.check_output(["git", "ls-files", WEB], cwd=ROOT, text=True).split()
    assert f"{WEB}/templates/shell.html" in tracked
    for path in tracked:
        assert release.files[path] == (ROOT / path).read_bytes()


def test_a_session_loads_none_of_the_web_app(shared, tmp_path):
    imports = tmp_path / "imports"
    python, *arguments = BRIGADE
    traced = ["sh", "-c", f'exec "$@" 2>{imports}', "sh", python, "-X", "importtime", *arguments]
    with closing(Mcp(shared.alice.env, command=[*traced, "mcp"])) as server:
        server.call("TeamListSessions")
    loaded = {line.rpartition("|")[2].strip() for line in imports.read_text().splitlines()}
    assert "brigade_mcp.pump.pump" in loaded
    assert not loaded & {"jinja2", "brigade_mcp.relay", "brigade_mcp.wire.web"}
