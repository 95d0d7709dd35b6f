"""Event streams: a session's mail as it comes, and the ticks that `brigade watch` follows.

Starlette's StreamingResponse would cost each idle stream a task group and several times the
memory. It also could not stop waiting for a reader who has been removed.
"""

import asyncio
import json
import time

from starlette.types import Send

from brigade_mcp.relay.http import codec
from brigade_mcp.relay.http.feed import Position, Subscription
from brigade_mcp.relay.http.reader import Reader
from brigade_mcp.wire.errors import BrigadeError
from brigade_mcp.wire.model import Model

_HEADERS = [
    (b"content-type", b"text/event-stream"),
    (b"cache-control", b"no-store"),
    (b"x-accel-buffering", b"no"),
]

# A tick makes its reader ask again, so the changes of this long after one are told as one more.
_TICK_PAUSE_SECONDS = 0.05


async def stream_events(subscription: Subscription, reader: Reader, send: Send) -> None:
    """Send the whole response. If the relay ends it, the last event says why."""
    await send({"type": "http.response.start", "status": 200, "headers": _HEADERS})
    last_event = b""
    reader.on_drained = subscription.bell.ring
    try:
        await _send_until_closed(subscription, reader, send)
    except BrigadeError as error:
        last_event = _encode(codec.error_reply(error))
    finally:
        reader.on_drained = None
    if reader.is_congested:
        reader.abort()
    await send({"type": "http.response.body", "body": last_event})


async def _send_until_closed(subscription: Subscription, reader: Reader, send: Send) -> None:
    """Look at every wake-up and at every heartbeat, so that a lost wake-up only delays mail."""
    heartbeat = subscription.node.limits.heartbeat
    position: Position | None = None
    status_read_at = time.monotonic()
    while not subscription.bell.closed:
        if reader.is_congested:
            # Nothing more is built for a reader who is behind, so a stream holds one event at most.
            await subscription.check()
        else:
            # Steady mail leaves no silence for a heartbeat, yet who is online changes unannounced.
            status_is_old = abs(time.monotonic() - status_read_at) >= heartbeat
            if status_is_old:
                status_read_at = time.monotonic()
            has_own_news = subscription.bell.take_own_news() or status_is_old
            event, position, has_more = await subscription.look(position, with_status=status_is_old)
            if subscription.ticket.session_id is None:
                event.only_roster = not has_own_news
            await send({"type": "http.response.body", "body": _encode(event), "more_body": True})
            # An idle stream should not keep its last mail in memory.
            del event
            if has_more:
                continue
            if subscription.ticket.session_id is None:
                await asyncio.sleep(_TICK_PAUSE_SECONDS)
        await subscription.wait(heartbeat)


def _encode(event: Model) -> bytes:
    """One event, in ASCII only, because some clients also end a line at U+2028."""
    text = event.model_dump_json(exclude_defaults=True)
    if not text.isascii():
        text = json.dumps(event.model_dump(exclude_defaults=True), separators=(",", ":"))
    return f"data: {text}\n\n".encode()
