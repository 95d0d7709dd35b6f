"""Codex as a host, and its connector."""
