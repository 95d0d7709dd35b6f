BEGIN TRANSACTION;
CREATE TABLE audit (
    seq INTEGER PRIMARY KEY, team_id TEXT NOT NULL, at REAL NOT NULL, actor TEXT NOT NULL, action TEXT NOT NULL,
    subject TEXT NOT NULL
);
INSERT INTO "audit" VALUES(1,'team_3856354637091ba3',1.798219561895827055e+09,'(operator)','team.create','team');
INSERT INTO "audit" VALUES(2,'team_3856354637091ba3',1.798219561895827055e+09,'(operator)','invite.create','inv_13e49dee9b64222a for alice (admin)');
INSERT INTO "audit" VALUES(3,'team_3856354637091ba3',1.79821956192343139655e+09,'alice','member.join','tok_3af0a1c4c48cc2ad with inv_13e49dee9b64222a');
INSERT INTO "audit" VALUES(4,'team_3856354637091ba3',1.798219561928002119e+09,'alice','invite.create','inv_9881d70358437b45 for bob (admin)');
INSERT INTO "audit" VALUES(5,'team_3856354637091ba3',1.79821956192948460579e+09,'bob','member.join','tok_d13d9f3ae3b0fa1e with inv_9881d70358437b45');
INSERT INTO "audit" VALUES(6,'team_3856354637091ba3',1.79821956193186473843e+09,'bob','token.create','tok_ff89dc6904eae155 of ci');
CREATE TABLE deliveries (
    seq BIGINT NOT NULL, lane TEXT NOT NULL, inbox TEXT NOT NULL, member_id TEXT NOT NULL, sender TEXT NOT NULL,
    movable INTEGER NOT NULL, stage TEXT, status TEXT NOT NULL, reason TEXT, created_at REAL NOT NULL,
    settled_at REAL, repo TEXT, PRIMARY KEY (seq, lane)
) WITHOUT ROWID;
INSERT INTO "deliveries" VALUES(1,'cli_e4bb2fd4b8562940','cli_e4bb2fd4b8562940','mem_e4bb2fd4b8562940','cli_1ce7bf019751b867',0,'ready','accepted',NULL,1.79821956194086909289e+09,NULL,NULL);
INSERT INTO "deliveries" VALUES(2,'ses_00000000000000b0','ses_00000000000000b0','mem_e4bb2fd4b8562940','cli_1ce7bf019751b867',0,'ready','accepted','that session has taken its hourly limit of mail; it waits for a prompt, or for room',1.79821956194346642497e+09,NULL,'shop');
CREATE TABLE invites (
    id TEXT PRIMARY KEY, hash TEXT NOT NULL UNIQUE, team_id TEXT NOT NULL, name TEXT NOT NULL, name_key TEXT NOT NULL,
    role TEXT NOT NULL, member_id TEXT, created_by TEXT, expires_at REAL NOT NULL, revoked_at REAL, token_id TEXT
);
INSERT INTO "invites" VALUES('inv_13e49dee9b64222a','22b19bc8add25a4e776c6fda5c310b1113058679f1f8a259ad40125a2097ca49','team_3856354637091ba3','alice','alice','admin',NULL,NULL,1.79882436189582705496e+09,NULL,'tok_3af0a1c4c48cc2ad');
INSERT INTO "invites" VALUES('inv_9881d70358437b45','0c243af37ea4f707fc92b79ed49fe0de991cd3a155a231b9bf2cb51d2ed20b2b','team_3856354637091ba3','bob','bob','admin',NULL,'mem_1ce7bf019751b867',1.79882436192800211909e+09,NULL,'tok_d13d9f3ae3b0fa1e');
CREATE TABLE lanes (
    inbox TEXT NOT NULL, sender TEXT NOT NULL, waiting INTEGER NOT NULL, turn INTEGER NOT NULL, turn_at REAL NOT NULL DEFAULT 0,
    PRIMARY KEY (inbox, sender)
) WITHOUT ROWID;
INSERT INTO "lanes" VALUES('cli_e4bb2fd4b8562940','cli_1ce7bf019751b867',1,1,1.79821956194086909289e+09);
INSERT INTO "lanes" VALUES('ses_00000000000000b0','cli_1ce7bf019751b867',1,1,1.79821956194346642497e+09);
CREATE TABLE members (
    id TEXT PRIMARY KEY, team_id TEXT NOT NULL, name TEXT NOT NULL, name_key TEXT NOT NULL, role TEXT NOT NULL,
    inbound TEXT NOT NULL DEFAULT 'accept', created_at REAL NOT NULL, removed_at REAL,
    window_at REAL NOT NULL DEFAULT 0, window_sends INTEGER NOT NULL DEFAULT 0
);
INSERT INTO "members" VALUES('mem_1ce7bf019751b867','team_3856354637091ba3','alice','alice','admin','accept',1.79821956192343139655e+09,NULL,1.79821956194086909289e+09,2);
INSERT INTO "members" VALUES('mem_e4bb2fd4b8562940','team_3856354637091ba3','bob','bob','admin','accept',1.79821956192948460579e+09,NULL,0.0,0);
INSERT INTO "members" VALUES('mem_787d21fcbb0dabe5','team_3856354637091ba3','ci','ci','bot','accept',1.79821956193186473843e+09,NULL,0.0,0);
CREATE TABLE messages (
    seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, from_session_id TEXT NOT NULL, from_member_id TEXT NOT NULL,
    from_name TEXT NOT NULL, address TEXT NOT NULL, kind TEXT NOT NULL, wake INTEGER NOT NULL, reply_to TEXT,
    thread_id TEXT, created_at REAL NOT NULL, fingerprint BIGINT NOT NULL, echo BIGINT NOT NULL,
    summary BLOB, body BLOB NOT NULL
, for_person INTEGER NOT NULL DEFAULT 0);
INSERT INTO "messages" VALUES(1,'msg_899765c0f06c29719067','cli_1ce7bf019751b867','mem_1ce7bf019751b867','terminal','@bob','message',0,NULL,NULL,1.79821956194086909289e+09,827194484880577829,787682746420854636,NULL,X'666F722074686520706572736F6E',1);
INSERT INTO "messages" VALUES(2,'msg_acd4283c398e981161c3','cli_1ce7bf019751b867','mem_1ce7bf019751b867','terminal','repo:shop','question',1,NULL,NULL,1.79821956194346642497e+09,191794601350824309,728393407886084456,NULL,X'666F7220746865207265706F7369746F7279',0);
CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE mutes (member_id TEXT NOT NULL, muted_id TEXT NOT NULL, PRIMARY KEY (muted_id, member_id));
CREATE TABLE schema_version (version INTEGER NOT NULL);
INSERT INTO "schema_version" VALUES(2);
CREATE TABLE sessions (
    id TEXT PRIMARY KEY, team_id TEXT NOT NULL, member_id TEXT NOT NULL, name TEXT NOT NULL,
    repo TEXT, branch TEXT, status TEXT, busy INTEGER NOT NULL DEFAULT 0, delivery TEXT NOT NULL,
    epoch INTEGER NOT NULL DEFAULT 0, lease_until REAL NOT NULL DEFAULT 0, active_at REAL NOT NULL,
    window_at REAL NOT NULL DEFAULT 0, window_sends INTEGER NOT NULL DEFAULT 0
, version TEXT, host TEXT, blocked TEXT, one_shot INTEGER NOT NULL DEFAULT 0, token_id TEXT, lapses_at REAL);
INSERT INTO "sessions" VALUES('cli_1ce7bf019751b867','team_3856354637091ba3','mem_1ce7bf019751b867','terminal',NULL,NULL,NULL,0,'terminal',0,0.0,1.79821956194346642497e+09,1.79821956194086909289e+09,2,NULL,NULL,NULL,0,NULL,NULL);
INSERT INTO "sessions" VALUES('cli_e4bb2fd4b8562940','team_3856354637091ba3','mem_e4bb2fd4b8562940','terminal',NULL,NULL,NULL,0,'terminal',0,0.0,1.79821956192948460579e+09,0.0,0,NULL,NULL,NULL,0,NULL,NULL);
INSERT INTO "sessions" VALUES('cli_787d21fcbb0dabe5','team_3856354637091ba3','mem_787d21fcbb0dabe5','terminal',NULL,NULL,NULL,0,'terminal',0,0.0,1.79821956193186473843e+09,0.0,0,NULL,NULL,NULL,0,NULL,NULL);
INSERT INTO "sessions" VALUES('ses_00000000000000b0','team_3856354637091ba3','mem_e4bb2fd4b8562940','work','shop',NULL,NULL,0,'socket',1,1.79821965193645596503e+09,1.79821956193645596504e+09,0.0,0,'0.2.0','claude-code','approval',0,'tok_d13d9f3ae3b0fa1e',1.79821965193645596503e+09);
INSERT INTO "sessions" VALUES('ses_00000000000000b1','team_3856354637091ba3','mem_e4bb2fd4b8562940','script',NULL,NULL,NULL,0,'socket',1,1.79821965193885922431e+09,1.79821956193885922428e+09,0.0,0,NULL,NULL,NULL,1,'tok_d13d9f3ae3b0fa1e',1.79821965193885922431e+09);
CREATE TABLE streams (id TEXT PRIMARY KEY, member_id TEXT NOT NULL, holder TEXT NOT NULL, lease_until REAL NOT NULL);
CREATE TABLE teams (id TEXT PRIMARY KEY, name TEXT NOT NULL, name_key TEXT NOT NULL UNIQUE, created_at REAL NOT NULL);
INSERT INTO "teams" VALUES('team_3856354637091ba3','team','team',1.798219561895827055e+09);
CREATE TABLE tokens (
    id TEXT PRIMARY KEY, hash TEXT NOT NULL UNIQUE, member_id TEXT NOT NULL, name TEXT NOT NULL,
    send_only INTEGER NOT NULL, created_at REAL NOT NULL, lifetime REAL, expires_at REAL, last_used_at REAL,
    revoked_at REAL
, version TEXT, shown_to TEXT, replaces TEXT);
INSERT INTO "tokens" VALUES('tok_3af0a1c4c48cc2ad','b0e61f8cb30f250b9541d84e276771ef2de283d156cfd93bd3add83115327fde','mem_1ce7bf019751b867','test',0,1.79821956192343139655e+09,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "tokens" VALUES('tok_d13d9f3ae3b0fa1e','ff5b3931e98be41ef92e758f3b018eba33cf9cc38cd281d53d686821083addbc','mem_e4bb2fd4b8562940','test',0,1.79821956192948460579e+09,NULL,NULL,1.79821956193454980848e+09,NULL,'0.2.0',NULL,NULL);
INSERT INTO "tokens" VALUES('tok_ff89dc6904eae155','34a8cd1113a5823367cf60d3e20f65f6e3e0d9c813a30acaa4ca19f7012805d9','mem_787d21fcbb0dabe5','ci',0,1.79821956193186473843e+09,7776000.0,1.80599556193186473844e+09,NULL,NULL,NULL,'mem_e4bb2fd4b8562940',NULL);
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
COMMIT;
