"""A request as the single prompt that an agent takes. agents/completion.md tells the agent how to read it."""

import secrets

from brigade_mcp.bridge.request import Request


def render(request: Request) -> str:
    # A random tag lets every message go in unescaped, yet none can end itself or pose as another role.
    tag = f"message-{secrets.token_hex(4)}"
    parts = [("system", request.system)] if request.system else []
    parts += [(message.role, message.content) for message in request.messages]
    return "\n".join(f'<{tag} role="{role}">\n{content}\n</{tag}>' for role, content in parts)
