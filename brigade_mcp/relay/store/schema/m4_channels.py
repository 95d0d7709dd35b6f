"""Channels and pins."""

SCRIPT = """
SELECT 1
"""
