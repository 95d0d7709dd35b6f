"""OpenCode as a `Host`."""

from brigade_mcp.host.plain import PlainHost


class OpenCodeHost(PlainHost):
    name = "opencode"
