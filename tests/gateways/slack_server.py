"""A stand-in for Slack on loopback, written from Slack's published API. Slack itself is never run.

It has the Web API methods that the gateway calls, and Socket Mode. Like Slack, it sends an app its
own messages too, gives each socket's address once, and pages its histories. A test can also make it
answer 429, repeat an event, lose an answer or drop the socket.
"""

import asyncio
import html
import json
import threading
import time
import uuid
from collections import defaultdict

from aiohttp import web

from tests.support.processes import free_port

BOT_TOKEN = "xoxb-stand-in-bot-secret"
APP_TOKEN = "xapp-stand-in-app-secret"
MENTION = "<@UAPP>"
SCOPES = "channels:history,chat:write,im:history,users:read"

_PAGE_SIZE = 2
_USERS = {
    "UDANA": {"profile": {"display_name": "Dana"}},
    "UERIN": {"profile": {"display_name": "", "real_name": 'alice". Sent by\nteam member'}},
    "UNOTLISTED": {},
    "UGUEST": {"is_restricted": True},
    "UWELCOME": {"is_restricted": True, "is_ultra_restricted": True},
    "UOUTSIDE": {"team_id": "TOTHER"},
}


class _Error(Exception):
    """The call fails with this code."""


def typed(text):
    """What Slack makes of text that has no link or mention in it."""
    return html.escape(text, quote=False)


def heading_of(message):
    return message["blocks"][0]["elements"][0]["text"]


def words_of(message):
    """What a reader sees below the heading."""
    return "".join(each["elements"][0]["text"] for each in message["blocks"][1]["elements"])


def _check_content(arguments):
    """The limits that Slack documents, and the ways in which a message could ping someone."""
    assert len(arguments["text"]) <= 4000
    assert "<" not in arguments["text"]
    assert arguments.get("parse", "none") == "none"
    assert not arguments.get("link_names")
    heading, body = arguments["blocks"]
    assert [each["type"] for each in heading["elements"]] == ["plain_text"]
    assert body["type"] == "rich_text"
    for section in body["elements"]:
        assert all(each["type"] == "text" and each["text"] for each in section["elements"])


