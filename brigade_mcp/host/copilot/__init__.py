"""Copilot CLI as a host, and its connector."""
