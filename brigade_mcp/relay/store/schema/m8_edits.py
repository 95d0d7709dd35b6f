"""Shared edits and claims."""

SCRIPT = """
-- What one worktree has changed. A newer session there takes the set over. A set with no paths
-- only says that its session follows the repository.
CREATE TABLE edit_sets (
    id TEXT PRIMARY KEY, team_id TEXT NOT NULL, member_id TEXT NOT NULL, session_id TEXT NOT NULL,
    token_id TEXT NOT NULL, name TEXT NOT NULL, repo_key TEXT NOT NULL, repo TEXT NOT NULL,
    branch TEXT, worktree TEXT, path_count INTEGER NOT NULL, left_out INTEGER NOT NULL,
    version BIGINT NOT NULL, expires_at {time} NOT NULL
) {clustered};
CREATE UNIQUE INDEX edit_sets_by_session ON edit_sets (session_id);
CREATE INDEX edit_sets_by_repository ON edit_sets (team_id, repo_key);

-- path_key is the form in which paths are compared. It can be too long for an index, so path_hash
-- stands for it, together with the team and the repository.
CREATE TABLE edit_paths (
    set_id TEXT NOT NULL, path_hash BIGINT NOT NULL, path TEXT NOT NULL, path_key TEXT NOT NULL,
    since {time} NOT NULL,
    PRIMARY KEY (set_id, path_hash)
) {clustered};

-- The owner of the set has been told that this member is changing the path too.
CREATE TABLE edit_notes (
    set_id TEXT NOT NULL, path_hash BIGINT NOT NULL, member_id TEXT NOT NULL,
    PRIMARY KEY (set_id, path_hash, member_id)
) {clustered};

-- Ids sort by age. renews is 0 for a claim that was made for a stated time.
CREATE TABLE claims (
    id TEXT PRIMARY KEY, team_id TEXT NOT NULL, member_id TEXT NOT NULL, session_id TEXT NOT NULL,
    token_id TEXT NOT NULL, repo_key TEXT NOT NULL, repo TEXT NOT NULL, path TEXT NOT NULL,
    reason TEXT, since {time} NOT NULL, renews INTEGER NOT NULL, version BIGINT NOT NULL,
    expires_at {time} NOT NULL
) {clustered};
CREATE INDEX claims_by_repository ON claims (team_id, repo_key);
CREATE INDEX claims_by_session ON claims (session_id);
CREATE INDEX claims_by_end ON claims (expires_at);

-- A team has a row while it has shared edits or claims. Its stamp changes whenever they do.
CREATE TABLE edit_stamps (team_id TEXT PRIMARY KEY, stamp TEXT NOT NULL) {clustered}
"""
