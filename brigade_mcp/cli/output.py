"""Printing. Other people's text is made harmless here, on its way to the terminal."""

import sys
from collections.abc import Iterable, Sequence
from datetime import datetime

import click
from pydantic import BaseModel
from rich.cells import cell_len

from brigade_mcp.wire.messages import Mail, Recipient, Record
from brigade_mcp.wire.sessions import Session
from brigade_mcp.wire.text import inert, one_line, safe_json


def say(text: str = "", *, err: bool = False) -> None:
    click.echo(inert(text), err=err)


def emit(value: BaseModel | dict[str, object]) -> None:
    click.echo(safe_json(value.model_dump() if isinstance(value, BaseModel) else value))


def when(moment: float | None, otherwise: str = "never") -> str:
    return datetime.fromtimestamp(moment).strftime("%Y-%m-%d %H:%M") if moment else otherwise


def table(heads: Sequence[str], rows: Iterable[Sequence[object]], *, empty: str) -> str:
    """Never wrapped or cut, so that an id can always be copied whole."""
    cells = [[one_line("-" if cell is None else str(cell)) for cell in row] for row in rows]
    if not cells:
        return empty
    cells.insert(0, [head.upper() for head in heads])
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    padded = (
        [cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)]
        for row in cells
    )
    return "\n".join("  ".join(row).rstrip() for row in padded)


def roster_table(sessions: Iterable[Session]) -> str:
    return table(
        ["session", "member", "name", "repo", "branch", "state", "status"],
        ((s.session_id, s.member, s.name, s.repo, s.branch, s.state, s.status) for s in sessions),
        empty="No session is online.",
    )


def _quoted(summary: str | None, body: str) -> str:
    """Every line is marked, so that no text can pass for another message's heading."""
    lines = ([f"({one_line(summary)})"] if summary else []) + inert(body).splitlines()
    return "".join(f"\n  | {line}" for line in lines)


def mail_text(mail: Mail) -> str:
    sender = (
        "the relay" if mail.kind == "notice" else f"{mail.from_member} ({mail.from_session_id})"
    )
    reply = f", replying to {mail.reply_to}" if mail.reply_to and mail.kind != "notice" else ""
    return f"{mail.message_id}  {when(mail.sent_at)}  {mail.kind} from {sender}{reply}{_quoted(mail.summary, mail.body)}"


def fate(recipient: Recipient) -> str:
    return f"{recipient.status} ({recipient.reason})" if recipient.reason else recipient.status


def record_text(record: Record) -> str:
    fates = ", ".join(f"{to.member}: {fate(to)}" for to in record.recipients)
    body = (
        "\n  (not handed over yet)" if record.body is None else _quoted(record.summary, record.body)
    )
    return f"{record.message_id}  {when(record.sent_at)}  {record.from_member} -> {fates}{body}"


def interactive() -> bool:
    return sys.stdin is not None and sys.stdin.isatty()
