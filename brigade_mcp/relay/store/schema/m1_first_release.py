"""The schema of the first release."""

SCRIPT = """
CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL);

CREATE TABLE teams (id TEXT PRIMARY KEY, name TEXT NOT NULL, name_key TEXT NOT NULL UNIQUE, created_at {time} NOT NULL);

CREATE TABLE members (
    id TEXT PRIMARY KEY, team_id TEXT NOT NULL, name TEXT NOT NULL, name_key TEXT NOT NULL, role TEXT NOT NULL,
    inbound TEXT NOT NULL DEFAULT 'accept', created_at {time} NOT NULL, removed_at {time},
    window_at {time} NOT NULL DEFAULT 0, window_sends INTEGER NOT NULL DEFAULT 0
);
CREATE UNIQUE INDEX members_by_name ON members (team_id, name_key) WHERE removed_at IS NULL;

CREATE TABLE mutes (member_id TEXT NOT NULL, muted_id TEXT NOT NULL, PRIMARY KEY (muted_id, member_id));

CREATE TABLE tokens (
    id TEXT PRIMARY KEY, hash TEXT NOT NULL UNIQUE, member_id TEXT NOT NULL, name TEXT NOT NULL,
    send_only INTEGER NOT NULL, created_at {time} NOT NULL, lifetime {time}, expires_at {time}, last_used_at {time},
    revoked_at {time}
);
CREATE INDEX tokens_by_member ON tokens (member_id);

-- member_id is set where the invite adds a device to a member. token_id is set once the invite is used.
CREATE TABLE invites (
    id TEXT PRIMARY KEY, hash TEXT NOT NULL UNIQUE, team_id TEXT NOT NULL, name TEXT NOT NULL, name_key TEXT NOT NULL,
    role TEXT NOT NULL, member_id TEXT, created_by TEXT, expires_at {time} NOT NULL, revoked_at {time}, token_id TEXT
);

CREATE TABLE sessions (
    id TEXT PRIMARY KEY, team_id TEXT NOT NULL, member_id TEXT NOT NULL, name TEXT NOT NULL,
    repo TEXT, branch TEXT, status TEXT, busy INTEGER NOT NULL DEFAULT 0, delivery TEXT NOT NULL,
    epoch INTEGER NOT NULL DEFAULT 0, lease_until {time} NOT NULL DEFAULT 0, active_at {time} NOT NULL,
    window_at {time} NOT NULL DEFAULT 0, window_sends INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX sessions_by_team ON sessions (team_id);
CREATE INDEX sessions_by_member ON sessions (member_id);

-- An agent session's stream takes the session's id, so a reconnect replaces it.
CREATE TABLE streams (id TEXT PRIMARY KEY, member_id TEXT NOT NULL, holder TEXT NOT NULL, lease_until {time} NOT NULL);
CREATE INDEX streams_by_member ON streams (member_id);

-- thread_id is null on a thread's first message. The fingerprint covers all that a retry must repeat.
-- The echo covers what makes two messages identical for the loop guard: sender, recipient, parent and body.
CREATE TABLE messages (
    seq {serial}, id TEXT NOT NULL UNIQUE, from_session_id TEXT NOT NULL, from_member_id TEXT NOT NULL,
    from_name TEXT NOT NULL, address TEXT NOT NULL, kind TEXT NOT NULL, wake INTEGER NOT NULL, reply_to TEXT,
    thread_id TEXT, created_at {time} NOT NULL, fingerprint BIGINT NOT NULL, echo BIGINT NOT NULL,
    summary {bytes}, body {bytes} NOT NULL
);
CREATE INDEX messages_by_sender ON messages (from_member_id, seq);
CREATE INDEX messages_by_thread ON messages (thread_id) WHERE thread_id IS NOT NULL;
CREATE INDEX messages_by_echo ON messages (echo, created_at);

-- An inbox is a session's id, or a member's while mail waits for their next session. lane is the inbox that the mail
-- was first put in and is counted against. stage is 'ready', 'held' (by the user), or null once the mail is settled.
CREATE TABLE deliveries (
    seq BIGINT NOT NULL, lane TEXT NOT NULL, inbox TEXT NOT NULL, member_id TEXT NOT NULL, sender TEXT NOT NULL,
    movable INTEGER NOT NULL, stage TEXT, status TEXT NOT NULL, reason TEXT, created_at {time} NOT NULL,
    settled_at {time}, PRIMARY KEY (seq, lane)
) {clustered};
CREATE INDEX deliveries_by_member ON deliveries (member_id, seq);
CREATE INDEX deliveries_waiting ON deliveries (inbox, seq) WHERE stage IS NOT NULL;

-- turn numbers the sender's last move in its exchange with this inbox, since a person last took part.
CREATE TABLE lanes (
    inbox TEXT NOT NULL, sender TEXT NOT NULL, waiting INTEGER NOT NULL, turn INTEGER NOT NULL,
    PRIMARY KEY (inbox, sender)
) {clustered};
CREATE INDEX lanes_by_sender ON lanes (sender);

CREATE TABLE audit (
    seq {serial}, team_id TEXT NOT NULL, at {time} NOT NULL, actor TEXT NOT NULL, action TEXT NOT NULL,
    subject TEXT NOT NULL
);
CREATE INDEX audit_by_team ON audit (team_id, seq);

CREATE TABLE wakeups (seq {serial}, at {time} NOT NULL, node TEXT NOT NULL, topics TEXT NOT NULL)
"""  # noqa: E501
