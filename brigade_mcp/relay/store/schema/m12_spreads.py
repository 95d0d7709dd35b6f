"""The recipients whom a large send has yet to reach."""

SCRIPT = """
-- A row is one transaction's worth of recipients, as ids with spaces between them, and is deleted
-- as they get their copies. member_id is the sender. prompted is 1 if a person was behind the send.
CREATE TABLE spreads (
    team_id TEXT NOT NULL, seq BIGINT NOT NULL, part INTEGER NOT NULL, member_id TEXT NOT NULL,
    prompted INTEGER NOT NULL, recipients TEXT NOT NULL, PRIMARY KEY (team_id, seq, part)
);
CREATE INDEX spreads_by_member ON spreads (member_id)
"""
