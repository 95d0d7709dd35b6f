"""No reply grows with an inbox."""

import pytest

from brigade_mcp.relay.services import inbox
from brigade_mcp.wire import api
from tests.support.checks import refused
from tests.support.rules import DirectTeam

PAGE_BYTES = 20_000
FILLERS = ["x", "x" * 7000, "é" * 3000, "\x01" * 2000, "\x01" * 5000]


@pytest.fixture
def full(store):
    """bob has mail of many sizes. The escapes of some make them larger than a page."""
    team = DirectTeam(store, page_bytes=PAGE_BYTES)
    team.bob = team.add("bob")
    team.bobs = team.session(team.bob)
    team.sent = [f"{number} {filler}" for number in range(5) for filler in FILLERS]
    for body in team.sent:
        team.send(team.alice, team.bobs, body=body)
    return team


def check_size(page):
    assert len(page.messages) == 1 or len(page.model_dump_json().encode()) <= PAGE_BYTES + 100


@pytest.mark.parametrize("endpoint", [api.INBOX, api.HELD], ids=["inbox", "held"])
def test_a_full_inbox_is_read_whole_and_in_order_a_bounded_page_at_a_time(full, endpoint):
    if endpoint is api.HELD:
        full.call(api.INBOUND, full.bob, policy="hold")
    bodies = []
    after = None
    while len(bodies) < len(full.sent):
        page = full.call(endpoint, full.bob, session_id=full.bobs, epoch=1, after=after)
        check_size(page)
        bodies += [mail.body for mail in page.messages]
        assert page.left == len(full.sent) - len(bodies)
        after = page.next
    assert (bodies, after) == (full.sent, None)
    with refused("invalid_input", "after"):
        full.call(endpoint, full.bob, session_id=full.bobs, epoch=1, after="9" * 30)


def test_history_is_read_backwards_a_bounded_page_at_a_time(full):
    records = []
    more = True
    while more:
        before = records[0].message_id if records else None
        page = full.call(api.HISTORY, full.alice, limit=1000, before=before)
        check_size(page)
        records = page.messages + records
        more = page.more
    assert [record.body for record in records] == full.sent


def test_an_event_holds_the_oldest_mail_that_fits_and_always_some(full):
    seqs = list(full.write(inbox.waiting, [full.bobs], 0).values())

    def bodies(max_bytes):
        return [mail.body for mail in full.write(inbox.page, [full.bobs], seqs, max_bytes)]

    assert bodies(1) == full.sent[:1]
    assert bodies(PAGE_BYTES) == full.sent[:3]
