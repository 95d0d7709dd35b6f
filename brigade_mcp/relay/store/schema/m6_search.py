"""The full-text index, and what is kept beside it. All of it is derived from the messages."""

SCRIPT = """
-- seq is the newest of the member's messages that the indexer has dealt with.
CREATE TABLE search_progress (member_id TEXT PRIMARY KEY, seq BIGINT NOT NULL) {clustered};

-- The team's indexed messages of one hour, counted from 1970, have numbers within these bounds.
CREATE TABLE search_hours (
    team_id TEXT NOT NULL,
    hour BIGINT NOT NULL,
    first_seq BIGINT NOT NULL,
    last_seq BIGINT NOT NULL,
    PRIMARY KEY (team_id, hour)
) {clustered};

{text_index}
"""
