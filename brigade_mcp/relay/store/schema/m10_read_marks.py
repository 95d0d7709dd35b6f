"""What each person has read, so that their browsers agree on what is new."""

SCRIPT = """
-- seq is the newest post that the member has read in a channel that they have joined.
CREATE TABLE channel_marks (
    member_id TEXT NOT NULL, channel TEXT NOT NULL, seq BIGINT NOT NULL,
    PRIMARY KEY (member_id, channel)
) {clustered};

-- Mail that is no longer new to the member, though it still waits in one of their inboxes.
CREATE TABLE mail_marks (
    member_id TEXT NOT NULL, seq BIGINT NOT NULL,
    PRIMARY KEY (member_id, seq)
) {clustered}
"""
