BEGIN TRANSACTION;
CREATE TABLE aliases (
    team_id TEXT NOT NULL, alias_key TEXT NOT NULL, alias TEXT NOT NULL, member_id TEXT NOT NULL,
    PRIMARY KEY (team_id, alias_key)
);
CREATE TABLE attachments (
    seq BIGINT NOT NULL, place INTEGER NOT NULL, file_id TEXT NOT NULL, PRIMARY KEY (seq, place)
) WITHOUT ROWID;
CREATE TABLE audit (
    seq INTEGER PRIMARY KEY, team_id TEXT NOT NULL, at REAL NOT NULL, actor TEXT NOT NULL, action TEXT NOT NULL,
    subject TEXT NOT NULL
);
INSERT INTO "audit" VALUES(1,'team_feadef4d7cc3071c',1.79852110391172122956e+09,'(operator)','team.create','team');
INSERT INTO "audit" VALUES(2,'team_feadef4d7cc3071c',1.79852110391172122956e+09,'(operator)','invite.create','inv_f55198d5200f3381 for alice (admin)');
INSERT INTO "audit" VALUES(3,'team_feadef4d7cc3071c',1.79852110397939372061e+09,'alice','member.join','tok_7f4fbdad48c1a39a with inv_f55198d5200f3381');
INSERT INTO "audit" VALUES(4,'team_feadef4d7cc3071c',1.79852110424540686606e+09,'alice','browser.sign_in','tok_e1839370b30a82d2 by tok_7f4fbdad48c1a39a');
INSERT INTO "audit" VALUES(5,'team_feadef4d7cc3071c',1.79852110426508378978e+09,'alice','invite.create','inv_f44662fec4316e0b for pat (member)');
INSERT INTO "audit" VALUES(6,'team_feadef4d7cc3071c',1.79852110427716708183e+09,'pat','member.join','tok_e1846ac7351bf3e7 with inv_f44662fec4316e0b');
CREATE TABLE browsers (token_id TEXT PRIMARY KEY, device_id TEXT);
INSERT INTO "browsers" VALUES('tok_e1839370b30a82d2','tok_7f4fbdad48c1a39a');
INSERT INTO "browsers" VALUES('tok_e1846ac7351bf3e7',NULL);
CREATE TABLE channel_marks (
    member_id TEXT NOT NULL, channel TEXT NOT NULL, seq BIGINT NOT NULL,
    PRIMARY KEY (member_id, channel)
) WITHOUT ROWID;
INSERT INTO "channel_marks" VALUES('mem_6076eb1dcb9fa360','release',1);
CREATE TABLE channels (
    team_id TEXT NOT NULL, name TEXT NOT NULL, created_by TEXT NOT NULL, created_at REAL NOT NULL,
    PRIMARY KEY (team_id, name)
) WITHOUT ROWID;
INSERT INTO "channels" VALUES('team_feadef4d7cc3071c','release','mem_6076eb1dcb9fa360',1.79852110429668831824e+09);
CREATE TABLE claims (
    id TEXT PRIMARY KEY, team_id TEXT NOT NULL, member_id TEXT NOT NULL, session_id TEXT NOT NULL,
    token_id TEXT NOT NULL, repo_key TEXT NOT NULL, repo TEXT NOT NULL, path TEXT NOT NULL,
    reason TEXT, since REAL NOT NULL, renews INTEGER NOT NULL, version BIGINT NOT NULL,
    expires_at REAL NOT NULL
) WITHOUT ROWID;
CREATE TABLE deliveries (
    seq BIGINT NOT NULL, lane TEXT NOT NULL, inbox TEXT NOT NULL, member_id TEXT NOT NULL, sender TEXT NOT NULL,
    movable INTEGER NOT NULL, stage TEXT, status TEXT NOT NULL, reason TEXT, created_at REAL NOT NULL,
    settled_at REAL, repo TEXT, PRIMARY KEY (seq, lane)
) WITHOUT ROWID;
INSERT INTO "deliveries" VALUES(1,'mem_6076eb1dcb9fa360','mem_6076eb1dcb9fa360','mem_6076eb1dcb9fa360','board',1,NULL,'delivered',NULL,1.79852110433532929416e+09,1.79852110437586951261e+09,NULL);
INSERT INTO "deliveries" VALUES(2,'mem_f03ba3ee0d261eb8','mem_f03ba3ee0d261eb8','mem_f03ba3ee0d261eb8','cli_6076eb1dcb9fa360',1,'ready','accepted',NULL,1.79852110439073657995e+09,NULL,NULL);
INSERT INTO "deliveries" VALUES(3,'mem_6076eb1dcb9fa360','mem_6076eb1dcb9fa360','mem_6076eb1dcb9fa360','board',1,'ready','accepted',NULL,1.79852110442043113709e+09,NULL,NULL);
CREATE TABLE edit_notes (
    set_id TEXT NOT NULL, path_hash BIGINT NOT NULL, member_id TEXT NOT NULL,
    PRIMARY KEY (set_id, path_hash, member_id)
) WITHOUT ROWID;
CREATE TABLE edit_paths (
    set_id TEXT NOT NULL, path_hash BIGINT NOT NULL, path TEXT NOT NULL, path_key TEXT NOT NULL,
    since REAL NOT NULL,
    PRIMARY KEY (set_id, path_hash)
) WITHOUT ROWID;
CREATE TABLE edit_sets (
    id TEXT PRIMARY KEY, team_id TEXT NOT NULL, member_id TEXT NOT NULL, session_id TEXT NOT NULL,
    token_id TEXT NOT NULL, name TEXT NOT NULL, repo_key TEXT NOT NULL, repo TEXT NOT NULL,
    branch TEXT, worktree TEXT, path_count INTEGER NOT NULL, left_out INTEGER NOT NULL,
    version BIGINT NOT NULL, expires_at REAL NOT NULL
) WITHOUT ROWID;
CREATE TABLE edit_stamps (team_id TEXT PRIMARY KEY, stamp TEXT NOT NULL) WITHOUT ROWID
;
CREATE TABLE file_chunks (
    file_id TEXT NOT NULL, start BIGINT NOT NULL, content BLOB NOT NULL,
    PRIMARY KEY (file_id, start)
);
CREATE TABLE files (
    id TEXT PRIMARY KEY, team_id TEXT NOT NULL, member_id TEXT NOT NULL, name TEXT NOT NULL,
    size BIGINT NOT NULL, sha256 TEXT NOT NULL, state TEXT NOT NULL, expires_at REAL
);
CREATE TABLE invites (
    id TEXT PRIMARY KEY, hash TEXT NOT NULL UNIQUE, team_id TEXT NOT NULL, name TEXT NOT NULL, name_key TEXT NOT NULL,
    role TEXT NOT NULL, member_id TEXT, created_by TEXT, expires_at REAL NOT NULL, revoked_at REAL, token_id TEXT
);
INSERT INTO "invites" VALUES('inv_f55198d5200f3381','b24b4bdc332b2696b9b4f4800b9225df1c971031d89165cf9c4edfdf42d83cba','team_feadef4d7cc3071c','alice','alice','admin',NULL,NULL,1.79912590391172122952e+09,NULL,'tok_7f4fbdad48c1a39a');
INSERT INTO "invites" VALUES('inv_f44662fec4316e0b','5145f8a23f7094a8d283db7c42e0b5107dec964e29a224890b1bace301feab12','team_feadef4d7cc3071c','pat','pat','member',NULL,'mem_f03ba3ee0d261eb8',1.79912590426508378982e+09,NULL,'tok_e1846ac7351bf3e7');
CREATE TABLE lanes (
    inbox TEXT NOT NULL, sender TEXT NOT NULL, waiting INTEGER NOT NULL, turn INTEGER NOT NULL, turn_at REAL NOT NULL DEFAULT 0, last_seq BIGINT NOT NULL DEFAULT 0, trail TEXT NOT NULL DEFAULT '', circle TEXT NOT NULL DEFAULT '', ring_turns INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (inbox, sender)
) WITHOUT ROWID;
INSERT INTO "lanes" VALUES('mem_f03ba3ee0d261eb8','cli_6076eb1dcb9fa360',1,1,1.79852110439073657995e+09,2,'','',0);
CREATE TABLE mail_marks (
    member_id TEXT NOT NULL, seq BIGINT NOT NULL,
    PRIMARY KEY (member_id, seq)
) WITHOUT ROWID
;
INSERT INTO "mail_marks" VALUES('mem_f03ba3ee0d261eb8',2);
CREATE TABLE members (
    id TEXT PRIMARY KEY, team_id TEXT NOT NULL, name TEXT NOT NULL, name_key TEXT NOT NULL, role TEXT NOT NULL,
    inbound TEXT NOT NULL DEFAULT 'accept', created_at REAL NOT NULL, removed_at REAL,
    window_at REAL NOT NULL DEFAULT 0, window_sends INTEGER NOT NULL DEFAULT 0
);
INSERT INTO "members" VALUES('mem_f03ba3ee0d261eb8','team_feadef4d7cc3071c','alice','alice','admin','accept',1.79852110397939372061e+09,NULL,1.79852110433532929416e+09,2);
INSERT INTO "members" VALUES('mem_6076eb1dcb9fa360','team_feadef4d7cc3071c','pat','pat','member','accept',1.79852110427716708183e+09,NULL,1.79852110439073657995e+09,1);
CREATE TABLE messages (
    seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, from_session_id TEXT NOT NULL, from_member_id TEXT NOT NULL,
    from_name TEXT NOT NULL, address TEXT NOT NULL, kind TEXT NOT NULL, wake INTEGER NOT NULL, reply_to TEXT,
    thread_id TEXT, created_at REAL NOT NULL, fingerprint BIGINT NOT NULL, echo BIGINT NOT NULL,
    summary BLOB, body BLOB NOT NULL
, for_person INTEGER NOT NULL DEFAULT 0, traits INTEGER NOT NULL DEFAULT 0);
INSERT INTO "messages" VALUES(1,'msg_fda105d91af9d778c0ac','cli_f03ba3ee0d261eb8','mem_f03ba3ee0d261eb8','terminal','#release','message',0,NULL,NULL,1.79852110433532929416e+09,341888590759716617,151780217442375748,NULL,X'72656164',0,2);
INSERT INTO "messages" VALUES(2,'msg_fbab73ef0c9ad9b2800d','cli_6076eb1dcb9fa360','mem_6076eb1dcb9fa360','terminal','@alice','message',1,NULL,NULL,1.79852110439073657995e+09,446542946866529401,248606484754128887,NULL,X'7365656E2C20616E642077616974696E6720666F7220612073657373696F6E',0,0);
INSERT INTO "messages" VALUES(3,'msg_ff71da1ed30846b9e45e','cli_f03ba3ee0d261eb8','mem_f03ba3ee0d261eb8','terminal','#release','message',0,NULL,NULL,1.79852110442043113709e+09,399989928910081516,365319578102616368,NULL,X'756E72656164',0,2);
CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "meta" VALUES('local_address','http://127.0.0.1:20901');
INSERT INTO "meta" VALUES('public_address','');
INSERT INTO "meta" VALUES('web_key','d0479a482f71b7f592790b391d38ba077b3402e018357fe25ac2eeec2a1c01dc');
CREATE TABLE mutes (member_id TEXT NOT NULL, muted_id TEXT NOT NULL, PRIMARY KEY (muted_id, member_id));
CREATE TABLE pins (
    seq BIGINT PRIMARY KEY, team_id TEXT NOT NULL, scope TEXT NOT NULL,
    expires_at REAL NOT NULL, ended_at REAL
) WITHOUT ROWID;
CREATE TABLE posts (
    seq BIGINT PRIMARY KEY, team_id TEXT NOT NULL, channel TEXT NOT NULL,
    created_at REAL NOT NULL, has_copies INTEGER NOT NULL
) WITHOUT ROWID;
INSERT INTO "posts" VALUES(1,'team_feadef4d7cc3071c','release',1.79852110433532929416e+09,1);
INSERT INTO "posts" VALUES(3,'team_feadef4d7cc3071c','release',1.79852110442043113709e+09,1);
CREATE TABLE repositories (
    team_id TEXT NOT NULL, name TEXT NOT NULL, opened_at REAL NOT NULL,
    PRIMARY KEY (team_id, name)
);
CREATE TABLE reviews (
    seq BIGINT NOT NULL, member_id TEXT NOT NULL, released INTEGER NOT NULL,
    PRIMARY KEY (seq, member_id)
) WITHOUT ROWID
;
CREATE TABLE schema_version (version INTEGER NOT NULL);
INSERT INTO "schema_version" VALUES(10);
CREATE TABLE search_hours (
    team_id TEXT NOT NULL,
    hour BIGINT NOT NULL,
    first_seq BIGINT NOT NULL,
    last_seq BIGINT NOT NULL,
    PRIMARY KEY (team_id, hour)
) WITHOUT ROWID;
CREATE VIRTUAL TABLE search_index USING fts5(terms, tokenize = "ascii tokenchars '_'", detail = none, columnsize = 0);
CREATE TABLE search_progress (member_id TEXT PRIMARY KEY, seq BIGINT NOT NULL) WITHOUT ROWID;
CREATE TABLE sessions (
    id TEXT PRIMARY KEY, team_id TEXT NOT NULL, member_id TEXT NOT NULL, name TEXT NOT NULL,
    repo TEXT, branch TEXT, status TEXT, busy INTEGER NOT NULL DEFAULT 0, delivery TEXT NOT NULL,
    epoch INTEGER NOT NULL DEFAULT 0, lease_until REAL NOT NULL DEFAULT 0, active_at REAL NOT NULL,
    window_at REAL NOT NULL DEFAULT 0, window_sends INTEGER NOT NULL DEFAULT 0
, version TEXT, host TEXT, blocked TEXT, one_shot INTEGER NOT NULL DEFAULT 0, token_id TEXT, lapses_at REAL, shows INTEGER NOT NULL DEFAULT 0, takes_tasks INTEGER NOT NULL DEFAULT 0, offered_at REAL NOT NULL DEFAULT 0, task_rounds INTEGER NOT NULL DEFAULT 0, task_round_at REAL NOT NULL DEFAULT 0, has_task_news INTEGER NOT NULL DEFAULT 0);
INSERT INTO "sessions" VALUES('cli_f03ba3ee0d261eb8','team_feadef4d7cc3071c','mem_f03ba3ee0d261eb8','terminal',NULL,NULL,NULL,0,'terminal',0,0.0,1.79852110442043113709e+09,1.79852110433532929416e+09,2,NULL,NULL,NULL,0,NULL,NULL,0,0,0.0,0,0.0,0);
INSERT INTO "sessions" VALUES('cli_6076eb1dcb9fa360','team_feadef4d7cc3071c','mem_6076eb1dcb9fa360','terminal',NULL,NULL,NULL,0,'terminal',0,0.0,1.79852110439073657995e+09,1.79852110439073657995e+09,1,NULL,NULL,NULL,0,NULL,NULL,0,0,0.0,0,0.0,0);
CREATE TABLE sign_in_links (
    made_by TEXT PRIMARY KEY, hash TEXT NOT NULL UNIQUE, expires_at REAL NOT NULL, used_by TEXT
);
INSERT INTO "sign_in_links" VALUES('tok_7f4fbdad48c1a39a','a62b57cdc3f90b8ba11f195c70f5707cdef068afe957d979deafaf2cec0656ae',1.79852140443269538881e+09,NULL);
CREATE TABLE skips (
    team_id TEXT NOT NULL, channel TEXT NOT NULL, member_id TEXT NOT NULL,
    skipped INTEGER NOT NULL, first_seq BIGINT NOT NULL,
    PRIMARY KEY (team_id, channel, member_id)
) WITHOUT ROWID;
CREATE TABLE streams (id TEXT PRIMARY KEY, member_id TEXT NOT NULL, holder TEXT NOT NULL, lease_until REAL NOT NULL);
CREATE TABLE subscriptions (
    team_id TEXT NOT NULL, channel TEXT NOT NULL, member_id TEXT NOT NULL,
    PRIMARY KEY (team_id, channel, member_id)
) WITHOUT ROWID;
INSERT INTO "subscriptions" VALUES('team_feadef4d7cc3071c','release','mem_6076eb1dcb9fa360');
CREATE TABLE task_mail (
    seq BIGINT PRIMARY KEY, task_id TEXT NOT NULL, event TEXT NOT NULL, title TEXT NOT NULL
) WITHOUT ROWID;
CREATE TABLE task_needs (
    task_id TEXT NOT NULL, place INTEGER NOT NULL, after_id TEXT NOT NULL,
    PRIMARY KEY (task_id, place)
) WITHOUT ROWID;
CREATE TABLE task_offers (
    task_id TEXT NOT NULL, session_id TEXT NOT NULL,
    tries INTEGER NOT NULL, has_passed INTEGER NOT NULL,
    PRIMARY KEY (task_id, session_id)
) WITHOUT ROWID;
CREATE TABLE task_steps (
    id TEXT PRIMARY KEY, task_id TEXT NOT NULL, action TEXT NOT NULL, member_id TEXT NOT NULL,
    session_id TEXT NOT NULL, fingerprint TEXT NOT NULL, created_at REAL NOT NULL,
    text BLOB NOT NULL
);
CREATE TABLE tasks (
    id TEXT PRIMARY KEY, seq BIGINT NOT NULL UNIQUE, team_id TEXT NOT NULL,
    message_id TEXT NOT NULL, title TEXT NOT NULL,
    author_id TEXT NOT NULL, author_session_id TEXT NOT NULL, round INTEGER NOT NULL,
    repo TEXT, assignee_id TEXT, addressed_by TEXT NOT NULL,
    status TEXT NOT NULL, abandoned INTEGER NOT NULL,
    holder_id TEXT, holder_session_id TEXT, absent_since REAL,
    offered_to TEXT, offered_at REAL,
    ending_id TEXT, closed_by TEXT, failed_after TEXT,
    created_at REAL NOT NULL, updated_at REAL NOT NULL, finished_at REAL
);
CREATE TABLE teams (id TEXT PRIMARY KEY, name TEXT NOT NULL, name_key TEXT NOT NULL UNIQUE, created_at REAL NOT NULL);
INSERT INTO "teams" VALUES('team_feadef4d7cc3071c','team','team',1.79852110391172122956e+09);
CREATE TABLE tokens (
    id TEXT PRIMARY KEY, hash TEXT NOT NULL UNIQUE, member_id TEXT NOT NULL, name TEXT NOT NULL,
    send_only INTEGER NOT NULL, created_at REAL NOT NULL, lifetime REAL, expires_at REAL, last_used_at REAL,
    revoked_at REAL
, version TEXT, shown_to TEXT, replaces TEXT);
INSERT INTO "tokens" VALUES('tok_7f4fbdad48c1a39a','1bd224d11f82c27b702dd4a65e6b2972dd09f3f212637f3f4e37542cd89681df','mem_f03ba3ee0d261eb8','vm',0,1.79852110397939372061e+09,NULL,NULL,1.79852110421445846553e+09,NULL,NULL,NULL,NULL);
INSERT INTO "tokens" VALUES('tok_e1839370b30a82d2','17e3e0b750cacbf7a3c80197111662ca91d10395c1d79c8430874a81f3f2cf16','mem_f03ba3ee0d261eb8','Firefox on Linux',0,1.79852110424540686606e+09,NULL,1.80111310431495356566e+09,1.79852110431495356562e+09,NULL,NULL,NULL,NULL);
INSERT INTO "tokens" VALUES('tok_e1846ac7351bf3e7','7bdda360158bb36d91323988e3a353f8319fcf83fc61cd28073a28aabb2b89b0','mem_6076eb1dcb9fa360','Firefox on Linux',0,1.79852110427716708183e+09,NULL,1.83005710429426646235e+09,1.79852110429426646233e+09,NULL,NULL,NULL,NULL);
CREATE TABLE wakeups (seq INTEGER PRIMARY KEY, at REAL NOT NULL, node TEXT NOT NULL, topics TEXT NOT NULL);
CREATE UNIQUE INDEX members_by_name ON members (team_id, name_key) WHERE removed_at IS NULL;
CREATE INDEX tokens_by_member ON tokens (member_id);
CREATE INDEX sessions_by_team ON sessions (team_id);
CREATE INDEX sessions_by_member ON sessions (member_id);
CREATE INDEX streams_by_member ON streams (member_id);
CREATE INDEX messages_by_sender ON messages (from_member_id, seq);
CREATE INDEX messages_by_thread ON messages (thread_id) WHERE thread_id IS NOT NULL;
CREATE INDEX messages_by_echo ON messages (echo, created_at);
CREATE INDEX deliveries_by_member ON deliveries (member_id, seq);
CREATE INDEX deliveries_waiting ON deliveries (inbox, seq) WHERE stage IS NOT NULL;
CREATE INDEX lanes_by_sender ON lanes (sender);
CREATE INDEX audit_by_team ON audit (team_id, seq);
CREATE INDEX sessions_leased ON sessions (team_id) WHERE lapses_at IS NOT NULL;
CREATE INDEX members_by_team ON members (team_id, name_key);
CREATE INDEX mutes_by_member ON mutes (member_id);
CREATE INDEX questions_by_sender ON messages (from_session_id, created_at) WHERE kind = 'question';
CREATE INDEX questions_by_time ON messages (created_at) WHERE kind = 'question';
CREATE INDEX deliveries_by_repo ON deliveries (repo) WHERE repo IS NOT NULL AND stage IS NOT NULL;
CREATE INDEX lanes_in_circles ON lanes (sender) WHERE circle <> '';
CREATE INDEX posts_by_channel ON posts (team_id, channel, seq);
CREATE INDEX posts_by_age ON posts (team_id, has_copies, created_at);
CREATE INDEX skips_by_member ON skips (member_id);
CREATE INDEX pins_in_force ON pins (team_id, scope) WHERE ended_at IS NULL;
CREATE INDEX files_by_team ON files (team_id, state, size, expires_at);
CREATE INDEX files_by_content ON files (member_id, sha256);
CREATE INDEX files_expiring ON files (member_id, expires_at) WHERE expires_at IS NOT NULL;
CREATE INDEX attachments_by_file ON attachments (file_id)
;
CREATE INDEX tasks_unfinished ON tasks (team_id, seq) WHERE finished_at IS NULL;
CREATE INDEX tasks_finished ON tasks (team_id, finished_at, seq) WHERE finished_at IS NOT NULL;
CREATE INDEX tasks_taken ON tasks (holder_session_id) WHERE status = 'taken';
CREATE INDEX tasks_offered ON tasks (team_id) WHERE offered_to IS NOT NULL;
CREATE INDEX task_needs_by_need ON task_needs (after_id);
CREATE INDEX task_steps_by_task ON task_steps (task_id, action);
CREATE INDEX task_offers_by_session ON task_offers (session_id);
CREATE INDEX task_mail_by_task ON task_mail (task_id, event);
CREATE INDEX sessions_working ON sessions (team_id) WHERE takes_tasks = 1
;
CREATE UNIQUE INDEX edit_sets_by_session ON edit_sets (session_id);
CREATE INDEX edit_sets_by_repository ON edit_sets (team_id, repo_key);
CREATE INDEX claims_by_repository ON claims (team_id, repo_key);
CREATE INDEX claims_by_session ON claims (session_id);
CREATE INDEX claims_by_end ON claims (expires_at);
CREATE INDEX browsers_by_device ON browsers (device_id);
COMMIT;
