"""The scripted model for agents that speak OpenAI's chat-completions API."""

import json
import uuid

from tests.hosts.models import Said, ScriptedModel, as_events
from tests.support.model import Use, text_of


class ChatCompletionsModel(ScriptedModel):
    """A reply is text, a `Use`, or a list of several `Use`s that are made side by side."""

    route = "/chat/completions"

    def parts(self, raw):
        return [Said(message["role"], text_of(message)) for message in raw["messages"]]

    def encode(self, reply, raw):
        if isinstance(reply, str):
            delta = {"content": reply}
            reason = "stop"
        else:
            uses = [reply] if isinstance(reply, Use) else reply
            delta = {"tool_calls": [_tool_call(index, use) for index, use in enumerate(uses)]}
            reason = "tool_calls"
        common = {
            "id": uuid.uuid4().hex,
            "object": "chat.completion.chunk",
            "created": 1,
            "model": raw["model"],
        }
        content = {"choices": [{"index": 0, "delta": {"role": "assistant", **delta}}]}
        ending = {
            "choices": [{"index": 0, "delta": {}, "finish_reason": reason}],
            "usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2},
        }
        return as_events([common | content, common | ending]) + "data: [DONE]\n\n"


def _tool_call(index, use):
    return {
        "index": index,
        "id": f"call_{uuid.uuid4().hex}",
        "type": "function",
        "function": {"name": use.name, "arguments": json.dumps(use.input)},
    }
