"""Groups, aliases, and mail that waits for a repository."""

SCRIPT = """
SELECT 1
"""
