"""Every token of one bot leads to the same local sessions."""

import pytest

from brigade_mcp import Unavailable
from brigade_mcp.client.scope import identify
from brigade_mcp.local.credentials import given_credentials
from brigade_mcp.local.files import home
from tests.client.bots import Bot, person
from tests.support.processes import free_port
from tests.support.releases import FIRST_RELEASE, check_out
from tests.support.team import bodies, session_id


async def scope_of(bot):
    credentials = await identify(given_credentials(bot.url, bot.token))
    return credentials.scope


@pytest.mark.anyio
async def test_a_rotated_token_has_its_predecessors_scope_and_another_bots_does_not(shared):
    bot = Bot(shared)
    first = await scope_of(bot)
    old_token = bot.token
    bot.rotate()
    assert await scope_of(bot) == first
    assert await scope_of(Bot(shared)) != first
    stored = "".join(path.name + path.read_text() for path in home().rglob("*.json"))
    assert first in stored
    assert old_token not in stored
    assert bot.token not in stored


@pytest.mark.anyio
async def test_only_a_token_that_was_never_seen_needs_the_relay(shared):
    known = Bot(shared)
    scope = await scope_of(known)
    unknown = Bot(shared)
    known.url = f"http://127.0.0.1:{free_port()}"
    unknown.url = known.url
    assert await scope_of(known) == scope
    with pytest.raises(Unavailable):
        await scope_of(unknown)


@pytest.mark.slow
@pytest.mark.parametrize("first_release", [False, True])
def test_an_mcp_server_keeps_its_session_and_mail_when_its_token_is_rotated(
    shared, tmp_path, first_release
):
    bot = Bot(shared)
    before = shared.stranger(bot.member)
    if first_release:
        before.program = check_out(FIRST_RELEASE, tmp_path / "old")
    server = before.mcp(**bot.variables)
    address = session_id(server)
    server.close()
    person(shared).send(address, "sent between the two")

    bot.rotate()
    server = shared.stranger(bot.member).mcp(**bot.variables)
    assert session_id(server) == address
    assert bodies(server.call("TeamReadInbox")) == ["sent between the two"]