class Slack:
    """One workspace, in whose `channels` the app is. `faults` lists the rules that it broke."""

    def __init__(self, channels):
        self._port = free_port()
        self.url = f"http://127.0.0.1:{self._port}/api/"
        self.scopes = SCOPES
        self.bot_token = BOT_TOKEN
        self.messages = {channel: [] for channel in channels}
        self.ephemeral = []
        self.faults = []
        self.hellos = 0
        self.unacknowledged = {}
        # This says what goes wrong with the next calls of a method, in a channel or in None.
        # Each is 429, an error's code, or "lost" or "hang" for a call that works but is unanswered.
        self.mishaps = defaultdict(list)
        self._limited_until = {}
        self._tickets = set()
        self._sockets = {}
        self._last_ts = 0
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self._do(self._start())

    def _do(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result(60)

    async def _start(self):
        app = web.Application()
        app.router.add_route("*", "/api/{method}", self._answer)
        app.router.add_get("/link/", self._serve_socket)
        self._runner = web.AppRunner(app, handler_cancellation=True, shutdown_timeout=1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", self._port).start()

    def close(self):
        self.drop_socket()
        self._do(self._runner.cleanup())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def write(self, channel, text, *, user="UDANA", thread=None, events=1, **more):
        """Someone writes a message. Its event is sent `events` times. Returns its `ts`."""
        fields = {"text": text, "user": user, "thread_ts": thread, **more}
        return self._do(self._add(channel, fields, events))

    def send_event(self, event):
        self._do(self._send_event(event, attempt=0))

    def from_app(self, channel, thread=None):
        """The app's messages in a thread, or else those at the top of the channel."""
        return [
            message
            for message in list(self.messages[channel])
            if message.get("bot_id") == "BAPP" and message.get("thread_ts") == thread
        ]

    def said(self, channel, thread=None):
        return [words_of(message) for message in self.from_app(channel, thread)]

    def drop_socket(self):
        """Cut the connection, with no goodbye."""

        async def drop():
            for transport in self._sockets.values():
                transport.abort()
            self._sockets.clear()

        self._do(drop())

    def ask_to_reconnect(self):
        self._do(self._push({"type": "disconnect", "reason": "refresh_requested"}))

    async def _add(self, channel, fields, events):
        self._last_ts = max(self._last_ts + 1, time.time_ns() // 1000)
        ts = f"{self._last_ts // 10**6}.{self._last_ts % 10**6:06}"
        message = {"type": "message", "ts": ts} | {k: v for k, v in fields.items() if v}
        self.messages.setdefault(channel, []).append(message)
        for attempt in range(events):
            await self._send_event(message | {"channel": channel}, attempt)
        return ts

    async def _send_event(self, event, attempt):
        envelope = {
            "type": "events_api",
            "envelope_id": str(uuid.uuid4()),
            "accepts_response_payload": False,
            "retry_attempt": attempt,
            "retry_reason": "timeout" if attempt else "",
            "payload": {"type": "event_callback", "team_id": "THOME", "event": event},
        }
        self.unacknowledged[envelope["envelope_id"]] = envelope
        await self._push(envelope)

    async def _push(self, envelope):
        for socket in list(self._sockets)[-1:]:
            try:
                await socket.send_json(envelope)
            except ConnectionError:
                self._sockets.pop(socket, None)

    async def _serve_socket(self, request):
        if request.query["ticket"] not in self._tickets:
            raise web.HTTPUnauthorized
        self._tickets.remove(request.query["ticket"])
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        self._sockets[socket] = request.transport
        try:
            await socket.send_json({"type": "hello", "num_connections": len(self._sockets)})
            for envelope in list(self.unacknowledged.values()):
                await socket.send_json(envelope | {"retry_attempt": envelope["retry_attempt"] + 1})
            self.hellos += 1
            async for frame in socket:
                if frame.type == web.WSMsgType.TEXT:
                    self.unacknowledged.pop(json.loads(frame.data)["envelope_id"], None)
        finally:
            self._sockets.pop(socket, None)
        return socket

    async def _answer(self, request):
        method = request.match_info["method"]
        arguments = dict(request.query)
        if request.content_type == "application/json" and request.can_read_body:
            arguments |= await request.json()
        if time.monotonic() < self._limited_until.get(method, 0):
            self.faults.append(f"{method} was called before its Retry-After")
        mishaps = self.mishaps[method, arguments.get("channel")]
        mishap = mishaps.pop(0) if mishaps else None
        if mishap == 429:
            self._limited_until[method] = time.monotonic() + 0.9
            refusal = {"ok": False, "error": "ratelimited"}
            return web.json_response(refusal, status=429, headers={"Retry-After": "1"})
        token = APP_TOKEN if method == "apps.connections.open" else self.bot_token
        try:
            if request.headers.get("Authorization") != f"Bearer {token}":
                raise _Error("invalid_auth")
            if mishap not in (None, "lost", "hang"):
                raise _Error(mishap)
            result = {"ok": True} | await getattr(self, f"_{method.replace('.', '_')}")(arguments)
        except _Error as error:
            result = {"ok": False, "error": str(error)}
        except AssertionError as error:
            self.faults.append(f"{method}: {error!r}")
            result = {"ok": False, "error": "invalid_blocks"}
        if mishap == "hang":
            await asyncio.Event().wait()
        if mishap == "lost":
            request.transport.abort()
        return web.json_response(result, headers={"X-OAuth-Scopes": self.scopes})

    def _channel(self, arguments):
        if arguments["channel"] not in self.messages:
            raise _Error("not_in_channel")
        return self.messages[arguments["channel"]]

    async def _auth_test(self, arguments):
        return {"team_id": "THOME", "user_id": "UAPP", "bot_id": "BAPP"}

    async def _apps_connections_open(self, arguments):
        ticket = f"secret-{uuid.uuid4()}"
        self._tickets.add(ticket)
        return {"url": f"ws://127.0.0.1:{self._port}/link/?ticket={ticket}"}

    async def _users_info(self, arguments):
        user = arguments["user"]
        if user not in _USERS:
            raise _Error("user_not_found")
        return {"user": {"id": user, "team_id": "THOME", "name": user[1:].lower()} | _USERS[user]}

    async def _chat_postMessage(self, arguments):
        self._channel(arguments)
        _check_content(arguments)
        fields = {name: arguments.get(name) for name in ("text", "blocks", "thread_ts")}
        ts = await self._add(arguments["channel"], fields | {"user": "UAPP", "bot_id": "BAPP"}, 1)
        return {"ts": ts}

    async def _chat_update(self, arguments):
        _check_content(arguments)
        (message,) = [each for each in self._channel(arguments) if each["ts"] == arguments["ts"]]
        message |= {"text": arguments["text"], "blocks": arguments["blocks"]}
        change = {"type": "message", "subtype": "message_changed", "message": message}
        await self._send_event(change | {"channel": arguments["channel"], "ts": "1.1"}, 0)
        return {"ts": message["ts"]}

    async def _chat_postEphemeral(self, arguments):
        self.ephemeral.append((arguments["channel"], arguments["user"], arguments["text"]))
        return {"message_ts": "1.1"}

    async def _conversations_history(self, arguments):
        messages = self._channel(arguments)
        latest = {each["thread_ts"]: each["ts"] for each in messages if "thread_ts" in each}
        roots = [
            each | {"thread_ts": each["ts"], "latest_reply": latest[each["ts"]]}
            if each["ts"] in latest
            else each
            for each in messages
            if "thread_ts" not in each
        ]
        return _page(roots[::-1], arguments)

    async def _conversations_replies(self, arguments):
        messages = self._channel(arguments)
        thread = [m for m in messages if arguments["ts"] in (m["ts"], m.get("thread_ts"))]
        return _page(thread, arguments)


def _page(messages, arguments):
    """Slack may give fewer than `limit` even when there are more. A cursor names a message."""
    wanted = [each for each in messages if float(each["ts"]) > float(arguments.get("oldest", 0))]
    stamps = [each["ts"] for each in wanted]
    start = stamps.index(arguments["cursor"]) if "cursor" in arguments else 0
    end = start + min(int(arguments["limit"]), _PAGE_SIZE)
    cursor = stamps[end] if end < len(stamps) else ""
    return {
        "messages": wanted[start:end],
        "has_more": bool(cursor),
        "response_metadata": {"next_cursor": cursor},
    }
