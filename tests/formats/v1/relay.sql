BEGIN TRANSACTION;
CREATE TABLE audit (
    seq INTEGER PRIMARY KEY, team_id TEXT NOT NULL, at REAL NOT NULL, actor TEXT NOT NULL, action TEXT NOT NULL,
    subject TEXT NOT NULL
);
INSERT INTO "audit" VALUES(1,'team_1c511acb0ff45f43',1.79818272799145317079e+09,'(operator)','team.create','team');
INSERT INTO "audit" VALUES(2,'team_1c511acb0ff45f43',1.79818272799145317079e+09,'(operator)','invite.create','inv_dbc5f8a20497a59b for alice (admin)');
INSERT INTO "audit" VALUES(3,'team_1c511acb0ff45f43',1.79818272804668331148e+09,'alice','member.join','tok_78ff21933e786fb1 with inv_dbc5f8a20497a59b');
INSERT INTO "audit" VALUES(4,'team_1c511acb0ff45f43',1.79818272809665966041e+09,'alice','invite.create','inv_d974b337a59ce81a for bob (member)');
INSERT INTO "audit" VALUES(5,'team_1c511acb0ff45f43',1.79818272810198426245e+09,'bob','member.join','tok_3abb8c5895d4bcb9 with inv_d974b337a59ce81a');
CREATE TABLE deliveries (
    seq BIGINT NOT NULL, lane TEXT NOT NULL, inbox TEXT NOT NULL, member_id TEXT NOT NULL, sender TEXT NOT NULL,
    movable INTEGER NOT NULL, stage TEXT, status TEXT NOT NULL, reason TEXT, created_at REAL NOT NULL,
    settled_at REAL, PRIMARY KEY (seq, lane)
) WITHOUT ROWID;
INSERT INTO "deliveries" VALUES(1,'ses_c5e9c970e7417043','ses_c5e9c970e7417043','mem_4c93dc8af1a61455','ses_cafe5d8fd4a06692',0,'held','held','the recipient holds incoming mail for review',1.79818273080997800827e+09,NULL);
INSERT INTO "deliveries" VALUES(2,'ses_c5e9c970e7417043','ses_c5e9c970e7417043','mem_4c93dc8af1a61455','ses_cafe5d8fd4a06692',0,'held','held','the recipient holds incoming mail for review',1.79818273082207727431e+09,NULL);
INSERT INTO "deliveries" VALUES(3,'ses_c5e9c970e7417043','ses_c5e9c970e7417043','mem_4c93dc8af1a61455','ses_cafe5d8fd4a06692',0,'held','held','the recipient holds incoming mail for review',1.79818273298269629481e+09,NULL);
CREATE TABLE invites (
    id TEXT PRIMARY KEY, hash TEXT NOT NULL UNIQUE, team_id TEXT NOT NULL, name TEXT NOT NULL, name_key TEXT NOT NULL,
    role TEXT NOT NULL, member_id TEXT, created_by TEXT, expires_at REAL NOT NULL, revoked_at REAL, token_id TEXT
);
INSERT INTO "invites" VALUES('inv_dbc5f8a20497a59b','50ac305a5f8b3f376570c2350c7bc886e65a36eedfa2adaa5eb71fdcfadfacd5','team_1c511acb0ff45f43','alice','alice','admin',NULL,NULL,1.79878752799145317075e+09,NULL,'tok_78ff21933e786fb1');
INSERT INTO "invites" VALUES('inv_d974b337a59ce81a','291b11ae93c3e6ac3ac13086af1ed359e55e23706daa1f45bcc4cf8ee0465102','team_1c511acb0ff45f43','bob','bob','member',NULL,'mem_4c93dc8af1a61455',1.79878752809665966036e+09,NULL,'tok_3abb8c5895d4bcb9');
CREATE TABLE lanes (
    inbox TEXT NOT NULL, sender TEXT NOT NULL, waiting INTEGER NOT NULL, turn INTEGER NOT NULL,
    PRIMARY KEY (inbox, sender)
) WITHOUT ROWID;
INSERT INTO "lanes" VALUES('ses_c5e9c970e7417043','ses_cafe5d8fd4a06692',3,1);
CREATE TABLE members (
    id TEXT PRIMARY KEY, team_id TEXT NOT NULL, name TEXT NOT NULL, name_key TEXT NOT NULL, role TEXT NOT NULL,
    inbound TEXT NOT NULL DEFAULT 'accept', created_at REAL NOT NULL, removed_at REAL,
    window_at REAL NOT NULL DEFAULT 0, window_sends INTEGER NOT NULL DEFAULT 0
);
INSERT INTO "members" VALUES('mem_4c93dc8af1a61455','team_1c511acb0ff45f43','alice','alice','admin','hold',1.79818272804668331148e+09,NULL,0.0,0);
INSERT INTO "members" VALUES('mem_1303258972cd7c60','team_1c511acb0ff45f43','bob','bob','member','accept',1.79818272810198426245e+09,NULL,1.79818273080997800827e+09,3);
CREATE TABLE messages (
    seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, from_session_id TEXT NOT NULL, from_member_id TEXT NOT NULL,
    from_name TEXT NOT NULL, address TEXT NOT NULL, kind TEXT NOT NULL, wake INTEGER NOT NULL, reply_to TEXT,
    thread_id TEXT, created_at REAL NOT NULL, fingerprint BIGINT NOT NULL, echo BIGINT NOT NULL,
    summary BLOB, body BLOB NOT NULL
);
INSERT INTO "messages" VALUES(1,'msg_65ed11f288c98e8b401b','ses_cafe5d8fd4a06692','mem_1303258972cd7c60','bobs','ses_c5e9c970e7417043','message',1,NULL,NULL,1.79818273080997800827e+09,870542951872530326,420647523391848259,NULL,X'72656164206265666F7265');
INSERT INTO "messages" VALUES(2,'msg_7bd4e52af4f153dd6eb5','ses_cafe5d8fd4a06692','mem_1303258972cd7c60','bobs','ses_c5e9c970e7417043','message',1,NULL,NULL,1.79818273082207727431e+09,497810862176029268,721083899707710232,X'6974732073756D6D617279',X'756E72656164200020F09F9982');
INSERT INTO "messages" VALUES(3,'msg_747077d28b9526713408','ses_cafe5d8fd4a06692','mem_1303258972cd7c60','bobs','ses_c5e9c970e7417043','message',1,NULL,NULL,1.79818273298269629481e+09,642499224159837431,387325724201102673,NULL,X'68656C64');
CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "meta" VALUES('local_address','http://127.0.0.1:8787');
INSERT INTO "meta" VALUES('public_address','');
CREATE TABLE mutes (member_id TEXT NOT NULL, muted_id TEXT NOT NULL, PRIMARY KEY (member_id, muted_id));
CREATE TABLE schema_version (version INTEGER NOT NULL);
INSERT INTO "schema_version" VALUES(1);
CREATE TABLE sessions (
    id TEXT PRIMARY KEY, team_id TEXT NOT NULL, member_id TEXT NOT NULL, name TEXT NOT NULL,
    repo TEXT, branch TEXT, status TEXT, busy INTEGER NOT NULL DEFAULT 0, delivery TEXT NOT NULL,
    epoch INTEGER NOT NULL DEFAULT 0, lease_until REAL NOT NULL DEFAULT 0, active_at REAL NOT NULL,
    window_at REAL NOT NULL DEFAULT 0, window_sends INTEGER NOT NULL DEFAULT 0
);
INSERT INTO "sessions" VALUES('cli_4c93dc8af1a61455','team_1c511acb0ff45f43','mem_4c93dc8af1a61455','terminal',NULL,NULL,NULL,0,'terminal',0,0.0,1.79818272804668331148e+09,0.0,0);
INSERT INTO "sessions" VALUES('cli_1303258972cd7c60','team_1c511acb0ff45f43','mem_1303258972cd7c60','terminal',NULL,NULL,NULL,0,'terminal',0,0.0,1.79818272810198426245e+09,0.0,0);
INSERT INTO "sessions" VALUES('ses_cafe5d8fd4a06692','team_1c511acb0ff45f43','mem_1303258972cd7c60','bobs',NULL,NULL,NULL,0,'inbox',1,1.79818281811099100111e+09,1.79818273298269629481e+09,1.79818273080997800827e+09,3);
INSERT INTO "sessions" VALUES('ses_c5e9c970e7417043','team_1c511acb0ff45f43','mem_4c93dc8af1a61455','work',NULL,NULL,'kept status',0,'socket-unconfirmed',1,1.79818282079931116099e+09,1.79818273077309012412e+09,0.0,0);
CREATE TABLE streams (id TEXT PRIMARY KEY, member_id TEXT NOT NULL, holder TEXT NOT NULL, lease_until REAL NOT NULL);
INSERT INTO "streams" VALUES('ses_c5e9c970e7417043','mem_4c93dc8af1a61455','str_68c4936b16891c61',1.79818282079404926296e+09);
CREATE TABLE teams (id TEXT PRIMARY KEY, name TEXT NOT NULL, name_key TEXT NOT NULL UNIQUE, created_at REAL NOT NULL);
INSERT INTO "teams" VALUES('team_1c511acb0ff45f43','team','team',1.79818272799145317079e+09);
CREATE TABLE tokens (
    id TEXT PRIMARY KEY, hash TEXT NOT NULL UNIQUE, member_id TEXT NOT NULL, name TEXT NOT NULL,
    send_only INTEGER NOT NULL, created_at REAL NOT NULL, lifetime REAL, expires_at REAL, last_used_at REAL,
    revoked_at REAL
);
INSERT INTO "tokens" VALUES('tok_78ff21933e786fb1','7c148e3f59e17be03c4844c70cf2c8b8a2d8942eb63942246c9e66f56d5d9a3b','mem_4c93dc8af1a61455','laptop',0,1.79818272804668331148e+09,NULL,NULL,1.79818272809323501581e+09,NULL);
INSERT INTO "tokens" VALUES('tok_3abb8c5895d4bcb9','ab93bc7d18b70b0c21ba94dfc0068716bac6334f1ae373008ef6718d27da0721','mem_1303258972cd7c60','laptop',0,1.79818272810198426245e+09,NULL,NULL,1.7981827281074986458e+09,NULL);
CREATE TABLE wakeups (seq INTEGER PRIMARY KEY, at REAL NOT NULL, node TEXT NOT NULL, topics TEXT NOT NULL);
CREATE UNIQUE INDEX members_by_name ON members (team_id, name_key) WHERE removed_at IS NULL;
CREATE INDEX tokens_by_member ON tokens (member_id);
CREATE INDEX sessions_by_team ON sessions (team_id);
CREATE INDEX sessions_by_member ON sessions (member_id);
CREATE INDEX streams_by_member ON streams (member_id);
CREATE INDEX messages_by_sender ON messages (from_member_id, seq);
CREATE INDEX messages_by_thread ON messages (thread_id) WHERE thread_id IS NOT NULL;
CREATE INDEX messages_by_echo ON messages (from_session_id, echo, created_at);
CREATE INDEX deliveries_by_member ON deliveries (member_id, seq);
CREATE INDEX deliveries_waiting ON deliveries (inbox, seq) WHERE stage IS NOT NULL;
CREATE INDEX lanes_by_sender ON lanes (sender);
CREATE INDEX audit_by_team ON audit (team_id, seq);
COMMIT;
