"""All that is known of Claude Code. docs/claude-code.md lists the facts that this relies on."""
