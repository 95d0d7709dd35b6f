"""Gateways' tokens, and each member's switch for away notices."""

SCRIPT = """
-- gateway names the gateway whose rights a bot's token has.
ALTER TABLE tokens ADD COLUMN gateway TEXT;
ALTER TABLE members ADD COLUMN away_notices INTEGER NOT NULL DEFAULT 1
"""
