"""Mail that the host has taken, and may not yet have written to its record of the conversation.

A host that is told to exit can stop writing a moment before it stops taking mail. The conversation
would then be resumed without that mail.
"""

import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

# A host that is still running after this long has the mail, whatever its record shows.
_PATIENCE_SECONDS = 10.0


class _Parcel(NamedTuple):
    ids: Sequence[str]
    trace: str
    taken_at: float


class Unsaved:
    """Follows each delivery until `has_saved` finds it in the host's record."""

    def __init__(self, has_saved: Callable[[str], bool]) -> None:
        self._has_saved = has_saved
        self._parcels: list[_Parcel] = []

    def add(self, ids: Sequence[str], trace: str) -> None:
        """`trace` is a word that went in with this mail."""
        self._parcels.append(_Parcel(ids, trace, time.monotonic()))

    def look(self) -> set[str]:
        """The ids of the mail that is still unsaved. This may read a file."""
        oldest = time.monotonic() - _PATIENCE_SECONDS
        self._parcels = [
            parcel
            for parcel in self._parcels
            if parcel.taken_at > oldest and not self._has_saved(parcel.trace)
        ]
        return {message_id for parcel in self._parcels for message_id in parcel.ids}
