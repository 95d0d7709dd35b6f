"""Copilot CLI as a `Host`."""

from brigade_mcp.host.plain import PlainHost


class CopilotHost(PlainHost):
    name = "copilot"
