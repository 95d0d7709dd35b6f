"""Showing how far a file's transfer has come."""

import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

import click
from rich.cells import set_cell_size

from brigade_mcp.client.files import Progress

_REDRAW_SECONDS = 0.1
_CLEAR_LINE = "\r\x1b[K"


def size_text(size: int) -> str:
    if size < 1024:
        return "1 byte" if size == 1 else f"{size} bytes"
    if size < 1024**2:
        return f"{size / 1024:.1f} KiB"
    return f"{size / 1024**2:.1f} MiB"


class _Line:
    """One line of the terminal, redrawn in place."""

    def __init__(self) -> None:
        self._drawn_at: float | None = None

    def draw(self, name: str, done: int, total: int) -> None:
        now = time.monotonic()
        is_fresh = self._drawn_at is not None and now - self._drawn_at < _REDRAW_SECONDS
        if is_fresh and done < total:
            return
        self._drawn_at = now
        percent = 100 * done // total if total else 100
        text = f"{percent:3}%  {size_text(done)} of {size_text(total)}  {name}"
        # A line that wrapped could not be drawn over.
        width = shutil.get_terminal_size().columns - 1
        click.echo(_CLEAR_LINE + set_cell_size(text, width).rstrip(), nl=False, err=True)

    def clear(self) -> None:
        if self._drawn_at is not None:
            click.echo(_CLEAR_LINE, nl=False, err=True)


@contextmanager
def progress_line() -> Iterator[Progress | None]:
    """A callback that draws on standard error, or None if that is not a terminal."""
    if not sys.stderr.isatty():
        yield None
        return
    line = _Line()
    try:
        yield line.draw
    finally:
        line.clear()
