"""What the fuzzers have found, and their own seeds, so that they keep up with the code."""

import importlib

import pytest

from brigade_mcp.client import transport
from brigade_mcp.wire.address import RelayAddress
from brigade_mcp.wire.errors import InvalidInput
from tests.fuzz import NAMES, recipients


@pytest.mark.parametrize("name", NAMES)
def test_each_fuzzers_properties_hold_for_its_seeds(name):
    fuzzer = importlib.import_module(f"tests.fuzz.{name}")
    assert fuzzer.SEEDS
    for seed in fuzzer.SEEDS:
        fuzzer.check(seed)


@pytest.mark.parametrize("host", ["127.0.0.300", "[v1.a]", "\u3002", "xn--", "xn--9", "l[::1]"])
def test_a_relays_address_with_an_impossible_host_is_refused_in_plain_words(host):
    with pytest.raises(InvalidInput, match=r"no valid host name|looks like https"):
        transport.open_http(RelayAddress.parse(f"https://{host}"), allow_http=False)


def test_a_port_with_no_colon_after_an_ipv6_address_is_refused():
    assert RelayAddress.parse("http://[::1]:8787").is_local
    with pytest.raises(InvalidInput, match="looks like https"):
        RelayAddress.parse("http://[::1]8787")


def test_a_tab_before_a_repositorys_name_is_passed_over_as_a_space_is():
    recipients.check(b"repo:\tweb")
    team = recipients.team()
    (recipient,) = team.send(team.alice, "repo:\tweb").recipients
    assert recipient.session_id == recipients.CAROLS
