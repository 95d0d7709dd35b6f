"""Claude Code as a monitor. The model is a script that takes the steps in the skill."""

import json
import re

from tests.support.model import Use, brigade_tool, news, text_of

SKILL = "/brigade:bridge-monitor"
AGENT = "brigade:completion"


def is_agent(request):
    return "You stand in for a plain LLM API call" in text_of(request["system"])


def conversation(request):
    """The (role, content) pairs that the agent was given."""
    prompt = text_of(request["messages"][0])
    found = re.findall(r'<(message-\w+) role="(\w+)">\n(.*?)\n</\1>', prompt, re.DOTALL)
    return [(role, content) for _, role, content in found]


class Script:
    """Plays the monitor and its agents. `answer` turns an agent's last message into its reply."""

    def __init__(self, answer, wait_seconds=60):
        self.answer = answer
        self.wait_seconds = wait_seconds
        self.results = []
        self.monitor_saw = []
        self.agents_saw = []

    def __call__(self, request):
        if is_agent(request):
            self.agents_saw.append(request)
            return self.answer(conversation(request)[-1][1])
        if not request.get("tools"):
            return "A title"
        self.monitor_saw.append(request)
        found = re.search(r'\{"status":"(ready|waiting|idle)".*', news(request))
        if found:
            result, _ = json.JSONDecoder().raw_decode(found[0])
            self.results.append(result)
            if result["status"] == "ready":
                return [self.serve(each) for each in result["requests"]]
            if result["status"] == "idle":
                return "Stopped."
        return self.go_on(request)

    def serve(self, request):
        return Use("Agent", request["agent"])

    def go_on(self, request):
        return brigade_tool("BridgeNextRequest", wait_seconds=self.wait_seconds, limit=8)

    @property
    def lines(self):
        return [line for result in self.results for line in result.get("finished", [])]


class ScriptWithoutHooks(Script):
    """Retypes the one request in hand, and the agent's result."""

    in_hand = None

    def serve(self, request):
        self.in_hand = request["id"]
        parts = [
            f'<message-0 role="{each["role"]}">\n{each["content"]}\n</message-0>'
            for each in request["messages"]
        ]
        call = {"subagent_type": AGENT, "description": "bridge", "prompt": "\n".join(parts)}
        return Use("Agent", call | {"run_in_background": False})

    def go_on(self, request):
        name = self.in_hand
        self.in_hand = None
        if name is None:
            return brigade_tool("BridgeNextRequest", wait_seconds=self.wait_seconds)
        last = [message for message in request["messages"] if message["role"] == "user"][-1]
        result = next(block for block in last["content"] if block["type"] == "tool_result")
        return brigade_tool("BridgeRespond", id=name, content=text_of(result))
