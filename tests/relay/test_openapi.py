"""The API against its own description."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.team import UNLIMITED

CHECKS = (
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_schema_conformance",
    "negative_data_rejection",
    "ignored_auth",
    "unsupported_method",
)


@pytest.mark.slow
def test_schemathesis_finds_no_crash_and_no_reply_that_breaks_the_document(start, tmp_path):
    team = start(**UNLIMITED, failed_logins_per_minute=10**6, sessions_per_member=10**6)
    command = [
        Path(sys.executable).with_name("schemathesis"),
        "run",
        f"{team.relay.url}/openapi.json",
        f"--header=Authorization: Bearer {team.alice.api.token}",
        "--seed=1",
        "--max-examples=15",
        f"--checks={','.join(CHECKS)}",
        # Streams never end, and polls wait.
        "--exclude-path-regex=stream|changes|poll",
        "--phases=coverage,fuzzing",
        "--no-color",
    ]
    done = subprocess.run(command, env=team.alice.env, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    assert "crashed" not in team.relay.log.read_text()
