"""The programs that run Brigade's MCP server, which are called hosts.

`protocol` says what the pump needs of a host, `registry` picks one, and `commands` serves the
command line. Nothing else in Brigade knows which host it runs under, apart from the bridge.
"""
