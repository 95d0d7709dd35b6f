"""Files."""

SCRIPT = """
SELECT 1
"""
