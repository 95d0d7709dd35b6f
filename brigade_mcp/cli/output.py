"""Printing. Other people's text is made harmless here, on its way to the terminal."""

import sys
from collections.abc import Iterable, Sequence
from datetime import datetime

import click
from pydantic import BaseModel
from rich.cells import cell_len

from brigade_mcp.wire.text import inert, one_line, safe_json


def say(text: str = "", *, err: bool = False) -> None:
    click.echo(inert(text), err=err)


def emit(value: BaseModel | dict[str, object]) -> None:
    """Print one line of JSON."""
    if isinstance(value, BaseModel):
        value = value.model_dump()
    click.echo(safe_json(value))


def when(moment: float | None, otherwise: str = "never") -> str:
    if not moment:
        return otherwise
    return datetime.fromtimestamp(moment).strftime("%Y-%m-%d %H:%M")


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def table(heads: Sequence[str], rows: Iterable[Sequence[object]], *, empty: str) -> str:
    """Aligned columns. They are never wrapped or cut, so that an id can always be copied whole."""
    cells = [[one_line("-" if cell is None else str(cell)) for cell in row] for row in rows]
    if not cells:
        return empty
    cells.insert(0, [head.upper() for head in heads])
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    lines = []
    for row in cells:
        padded = [_pad(cell, width) for cell, width in zip(row, widths, strict=True)]
        lines.append("  ".join(padded).rstrip())
    return "\n".join(lines)


def _pad(cell: str, width: int) -> str:
    """Pad by the columns that a terminal uses, of which an ideograph or an emoji takes two."""
    return cell + " " * (width - cell_len(cell))


def interactive() -> bool:
    return sys.stdin is not None and sys.stdin.isatty()
