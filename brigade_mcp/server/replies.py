"""Tracks whether the client got each call's result, since mail in one is delivered only then.

A cancellation that comes before the result is written means that the result is lost. One that
comes after it can mean two things. Usually it crossed the result in the pipe, and the client drops
the result. But some clients cancel every call once they have used its result. A client counts as
one of those if it is known by name, or if it did the same with the call before.
"""

from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass, field

_REMEMBERED_REPLIES = 64
_CLIENTS_THAT_ALWAYS_CANCEL = {"opencode"}

Callback = Callable[[], None]


@dataclass
class Reply:
    """The fate of one call's result, and who wants to learn it."""

    follows_late_cancellation: bool = False
    client_name: str = ""
    is_lost: bool = False
    _on_sent: list[Callback] = field(default_factory=list)
    _on_lost: list[Callback] = field(default_factory=list)

    @property
    def is_watched(self) -> bool:
        return bool(self._on_lost)

    def watch(self, *, sent: Callback, lost: Callback) -> None:
        if self.is_lost:
            lost()
            return
        self._on_sent.append(sent)
        self._on_lost.append(lost)

    def mark_sent(self) -> None:
        while self._on_sent:
            self._on_sent.pop(0)()

    def mark_lost(self) -> None:
        self.is_lost = True
        self.give_back()

    def give_back(self) -> None:
        """Say that what the result was to carry is lost, although an error may still be sent."""
        self._on_sent.clear()
        while self._on_lost:
            self._on_lost.pop(0)()


class Replies:
    """The calls in progress and the latest that were answered, by request id.

    `cancels_only_unused` says whether the client is known never to cancel a result that it used.
    """

    def __init__(self, cancels_only_unused: Callable[[], bool]) -> None:
        self._cancels_only_unused = cancels_only_unused
        self._open: dict[str, Reply] = {}
        self._answered: OrderedDict[str, Reply] = OrderedDict()
        self._last_was_cancelled_late = False

    def begin(self, request_id: object) -> None:
        """Note a call as soon as it is read, because its cancellation may be the very next line."""
        self._open[_key(request_id)] = Reply(self._last_was_cancelled_late)

    def find(self, request_id: object) -> Reply:
        """The reply to a call in progress. That of a call which was cancelled is already lost."""
        return self._open.get(_key(request_id)) or Reply(is_lost=True)

    def is_watched(self, request_id: object) -> bool:
        """Whether this call's result carries something that must come again if it is lost."""
        reply = self._open.get(_key(request_id))
        return reply is not None and reply.is_watched

    def written(self, request_id: object, *, has_result: bool) -> None:
        key = _key(request_id)
        reply = self._open.pop(key, None)
        if reply is None:
            return
        if has_result:
            reply.mark_sent()
        else:
            reply.mark_lost()
        self._last_was_cancelled_late = False
        self._answered[key] = reply
        if len(self._answered) > _REMEMBERED_REPLIES:
            self._answered.popitem(last=False)

    def cancel(self, request_id: object) -> None:
        key = _key(request_id)
        if key in self._open:
            self._open.pop(key).mark_lost()
        elif key in self._answered:
            reply = self._answered.pop(key)
            self._last_was_cancelled_late = True
            if not self._was_used(reply):
                reply.mark_lost()

    def _was_used(self, reply: Reply) -> bool:
        """Whether the client used this result, although it then cancelled the call."""
        if reply.client_name in _CLIENTS_THAT_ALWAYS_CANCEL:
            return True
        return reply.follows_late_cancellation and not self._cancels_only_unused()


def _key(request_id: object) -> str:
    """Like the SDK, take 7 and "7" for one id."""
    return str(request_id)
