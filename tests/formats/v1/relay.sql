BEGIN TRANSACTION;
CREATE TABLE audit (
    seq INTEGER PRIMARY KEY, team_id TEXT NOT NULL, at REAL NOT NULL, actor TEXT NOT NULL, action TEXT NOT NULL,
    subject TEXT NOT NULL
);
INSERT INTO "audit" VALUES(1,'team_5fb8b046bdd2e151',1.79818307752914309507e+09,'(operator)','team.create','team');
INSERT INTO "audit" VALUES(2,'team_5fb8b046bdd2e151',1.79818307752914309507e+09,'(operator)','invite.create','inv_199187518d507153 for alice (admin)');
INSERT INTO "audit" VALUES(3,'team_5fb8b046bdd2e151',1.79818307756077098852e+09,'alice','member.join','tok_9da0bc4a313c6de9 with inv_199187518d507153');
INSERT INTO "audit" VALUES(4,'team_5fb8b046bdd2e151',1.79818307759326791758e+09,'alice','invite.create','inv_63e5da2da14a2139 for bob (member)');
INSERT INTO "audit" VALUES(5,'team_5fb8b046bdd2e151',1.79818307759717726712e+09,'bob','member.join','tok_87acf6e0776a8de5 with inv_63e5da2da14a2139');
CREATE TABLE deliveries (
    seq BIGINT NOT NULL, lane TEXT NOT NULL, inbox TEXT NOT NULL, member_id TEXT NOT NULL, sender TEXT NOT NULL,
    movable INTEGER NOT NULL, stage TEXT, status TEXT NOT NULL, reason TEXT, created_at REAL NOT NULL,
    settled_at REAL, PRIMARY KEY (seq, lane)
) WITHOUT ROWID;
INSERT INTO "deliveries" VALUES(1,'ses_bb7c103ce5501bc3','ses_bb7c103ce5501bc3','mem_092a47a0669ed250','ses_30cba5c2375c34ca',0,'ready','posted','given to the recipient''s Claude Code, which has not confirmed it',1.79818307905151128769e+09,NULL);
INSERT INTO "deliveries" VALUES(2,'ses_bb7c103ce5501bc3','ses_bb7c103ce5501bc3','mem_092a47a0669ed250','ses_30cba5c2375c34ca',0,'ready','posted','given to the recipient''s Claude Code, which has not confirmed it',1.79818307906078410146e+09,NULL);
INSERT INTO "deliveries" VALUES(3,'ses_bb7c103ce5501bc3','ses_bb7c103ce5501bc3','mem_092a47a0669ed250','ses_30cba5c2375c34ca',0,'held','held','the recipient holds incoming mail for review',1.79818308167658185954e+09,NULL);
CREATE TABLE invites (
    id TEXT PRIMARY KEY, hash TEXT NOT NULL UNIQUE, team_id TEXT NOT NULL, name TEXT NOT NULL, name_key TEXT NOT NULL,
    role TEXT NOT NULL, member_id TEXT, created_by TEXT, expires_at REAL NOT NULL, revoked_at REAL, token_id TEXT
);
INSERT INTO "invites" VALUES('inv_199187518d507153','ad58138ade79dc5da14e88f0d8200313110b8c4729f48c26486d83d3abbc211d','team_5fb8b046bdd2e151','alice','alice','admin',NULL,NULL,1.79878787752914309503e+09,NULL,'tok_9da0bc4a313c6de9');
INSERT INTO "invites" VALUES('inv_63e5da2da14a2139','f94d74653f056299170748284bc2c27ecf88e8e31942c7ad317676f1e5a755bb','team_5fb8b046bdd2e151','bob','bob','member',NULL,'mem_092a47a0669ed250',1.79878787759326791767e+09,NULL,'tok_87acf6e0776a8de5');
CREATE TABLE lanes (
    inbox TEXT NOT NULL, sender TEXT NOT NULL, waiting INTEGER NOT NULL, turn INTEGER NOT NULL,
    PRIMARY KEY (inbox, sender)
) WITHOUT ROWID;
INSERT INTO "lanes" VALUES('ses_bb7c103ce5501bc3','ses_30cba5c2375c34ca',3,1);
CREATE TABLE members (
    id TEXT PRIMARY KEY, team_id TEXT NOT NULL, name TEXT NOT NULL, name_key TEXT NOT NULL, role TEXT NOT NULL,
    inbound TEXT NOT NULL DEFAULT 'accept', created_at REAL NOT NULL, removed_at REAL,
    window_at REAL NOT NULL DEFAULT 0, window_sends INTEGER NOT NULL DEFAULT 0
);
INSERT INTO "members" VALUES('mem_092a47a0669ed250','team_5fb8b046bdd2e151','alice','alice','admin','hold',1.79818307756077098852e+09,NULL,0.0,0);
INSERT INTO "members" VALUES('mem_f201c14f9436522a','team_5fb8b046bdd2e151','bob','bob','member','accept',1.79818307759717726712e+09,NULL,1.79818307905151128769e+09,3);
CREATE TABLE messages (
    seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, from_session_id TEXT NOT NULL, from_member_id TEXT NOT NULL,
    from_name TEXT NOT NULL, address TEXT NOT NULL, kind TEXT NOT NULL, wake INTEGER NOT NULL, reply_to TEXT,
    thread_id TEXT, created_at REAL NOT NULL, fingerprint BIGINT NOT NULL, echo BIGINT NOT NULL,
    summary BLOB, body BLOB NOT NULL
);
INSERT INTO "messages" VALUES(1,'msg_d99e67b7a0668fcd9506','ses_30cba5c2375c34ca','mem_f201c14f9436522a','bobs','ses_bb7c103ce5501bc3','message',1,NULL,NULL,1.79818307905151128769e+09,784693001741523099,866424956466037210,NULL,X'72656164206265666F7265');
INSERT INTO "messages" VALUES(2,'msg_4b621ada412e727a2f2d','ses_30cba5c2375c34ca','mem_f201c14f9436522a','bobs','ses_bb7c103ce5501bc3','message',1,NULL,NULL,1.79818307906078410146e+09,762632992598765702,1023071634125056003,X'6974732073756D6D617279',X'756E72656164200020F09F9982');
INSERT INTO "messages" VALUES(3,'msg_c2b38de1473061bae65a','ses_30cba5c2375c34ca','mem_f201c14f9436522a','bobs','ses_bb7c103ce5501bc3','message',1,NULL,NULL,1.79818308167658185954e+09,472269486073342883,732806295067294415,NULL,X'68656C64');
CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "meta" VALUES('local_address','http://127.0.0.1:8787');
INSERT INTO "meta" VALUES('public_address','');
CREATE TABLE mutes (member_id TEXT NOT NULL, muted_id TEXT NOT NULL, PRIMARY KEY (muted_id, member_id));
CREATE TABLE schema_version (version INTEGER NOT NULL);
INSERT INTO "schema_version" VALUES(1);
CREATE TABLE sessions (
    id TEXT PRIMARY KEY, team_id TEXT NOT NULL, member_id TEXT NOT NULL, name TEXT NOT NULL,
    repo TEXT, branch TEXT, status TEXT, busy INTEGER NOT NULL DEFAULT 0, delivery TEXT NOT NULL,
    epoch INTEGER NOT NULL DEFAULT 0, lease_until REAL NOT NULL DEFAULT 0, active_at REAL NOT NULL,
    window_at REAL NOT NULL DEFAULT 0, window_sends INTEGER NOT NULL DEFAULT 0
);
INSERT INTO "sessions" VALUES('cli_092a47a0669ed250','team_5fb8b046bdd2e151','mem_092a47a0669ed250','terminal',NULL,NULL,NULL,0,'terminal',0,0.0,1.79818307756077098852e+09,0.0,0);
INSERT INTO "sessions" VALUES('cli_f201c14f9436522a','team_5fb8b046bdd2e151','mem_f201c14f9436522a','terminal',NULL,NULL,NULL,0,'terminal',0,0.0,1.79818307759717726712e+09,0.0,0);
INSERT INTO "sessions" VALUES('ses_30cba5c2375c34ca','team_5fb8b046bdd2e151','mem_f201c14f9436522a','bobs',NULL,NULL,NULL,0,'inbox',1,1.79818316760447311397e+09,1.79818308167658185954e+09,1.79818307905151128769e+09,3);
INSERT INTO "sessions" VALUES('ses_bb7c103ce5501bc3','team_5fb8b046bdd2e151','mem_092a47a0669ed250','work',NULL,NULL,'kept status',0,'socket-unconfirmed',1,1.79818316903979897496e+09,1.79818307902440977091e+09,0.0,0);
CREATE TABLE streams (id TEXT PRIMARY KEY, member_id TEXT NOT NULL, holder TEXT NOT NULL, lease_until REAL NOT NULL);
INSERT INTO "streams" VALUES('ses_bb7c103ce5501bc3','mem_092a47a0669ed250','str_819804706cdf9e38',1.79818316903784418108e+09);
CREATE TABLE teams (id TEXT PRIMARY KEY, name TEXT NOT NULL, name_key TEXT NOT NULL UNIQUE, created_at REAL NOT NULL);
INSERT INTO "teams" VALUES('team_5fb8b046bdd2e151','team','team',1.79818307752914309507e+09);
CREATE TABLE tokens (
    id TEXT PRIMARY KEY, hash TEXT NOT NULL UNIQUE, member_id TEXT NOT NULL, name TEXT NOT NULL,
    send_only INTEGER NOT NULL, created_at REAL NOT NULL, lifetime REAL, expires_at REAL, last_used_at REAL,
    revoked_at REAL
);
INSERT INTO "tokens" VALUES('tok_9da0bc4a313c6de9','52daa7dbdf9afde6749187619671cf5c6c7f09c1aab6b72db95fdd563909dda7','mem_092a47a0669ed250','laptop',0,1.79818307756077098852e+09,NULL,NULL,1.79818307759000420567e+09,NULL);
INSERT INTO "tokens" VALUES('tok_87acf6e0776a8de5','abcecb0c8848ef902959acd8b0f74bb5145c282ba61f2ad9d5185d52306e02fa','mem_f201c14f9436522a','laptop',0,1.79818307759717726712e+09,NULL,NULL,1.79818307760123229023e+09,NULL);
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
COMMIT;
