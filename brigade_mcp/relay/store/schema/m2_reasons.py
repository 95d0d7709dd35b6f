"""Why mail waits, where it may move on to, and which versions are in use."""

SCRIPT = """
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
