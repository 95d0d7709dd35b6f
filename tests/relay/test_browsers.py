"""How long links and browsers last, with a clock that the tests move."""

import pytest

from brigade_mcp.relay.services import access, browsers, tokens
from brigade_mcp.wire.errors import Unauthenticated
from brigade_mcp.wire.ids import new_token
from brigade_mcp.wire.limits import DAY
from brigade_mcp.wire.web import LINK_SECONDS


def sign_in(direct, later=0, link_age=0):
    """Sign a browser of bob's in, and return its token."""
    link = direct.write(browsers.new_link, direct.bob, later=later)
    arrival = browsers.Arrival(secret=link.secret, token=new_token(), name="A browser")
    direct.write(
        lambda tx: browsers.sign_in(tx, arrival, None, switch=False), later=later + link_age
    )
    return arrival.token


def use(direct, token, later):
    caller = direct.write(access.authenticate, token, direct.limits, later=later)
    direct.write(access.record_use, caller, None, later=later)


def test_a_link_lasts_five_minutes(direct):
    sign_in(direct, link_age=LINK_SECONDS - 100)
    with pytest.raises(Unauthenticated, match="expired"):
        sign_in(direct, link_age=LINK_SECONDS)


def test_a_browser_stays_signed_in_for_as_long_as_it_is_used(direct):
    token = sign_in(direct)
    use(direct, token, later=29 * DAY)
    use(direct, token, later=58 * DAY)
    with pytest.raises(Unauthenticated, match="expired"):
        use(direct, token, later=89 * DAY)
    assert "not been used" in direct.write(browsers.why_signed_out, token, later=89 * DAY)


def test_one_browser_too_many_signs_out_the_least_used(direct):
    oldest, second, *_ = [
        sign_in(direct, later=number) for number in range(browsers.BROWSERS_PER_MEMBER)
    ]
    use(direct, oldest, later=1000)
    sign_in(direct, later=2000)
    kinds = [token.kind for token in direct.write(tokens.of_member, direct.bob.member_id)]
    assert kinds.count("browser") == browsers.BROWSERS_PER_MEMBER
    use(direct, oldest, later=3000)
    with pytest.raises(Unauthenticated, match="revoked"):
        use(direct, second, later=3000)
