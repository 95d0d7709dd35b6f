"""Browsers, and the links that sign them in."""

SCRIPT = """
-- The tokens that are browsers'. device_id is the token of the device that signed one in, directly
-- or through other browsers. It is null where an invite did.
CREATE TABLE browsers (token_id TEXT PRIMARY KEY, device_id TEXT);
CREATE INDEX browsers_by_device ON browsers (device_id);

-- A token has one link at most. used_by is the token of the browser that the link signed in.
CREATE TABLE sign_in_links (
    made_by TEXT PRIMARY KEY, hash TEXT NOT NULL UNIQUE, expires_at {time} NOT NULL, used_by TEXT
)
"""
