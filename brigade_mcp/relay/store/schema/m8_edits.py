"""Shared edits and claims."""

SCRIPT = "SELECT 1"
