"""Real parts for the tests and the benchmarks: processes, a relay, an MCP client and Claude Code."""
