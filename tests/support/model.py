"""A scripted stand-in for the model. What it is sent is exactly what a real model would see."""

import json
import sys
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Use(NamedTuple):
    """A scripted tool call."""

    name: str
    input: dict


class Refusal(NamedTuple):
    """A scripted HTTP error from the model's endpoint."""

    status: int
    message: str


class WithUsage(NamedTuple):
    """A scripted reply that says how full the context window is."""

    reply: object
    input_tokens: int


def brigade_tool(name, /, **arguments):
    return Use(f"mcp__plugin_brigade_team__{name}", arguments)


def text_of(content):
    """All the text in messages, blocks or tool results, less the model's own tool calls."""
    if isinstance(content, list):
        return "\n".join(map(text_of, content))
    if isinstance(content, dict):
        return text_of(content.get("text") or content.get("content") or "")
    return content


def news(request):
    """What has come in since the model last spoke."""
    messages = request["messages"]
    last = max(
        (index for index, message in enumerate(messages) if message["role"] == "assistant"),
        default=-1,
    )
    return text_of(messages[last + 1 :])


def tool_results(request):
    """The text of each tool's result in the conversation, oldest first."""
    results = []
    for message in request["messages"]:
        for block in message["content"]:
            if isinstance(block, dict) and block["type"] == "tool_result":
                content = block["content"]
                results.append(content if isinstance(content, str) else content[0]["text"])
    return results


def reply_events(reply, model):
    usage = {"input_tokens": 1, "output_tokens": 1}
    if isinstance(reply, WithUsage):
        usage["input_tokens"] = reply.input_tokens
        reply = reply.reply
    parts = reply if isinstance(reply, list) else [reply]
    opening = {
        "id": f"msg_{uuid.uuid4().hex}",
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": [],
    }
    yield "message_start", {"message": opening | {"usage": usage}}
    for index, part in enumerate(parts):
        if isinstance(part, Use):
            block = {
                "type": "tool_use",
                "id": f"toolu_{uuid.uuid4().hex}",
                "name": part.name,
                "input": {},
            }
            delta = {"type": "input_json_delta", "partial_json": json.dumps(part.input)}
        else:
            block = {"type": "text", "text": ""}
            delta = {"type": "text_delta", "text": part}
        yield "content_block_start", {"index": index, "content_block": block}
        yield "content_block_delta", {"index": index, "delta": delta}
        yield "content_block_stop", {"index": index}
    reason = "tool_use" if any(isinstance(part, Use) for part in parts) else "end_turn"
    yield "message_delta", {"delta": {"stop_reason": reason}, "usage": usage}
    yield "message_stop", {}


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if self.path.partition("?")[0] != "/v1/messages":
            return self.send_error(404)
        self.server.requests.append(request)
        reply = self.server.script(request)
        if isinstance(reply, Refusal):
            status = reply.status
            kind = "application/json"
            body = json.dumps(
                {
                    "type": "error",
                    "error": {"type": "invalid_request_error", "message": reply.message},
                }
            )
        else:
            status = 200
            kind = "text/event-stream"
            events = reply_events(reply, request["model"])
            body = "".join(
                f"event: {name}\ndata: {json.dumps({'type': name, **data})}\n\n"
                for name, data in events
            )
        self.send_response(status)
        self.send_header("content-type", kind)
        self.end_headers()
        return self.wfile.write(body.encode())


class Model(ThreadingHTTPServer):
    """Answers each request with `script(request)`: text, a `Use`, a list of both or a `Refusal`."""

    def __init__(self, script):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script = script
        self.requests = []
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):  # An interrupted turn hangs up.
            super().handle_error(request, client_address)

    def seen(self):
        """The text of the latest request's conversation, less what the model said itself."""
        messages = self.requests[-1]["messages"] if self.requests else []
        return text_of([message for message in messages if message["role"] != "assistant"])

    def close(self):
        self.shutdown()
        self.server_close()
