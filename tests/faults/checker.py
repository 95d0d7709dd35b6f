"""Reads what happened in a run, and says which promises were broken."""

from collections import Counter, defaultdict
from typing import NamedTuple


class Message(NamedTuple):
    """One message of a run. `number` rises with each of a sender's messages."""

    sender: int
    recipient: int
    number: int


class Handover(NamedTuple):
    """A message that a session's model was given.

    `recorded` is false in the documented window: the host went on with the mail, and the server
    died before it could record that.
    """

    message: Message
    session: int
    recorded: bool


def _out_of_order(messages):
    latest = defaultdict(int)
    for message in messages:
        pair = (message.sender, message.recipient)
        if message.number < latest[pair]:
            yield message
        latest[pair] = max(latest[pair], message.number)


def violations(accepted, handovers):
    """Compare what senders were told was accepted with what models saw, in their order."""
    accepted = set(accepted)
    lost = accepted - {each.message for each in handovers}
    misdirected = [each.message for each in handovers if each.session != each.message.recipient]
    recorded = [each.message for each in handovers if each.recorded]
    repeated = [message for message, count in Counter(recorded).items() if count > 1]
    # A send whose server died in mid-call was never accepted, and has no place in the order.
    disordered = _out_of_order(message for message in recorded if message in accepted)
    return [
        *(("lost", message) for message in lost),
        *(("wrong session", message) for message in misdirected),
        *(("duplicate", message) for message in repeated),
        *(("out of order", message) for message in disordered),
    ]


def duplicates_in_window(handovers):
    return len(handovers) - len({each.message for each in handovers})
