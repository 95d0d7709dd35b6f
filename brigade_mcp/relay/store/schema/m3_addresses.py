"""Groups, aliases, mail that waits for a repository, and what each client can show."""

SCRIPT = """
-- Both are sums of the flags in services/traits.py: what a message is, and what a client can show.
ALTER TABLE messages ADD COLUMN traits INTEGER NOT NULL DEFAULT 0;
ALTER TABLE sessions ADD COLUMN shows INTEGER NOT NULL DEFAULT 0;

-- These describe the lane's last message for the loop guard, and services/loops.py explains them.
ALTER TABLE lanes ADD COLUMN last_seq BIGINT NOT NULL DEFAULT 0;
ALTER TABLE lanes ADD COLUMN trail TEXT NOT NULL DEFAULT '';
ALTER TABLE lanes ADD COLUMN circle TEXT NOT NULL DEFAULT '';
ALTER TABLE lanes ADD COLUMN ring_turns INTEGER NOT NULL DEFAULT 0;
CREATE INDEX lanes_in_circles ON lanes (sender) WHERE circle <> '';

CREATE TABLE aliases (
    team_id TEXT NOT NULL, alias_key TEXT NOT NULL, alias TEXT NOT NULL, member_id TEXT NOT NULL,
    PRIMARY KEY (team_id, alias_key)
);

-- The repositories in which a team has had a session. Sessions themselves are soon forgotten.
CREATE TABLE repositories (
    team_id TEXT NOT NULL, name TEXT NOT NULL, opened_at {time} NOT NULL,
    PRIMARY KEY (team_id, name)
);
INSERT INTO repositories (team_id, name, opened_at)
SELECT team_id, repo, max(active_at) FROM sessions
WHERE repo <> '' AND one_shot = 0 GROUP BY team_id, repo
"""
