"""The checker, on records that are written by hand."""

import pytest

from tests.faults.checker import violations
from tests.faults.record import Copy, Handover, Message, Receipt, Record

BOB = Copy("bob", frozenset({"bobs"}))
EITHER_OF_ANNS = Copy("ann", frozenset({"anns", "anns other"}))
SKIPPED = Receipt("expired", "newer posts took its place")
UPGRADE = Receipt("accepted", "they must upgrade Brigade")


def sent(number, *copies, **more):
    fields = {"sender": "alices", "checksum": 7, "id": f"msg_{number}", "ended": number + 0.5}
    return Message(number=number, copies=list(copies or [BOB]), **fields | more)


def given(number, reader="bobs", **more):
    return Handover(number=number, reader=reader, **{"checksum": 7} | more)


def broken(messages, handovers, **facts):
    record = Record(messages={message.number: message for message in messages}, **facts)
    for handover in handovers:
        record.hand_over(handover)
    return [(violation.kind, violation.number) for violation in violations(record)]


@pytest.mark.parametrize(
    ("handovers", "expected"),
    [
        ([given(1), given(2)], []),
        ([given(1, recorded=False), given(1), given(2)], []),
        ([given(1)], [("lost", 2)]),
        ([given(1), given(2), given(2)], [("duplicate", 2)]),
        ([given(2), given(1)], [("out of order", 1)]),
        ([given(1), given(2, "anns")], [("lost", 2), ("wrong session", 2)]),
        ([given(1), given(2, checksum=8)], [("damaged", 2)]),
        ([given(1), given(2), given(3)], [("never sent", 3)]),
    ],
)
def test_mail_must_come_whole_once_in_order_and_to_its_session(handovers, expected):
    assert broken([sent(1), sent(2)], handovers) == expected


def test_a_send_that_got_no_answer_may_come_once_or_not_at_all():
    assert broken([sent(1, id=None)], []) == []
    assert broken([sent(1, id=None)], [given(1), given(1)]) == [("duplicate", 1)]


def test_each_member_of_a_group_must_get_it_in_exactly_one_session():
    group = [sent(1, BOB, EITHER_OF_ANNS)]
    assert broken(group, [given(1), given(1, "anns other")]) == []
    assert broken(group, [given(1)]) == [("lost", 1)]
    assert broken(group, [given(1), given(1, "anns"), given(1, "anns other")]) == [("duplicate", 1)]


def test_a_post_may_be_skipped_only_for_five_newer_ones_and_with_a_receipt_that_says_so():
    posts = [sent(number, channel="#builds") for number in range(1, 7)]
    later = [given(number) for number in range(2, 7)]
    receipts = {(1, "bob"): SKIPPED}
    assert broken(posts, later, receipts=receipts) == []
    assert broken(posts, later) == [("lost", 1)]
    assert broken(posts[:5], later[:4], receipts=receipts) == [("lost", 1)]


def test_a_file_must_be_named_and_must_arrive_with_its_hash():
    message = [sent(1, file_hash="abc")]
    named = [given(1, file_id="file_1")]
    assert broken(message, named, downloads={("bobs", "file_1"): "abc"}) == []
    assert broken(message, named, downloads={("bobs", "file_1"): "abd"}) == [("wrong file", 1)]
    assert broken(message, named) == [("file missing", 1)]
    assert broken(message, [given(1)]) == [("file missing", 1)]
    assert broken([sent(1)], named) == [("wrong file", 1)]


def test_only_a_file_or_a_post_may_wait_for_an_upgrade_and_only_for_an_old_client():
    receipts = {(1, "bob"): UPGRADE}
    file = [sent(1, file_hash="abc")]
    assert broken(file, [], receipts=receipts, old_readers={"bobs"}) == []
    assert broken(file, [], receipts=receipts) == [("lost", 1)]
    assert broken([sent(1)], [], receipts=receipts, old_readers={"bobs"}) == [("lost", 1)]


def test_mail_in_a_cancelled_result_must_come_again_unless_its_server_died_first():
    messages = [sent(1), sent(2)]
    cancelled = {(1, "bobs"): 5}
    lost = [("lost after a cancellation", 1)]
    assert broken(messages, [given(2, server=6)], cancelled=cancelled, killed={5}) == []
    assert broken(messages, [given(2, server=5)], cancelled=cancelled, killed={5}) == lost
    assert broken(messages, [given(2, server=6)], cancelled=cancelled) == lost


def test_a_revoked_token_neither_sends_nor_reads():
    messages = [sent(1, server=5), sent(3, server=5)]
    handovers = [given(1, server=6), given(3, server=6)]
    assert broken(messages, handovers, revoked={5: 2}) == [("sent after a revocation", 3)]
    assert broken(messages, handovers, revoked={6: 2}) == [("read after a revocation", 3)]


def test_a_removed_members_unread_mail_must_show_as_refused():
    refused = {(1, "bob"): Receipt("refused", "they have left the team")}
    delivered = {(1, "bob"): Receipt("delivered")}
    assert broken([sent(1)], [], receipts=refused, removed={"bobs"}) == []
    assert broken([sent(1)], [], receipts=delivered, removed={"bobs"}) == [("lost", 1)]
    assert broken([sent(1)], [], receipts=refused) == [("lost", 1)]
