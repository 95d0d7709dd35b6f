"""The forms of the line for Windows, which is plain Python. tests/windows runs it under Wine."""

import shlex

import pytest

from brigade_mcp.install.windows_line import windows_line
from brigade_mcp.wire.address import RelayAddress
from tests.install.machines import PYTHON, home_of, newcomer, run, succeed


def with_this_python(line):
    _, *arguments = shlex.split(line)
    return [PYTHON, *arguments]


@pytest.mark.slow
def test_the_line_joins_a_relay_on_loopback_and_is_in_the_message(team):
    invited = team.alice.json("invite", "bob")
    assert invited["windows_command"] in invited["message"].splitlines()
    bob = newcomer(team, "bob")
    told = succeed(bob.env, *with_this_python(invited["windows_command"])).stdout
    assert "as bob (member)" in told


def test_with_no_fingerprint_the_certificate_needs_an_authority(acme, name):
    bob = newcomer(acme, name)
    finished = run(bob.env, *with_this_python(windows_line(RelayAddress(acme.relay.url))))
    assert "CERTIFICATE_VERIFY_FAILED" in finished.stderr
    assert list(home_of(bob).iterdir()) == []


def test_an_error_page_is_not_run(team, env):
    line = windows_line(RelayAddress(f"{team.relay.url}/no/such/prefix"))
    finished = run(env, *with_this_python(line))
    assert (finished.returncode, finished.stderr) == (1, "HTTP 404\n")


def test_nothing_in_an_address_can_end_the_quotes_or_be_expanded():
    line = windows_line(RelayAddress("https://[::1]:8787/a'b\"c$d`e\\f\u201d"))
    assert "('::1',8787)" in line
    assert "'/a%27b%22c%24d%60e%5Cf%E2%80%9D/install.py'" in line
