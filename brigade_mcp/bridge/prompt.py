"""A request as the one prompt that an agent takes. agents/completion.md says how to read it."""

import secrets

from brigade_mcp.bridge.request import Request


def render(request: Request) -> str:
    # With a random tag no message needs escaping, and none can end itself or pose as another role.
    tag = f"message-{secrets.token_hex(4)}"
    parts = [("system", request.system)] if request.system else []
    parts += [(message.role, message.content) for message in request.messages]
    return "\n".join(f'<{tag} role="{role}">\n{content}\n</{tag}>' for role, content in parts)
