"""Files."""

SCRIPT = """
-- state is 'uploading', 'stored' or 'deleting'. Until the file is stored, sha256 is what its
-- uploader has promised, or empty.
-- At expires_at the file is deleted, unless a message names it. It is null while one is known to.
CREATE TABLE files (
    id TEXT PRIMARY KEY, team_id TEXT NOT NULL, member_id TEXT NOT NULL, name TEXT NOT NULL,
    size BIGINT NOT NULL, sha256 TEXT NOT NULL, state TEXT NOT NULL, expires_at {time}
);
CREATE INDEX files_by_team ON files (team_id, state, size, expires_at);
CREATE INDEX files_by_content ON files (member_id, sha256);
CREATE INDEX files_expiring ON files (member_id, expires_at) WHERE expires_at IS NOT NULL;

-- start is the offset in the file of the chunk's first byte.
CREATE TABLE file_chunks (
    file_id TEXT NOT NULL, start BIGINT NOT NULL, content {bytes} NOT NULL,
    PRIMARY KEY (file_id, start)
);

CREATE TABLE attachments (
    seq BIGINT NOT NULL, place INTEGER NOT NULL, file_id TEXT NOT NULL, PRIMARY KEY (seq, place)
) {clustered};
CREATE INDEX attachments_by_file ON attachments (file_id)
"""
