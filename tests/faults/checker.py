"""Reads what happened in a run, and says which promises were broken."""

from collections import Counter, defaultdict
from typing import NamedTuple


class Message(NamedTuple):
    sender: int
    recipient: int
    number: int  # rises with each of a sender's messages


class Handover(NamedTuple):
    message: Message
    session: int
    # False in the documented window: the host went on with the mail, and the server died before recording that.
    recorded: bool


def violations(accepted, handovers):
    """`accepted` is what senders were told was accepted. `handovers` are in the order that each model saw them."""
    found = [("lost", message) for message in set(accepted) - {each.message for each in handovers}]
    found += [
        ("wrong session", each.message)
        for each in handovers
        if each.session != each.message.recipient
    ]
    recorded = [each.message for each in handovers if each.recorded]
    found += [("duplicate", message) for message, count in Counter(recorded).items() if count > 1]
    # A send whose server died in mid-call was never accepted, and has no place in the order.
    accepted, latest = set(accepted), defaultdict(int)
    for message in filter(accepted.__contains__, recorded):
        if message.number < latest[message[:2]]:
            found.append(("out of order", message))
        latest[message[:2]] = max(latest[message[:2]], message.number)
    return found


def duplicates_in_window(handovers):
    return len(handovers) - len({each.message for each in handovers})
