"""The schema, as numbered migrations. A released migration is never edited: add the next one."""

from collections.abc import Mapping

from brigade_mcp.relay.store.base import DatabaseTx
from brigade_mcp.wire.errors import Conflict

_1 = """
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

_2 = """
-- blocked is the session's own code for why it cannot answer. token_id last renewed the lease.
-- lapses_at is when the session's mail for a person or a repository moves on, and null after that.
ALTER TABLE sessions ADD COLUMN version TEXT;
ALTER TABLE sessions ADD COLUMN host TEXT;
ALTER TABLE sessions ADD COLUMN blocked TEXT;
ALTER TABLE sessions ADD COLUMN one_shot INTEGER NOT NULL DEFAULT 0;
ALTER TABLE sessions ADD COLUMN token_id TEXT;
ALTER TABLE sessions ADD COLUMN lapses_at {time};
CREATE INDEX sessions_leased ON sessions (team_id) WHERE lapses_at IS NOT NULL;
UPDATE sessions SET lapses_at = lease_until WHERE delivery <> 'terminal';

-- shown_to is the admin who saw the value of a bot's token. replaces is set by a rotation.
ALTER TABLE tokens ADD COLUMN version TEXT;
ALTER TABLE tokens ADD COLUMN shown_to TEXT;
ALTER TABLE tokens ADD COLUMN replaces TEXT;
UPDATE tokens SET shown_to = (
    SELECT max(actor.id) FROM members bot
    JOIN audit a ON a.team_id = bot.team_id
    JOIN members actor ON actor.team_id = a.team_id AND actor.name = a.actor
    WHERE bot.id = tokens.member_id
    AND actor.created_at <= a.at AND coalesce(actor.removed_at, a.at) >= a.at
    AND (
        (a.action = 'token.create' AND a.subject LIKE tokens.id || ' of %')
        OR (a.action = 'token.rotate' AND a.subject LIKE '% to ' || tokens.id)
    )
) WHERE member_id IN (SELECT id FROM members WHERE role = 'bot');

-- Schema 1 let a request that raced with a removal leave a working token or invite behind.
UPDATE tokens SET revoked_at = (SELECT removed_at FROM members WHERE id = tokens.member_id)
WHERE revoked_at IS NULL;
UPDATE invites SET revoked_at = (SELECT removed_at FROM members WHERE id = invites.created_by)
WHERE revoked_at IS NULL AND token_id IS NULL;

CREATE INDEX members_by_team ON members (team_id, name_key);
CREATE INDEX mutes_by_member ON mutes (member_id);

ALTER TABLE messages ADD COLUMN for_person INTEGER NOT NULL DEFAULT 0;
CREATE INDEX questions_by_sender ON messages (from_session_id, created_at) WHERE kind = 'question';
CREATE INDEX questions_by_time ON messages (created_at) WHERE kind = 'question';

-- Mail that is movable may go to another session of its member. Mail with a repo may go only to a
-- session in that repository: any member's, unless it is also movable.
ALTER TABLE deliveries ADD COLUMN repo TEXT;
CREATE INDEX deliveries_by_repo ON deliveries (repo) WHERE repo IS NOT NULL AND stage IS NOT NULL;
UPDATE deliveries SET repo = (
    SELECT lower(trim(substr(trim(address), 6))) FROM messages m
    WHERE m.seq = deliveries.seq AND lower(trim(address)) LIKE 'repo:%'
) WHERE stage IS NOT NULL;

-- turn_at is when the turn was taken.
ALTER TABLE lanes ADD COLUMN turn_at {time} NOT NULL DEFAULT 0;
UPDATE lanes SET turn_at = coalesce((SELECT active_at FROM sessions WHERE id = lanes.sender), 0)
"""

# A script is split into statements at each semicolon, so its comments can hold none.
MIGRATIONS = [_1, _2]


def schema_version(tx: DatabaseTx) -> int:
    """Refuse a database that this version cannot use. It only reads, so that one is untouched."""
    tables = tx.tables()
    if "schema_version" not in tables:
        if tables:
            raise Conflict(
                "That database holds tables that are not Brigade's. Give Brigade an empty one."
            )
        return 0
    version = tx.number("SELECT version FROM schema_version")
    if version > len(MIGRATIONS):
        raise Conflict(
            "That database was written by a newer Brigade "
            f"(schema {version}; this one knows {len(MIGRATIONS)}). "
            "It is untouched. Upgrade Brigade."
        )
    return version


def migrate(tx: DatabaseTx, types: Mapping[str, str]) -> None:
    """Run the migrations that the database lacks. `types` fills in the words in braces."""
    version = schema_version(tx)
    if version == 0:
        tx.run("CREATE TABLE schema_version (version INTEGER NOT NULL)")
        tx.run("INSERT INTO schema_version (version) VALUES (0)")
    for number, script in enumerate(MIGRATIONS[version:], start=version + 1):
        for statement in script.format_map(types).split(";"):
            tx.run(statement)
        tx.run("UPDATE schema_version SET version = ?", number)
