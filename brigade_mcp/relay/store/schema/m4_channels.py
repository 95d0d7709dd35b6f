"""Channels and pins."""

SCRIPT = """
-- Every team has the channel general, and every person subscribes to it. Neither fact has a row.
CREATE TABLE channels (
    team_id TEXT NOT NULL, name TEXT NOT NULL, created_by TEXT NOT NULL, created_at {time} NOT NULL,
    PRIMARY KEY (team_id, name)
) {clustered};

CREATE TABLE subscriptions (
    team_id TEXT NOT NULL, channel TEXT NOT NULL, member_id TEXT NOT NULL,
    PRIMARY KEY (team_id, channel, member_id)
) {clustered};

-- A row makes a message a post. has_copies is 0 once retention has deleted its deliveries.
CREATE TABLE posts (
    seq BIGINT PRIMARY KEY, team_id TEXT NOT NULL, channel TEXT NOT NULL,
    created_at {time} NOT NULL, has_copies INTEGER NOT NULL
) {clustered};
CREATE INDEX posts_by_channel ON posts (team_id, channel, seq);
CREATE INDEX posts_by_age ON posts (team_id, has_copies, created_at);

-- How many posts a subscriber has missed just before the post first_seq, the oldest that waits.
CREATE TABLE skips (
    team_id TEXT NOT NULL, channel TEXT NOT NULL, member_id TEXT NOT NULL,
    skipped INTEGER NOT NULL, first_seq BIGINT NOT NULL,
    PRIMARY KEY (team_id, channel, member_id)
) {clustered};
CREATE INDEX skips_by_member ON skips (member_id);

-- A row makes a message a pin. ended_at is null until the sessions that had it have been told.
CREATE TABLE pins (
    seq BIGINT PRIMARY KEY, team_id TEXT NOT NULL, scope TEXT NOT NULL,
    expires_at {time} NOT NULL, ended_at {time}
) {clustered};
CREATE INDEX pins_in_force ON pins (team_id, scope) WHERE ended_at IS NULL;

-- A member's decision on a post or a pin that they held: released, or else discarded.
CREATE TABLE reviews (
    seq BIGINT NOT NULL, member_id TEXT NOT NULL, released INTEGER NOT NULL,
    PRIMARY KEY (seq, member_id)
) {clustered}
"""
