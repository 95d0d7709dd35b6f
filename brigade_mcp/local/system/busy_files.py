"""Replacing a file that another process has open, and reading one that is being replaced.

Windows refuses both for as long as the other is at it. A reader of Brigade's, or a virus scanner,
soon lets go, so the refusal is waited out. Other systems never refuse.
"""

import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO, TypeVar

T = TypeVar("T")

_PATIENCE_SECONDS = 2 if sys.platform == "win32" else 0
_RETRY_SECONDS = 0.005


def _patiently(action: Callable[[], T]) -> T:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while True:
        try:
            return action()
        except PermissionError:
            if time.monotonic() >= deadline:
                raise
        time.sleep(_RETRY_SECONDS)


def replace(draft: str | Path, target: Path) -> None:
    """Like `os.replace`."""
    _patiently(lambda: os.replace(draft, target))


def open_for_reading(path: Path) -> BinaryIO:
    return _patiently(lambda: path.open("rb"))
