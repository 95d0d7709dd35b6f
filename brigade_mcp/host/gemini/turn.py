"""The running turn, and the fate of the mail that was given to it.

Gemini CLI may cut what a hook or a tool gives it. When a request fails, or Esc is pressed during
one, it also takes the whole turn out of the conversation. So mail counts as delivered once the
transcript shows it whole and then the model's reply, and it comes again if the turn is taken back.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from brigade_mcp.host.gemini.transcript import (
    Cancellation,
    Compression,
    Input,
    News,
    Removal,
    Reply,
)

_MOST_MISSES = 2


@dataclass(eq=False, kw_only=True)
class Parcel:
    """The mail in one hook's answer, or in one tool's result."""

    way: str
    """The hook's event, or the tool's name."""

    is_in: Callable[[Input], bool]
    sent: Callable[[], None]
    lost: Callable[[], None]
    message_id: str | None = None
    is_delivered: bool = False


class Turn:
    """Is told the transcript's news, and settles each parcel by it. It does no I/O."""

    def __init__(self) -> None:
        self.is_running = False
        self.was_cut_short = False
        self.was_compressed = False
        self.has_kept_mail = False
        self.has_lost_mail = False
        self._prompt_id: str | None = None
        self._parcels: list[Parcel] = []
        self._misses: Counter[str] = Counter()

    @property
    def has_mail_on_its_way(self) -> bool:
        """Whether some mail has yet to show. Later mail could overtake it."""
        return any(parcel.message_id is None for parcel in self._parcels)

    def confirms(self, way: str) -> bool:
        """False once the mail that went this way has repeatedly failed to show whole."""
        return self._misses[way] < _MOST_MISSES

    def begin(self) -> None:
        self.settle()
        self.is_running = True
        self.was_cut_short = False
        self.has_kept_mail = False
        self.has_lost_mail = False
        self._prompt_id = None

    def add(self, parcel: Parcel) -> None:
        self._parcels.append(parcel)

    def give_back(self, parcel: Parcel) -> None:
        if parcel in self._parcels:
            self._parcels.remove(parcel)
            parcel.lost()

    def note_reply(self) -> None:
        """The model has answered a request, so mail that has not shown by now never will."""
        for parcel in list(self._parcels):
            if parcel.message_id is None:
                self._misses[parcel.way] += 1
                self.give_back(parcel)

    def settle(self) -> None:
        """End the turn. What is in the conversation now stays there, and the rest comes again."""
        self.is_running = False
        for parcel in list(self._parcels):
            if parcel.message_id is None:
                self.has_lost_mail = True
                self.give_back(parcel)
            else:
                self._deliver(parcel)
                self.has_kept_mail = True
        self._parcels.clear()

    def apply(self, news: News) -> None:
        match news:
            case Input():
                self._prompt_id = self._prompt_id or news.message_id
                for parcel in self._parcels:
                    if parcel.message_id is None and parcel.is_in(news):
                        parcel.message_id = news.message_id
            case Reply():
                self.note_reply()
                for parcel in self._parcels:
                    self._deliver(parcel)
            case Removal():
                self._take_back(news.message_ids)
            case Cancellation():
                self._cut_short()
            case Compression():
                # The messages that are removed next live on in the summary.
                self.was_compressed = True
                self.has_kept_mail |= any(each.is_delivered for each in self._parcels)
                self._parcels = [each for each in self._parcels if not each.is_delivered]
                self._prompt_id = None

    def _deliver(self, parcel: Parcel) -> None:
        if not parcel.is_delivered:
            parcel.is_delivered = True
            self._misses[parcel.way] = 0
            parcel.sent()

    def _take_back(self, message_ids: frozenset[str]) -> None:
        if self._prompt_id in message_ids:
            self._cut_short()
        for parcel in list(self._parcels):
            if parcel.message_id in message_ids:
                self.has_lost_mail = True
                self.give_back(parcel)

    def _cut_short(self) -> None:
        self.is_running = False
        self.was_cut_short = True
