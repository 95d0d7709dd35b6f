"""The full-text index."""

SCRIPT = """
SELECT 1
"""
