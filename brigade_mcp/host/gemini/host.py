"""Gemini CLI as a `Host`."""

from brigade_mcp.host.plain import PlainHost


class GeminiHost(PlainHost):
    name = "gemini"
