"""A scripted model for any host. A subclass speaks one provider's API, and a script speaks none."""

import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from tests.support.model import Refusal


class Said(NamedTuple):
    """One part of a request. The model's own role is `assistant`, and a result's is `tool`."""

    role: str
    text: str


class Request(NamedTuple):
    """One request in a conversation. `raw` is as the host sent it."""

    parts: list[Said]
    raw: dict

    def seen(self):
        """All the text that the model did not write itself."""
        return "\n".join(part.text for part in self.parts if part.role != "assistant")

    def news(self):
        """What has come in since the model last spoke."""
        roles = [part.role for part in self.parts]
        last = max((index for index, role in enumerate(roles) if role == "assistant"), default=-1)
        return "\n".join(part.text for part in self.parts[last + 1 :])

    def roles_of(self, text):
        """The roles in which this text reached the model."""
        return {part.role for part in self.parts if text in part.text} - {"assistant"}


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def do_POST(self):
        model = self.server
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        if not self.path.partition("?")[0].endswith(model.route):
            self.send_error(404)
            return
        raw = json.loads(body)
        reply = "a title" if model.is_side_request(raw) else model.answer(raw)
        if isinstance(reply, Refusal):
            self.send_response(reply.status)
            self.end_headers()
            self.wfile.write(json.dumps({"error": {"message": reply.message}}).encode())
            return
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        self.wfile.write(model.encode(reply, raw).encode())


class ScriptedModel(ThreadingHTTPServer):
    """Records each request, and answers with `script(request)`: text, a `Use` or a `Refusal`."""

    route: str
    """How the path of a request ends."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script = lambda request: "ok"
        self.requests = []
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def parts(self, raw):
        """The request as a list of `Said`. A tool call is a part in the role `assistant`."""
        raise NotImplementedError

    def encode(self, reply, raw):
        """The reply as the body of a stream of server-sent events."""
        raise NotImplementedError

    def is_side_request(self, raw):
        """Whether the host asks for its own sake, as it does for a conversation's title."""
        return not raw.get("tools")

    def answer(self, raw):
        request = Request(self.parts(raw), raw)
        self.requests.append(request)
        return self.script(request)

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):  # An interrupted turn hangs up.
            super().handle_error(request, client_address)

    def close(self):
        self.shutdown()
        self.server_close()


def as_events(payloads):
    return "".join(f"data: {json.dumps(payload)}\n\n" for payload in payloads)
