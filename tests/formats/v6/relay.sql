BEGIN TRANSACTION;
CREATE TABLE aliases (
    team_id TEXT NOT NULL, alias_key TEXT NOT NULL, alias TEXT NOT NULL, member_id TEXT NOT NULL,
    PRIMARY KEY (team_id, alias_key)
);
INSERT INTO "aliases" VALUES('team_d86b756e83189634','bob@example.com','bob@example.com','mem_eaaec3e96c31092f');
CREATE TABLE attachments (
    seq BIGINT NOT NULL, place INTEGER NOT NULL, file_id TEXT NOT NULL, PRIMARY KEY (seq, place)
) WITHOUT ROWID;
INSERT INTO "attachments" VALUES(1,0,'file_fa91c916e5f4e47a');
CREATE TABLE audit (
    seq INTEGER PRIMARY KEY, team_id TEXT NOT NULL, at REAL NOT NULL, actor TEXT NOT NULL, action TEXT NOT NULL,
    subject TEXT NOT NULL
);
INSERT INTO "audit" VALUES(1,'team_d86b756e83189634',1.79822225816301846509e+09,'(operator)','team.create','team');
INSERT INTO "audit" VALUES(2,'team_d86b756e83189634',1.79822225816301846509e+09,'(operator)','invite.create','inv_f8d1bcb77eaff3c1 for alice (admin)');
INSERT INTO "audit" VALUES(3,'team_d86b756e83189634',1.79822225824509358401e+09,'alice','member.join','tok_843e74305cf29178 with inv_f8d1bcb77eaff3c1');
INSERT INTO "audit" VALUES(4,'team_d86b756e83189634',1.79822225827209854123e+09,'alice','invite.create','inv_41313e77282f8a84 for bob (member)');
INSERT INTO "audit" VALUES(5,'team_d86b756e83189634',1.79822225828115963936e+09,'bob','member.join','tok_538a6646065919bb with inv_41313e77282f8a84');
INSERT INTO "audit" VALUES(6,'team_d86b756e83189634',1.79822225830680513386e+09,'alice','invite.create','inv_719502e45fd394a8 for carol (member)');
INSERT INTO "audit" VALUES(7,'team_d86b756e83189634',1.79822225831367683412e+09,'carol','member.join','tok_0c15b33edca805f4 with inv_719502e45fd394a8');
INSERT INTO "audit" VALUES(8,'team_d86b756e83189634',1.79822225832452344896e+09,'bob','alias.add','bob@example.com to bob');
CREATE TABLE channels (
    team_id TEXT NOT NULL, name TEXT NOT NULL, created_by TEXT NOT NULL, created_at REAL NOT NULL,
    PRIMARY KEY (team_id, name)
) WITHOUT ROWID;
INSERT INTO "channels" VALUES('team_d86b756e83189634','release','mem_911910c23e1c33fb',1.79822225838888978956e+09);
CREATE TABLE deliveries (
    seq BIGINT NOT NULL, lane TEXT NOT NULL, inbox TEXT NOT NULL, member_id TEXT NOT NULL, sender TEXT NOT NULL,
    movable INTEGER NOT NULL, stage TEXT, status TEXT NOT NULL, reason TEXT, created_at REAL NOT NULL,
    settled_at REAL, repo TEXT, PRIMARY KEY (seq, lane)
) WITHOUT ROWID;
INSERT INTO "deliveries" VALUES(1,'ses_816bfaa3ed1d84fa','ses_816bfaa3ed1d84fa','mem_eaaec3e96c31092f','cli_ad84ed6dad62f1d5',0,NULL,'delivered',NULL,1.79822225836398458479e+09,1.79822225837715244291e+09,NULL);
INSERT INTO "deliveries" VALUES(2,'mem_911910c23e1c33fb','mem_911910c23e1c33fb','mem_911910c23e1c33fb','cli_ad84ed6dad62f1d5',1,'ready','accepted',NULL,1.79822225838403654098e+09,NULL,NULL);
INSERT INTO "deliveries" VALUES(2,'ses_816bfaa3ed1d84fa','ses_816bfaa3ed1d84fa','mem_eaaec3e96c31092f','cli_ad84ed6dad62f1d5',1,'ready','accepted',NULL,1.79822225838403654098e+09,NULL,NULL);
INSERT INTO "deliveries" VALUES(4,'ses_816bfaa3ed1d84fa','ses_816bfaa3ed1d84fa','mem_eaaec3e96c31092f','board',0,'ready','accepted',NULL,1.79822225842469763756e+09,NULL,NULL);
CREATE TABLE file_chunks (
    file_id TEXT NOT NULL, start BIGINT NOT NULL, content BLOB NOT NULL,
    PRIMARY KEY (file_id, start)
);
INSERT INTO "file_chunks" VALUES('file_fa91c916e5f4e47a',0,X'6C696E6500FF0A');
CREATE TABLE files (
    id TEXT PRIMARY KEY, team_id TEXT NOT NULL, member_id TEXT NOT NULL, name TEXT NOT NULL,
    size BIGINT NOT NULL, sha256 TEXT NOT NULL, state TEXT NOT NULL, expires_at REAL
);
INSERT INTO "files" VALUES('file_fa91c916e5f4e47a','team_d86b756e83189634','mem_ad84ed6dad62f1d5','build.log',7,'8cca4a4a68517f31d7adde9a0c4908f4da2934fa37565876ba5981092cf787ad','stored',NULL);
CREATE TABLE invites (
    id TEXT PRIMARY KEY, hash TEXT NOT NULL UNIQUE, team_id TEXT NOT NULL, name TEXT NOT NULL, name_key TEXT NOT NULL,
    role TEXT NOT NULL, member_id TEXT, created_by TEXT, expires_at REAL NOT NULL, revoked_at REAL, token_id TEXT
);
INSERT INTO "invites" VALUES('inv_f8d1bcb77eaff3c1','327ac2ba0f1925bf9008712a85762b94d9656537c7d0972e341f6da9da5ae6e5','team_d86b756e83189634','alice','alice','admin',NULL,NULL,1.79882705816301846505e+09,NULL,'tok_843e74305cf29178');
INSERT INTO "invites" VALUES('inv_41313e77282f8a84','27e7f1d9ce3557ca457e2ff29989d4256905ff9a71c46b0cb27aa3917e624ddd','team_d86b756e83189634','bob','bob','member',NULL,'mem_ad84ed6dad62f1d5',1.79882705827209854127e+09,NULL,'tok_538a6646065919bb');
INSERT INTO "invites" VALUES('inv_719502e45fd394a8','dd90303475e3eee2b261067fb5543af049067add05599b0bf4aeeb52c8d06cb3','team_d86b756e83189634','carol','carol','member',NULL,'mem_ad84ed6dad62f1d5',1.79882705830680513382e+09,NULL,'tok_0c15b33edca805f4');
CREATE TABLE lanes (
    inbox TEXT NOT NULL, sender TEXT NOT NULL, waiting INTEGER NOT NULL, turn INTEGER NOT NULL, turn_at REAL NOT NULL DEFAULT 0, last_seq BIGINT NOT NULL DEFAULT 0, trail TEXT NOT NULL DEFAULT '', circle TEXT NOT NULL DEFAULT '', ring_turns INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (inbox, sender)
) WITHOUT ROWID;
INSERT INTO "lanes" VALUES('mem_911910c23e1c33fb','cli_ad84ed6dad62f1d5',1,1,1.79822225838403654098e+09,2,'','cli_ad84ed6dad62f1d5 ses_816bfaa3ed1d84fa mem_911910c23e1c33fb',0);
INSERT INTO "lanes" VALUES('ses_816bfaa3ed1d84fa','cli_ad84ed6dad62f1d5',1,1,1.79822225838403654098e+09,2,'','cli_ad84ed6dad62f1d5 ses_816bfaa3ed1d84fa mem_911910c23e1c33fb',0);
CREATE TABLE members (
    id TEXT PRIMARY KEY, team_id TEXT NOT NULL, name TEXT NOT NULL, name_key TEXT NOT NULL, role TEXT NOT NULL,
    inbound TEXT NOT NULL DEFAULT 'accept', created_at REAL NOT NULL, removed_at REAL,
    window_at REAL NOT NULL DEFAULT 0, window_sends INTEGER NOT NULL DEFAULT 0
);
INSERT INTO "members" VALUES('mem_ad84ed6dad62f1d5','team_d86b756e83189634','alice','alice','admin','accept',1.79822225824509358401e+09,NULL,1.79822225836398458479e+09,3);
INSERT INTO "members" VALUES('mem_eaaec3e96c31092f','team_d86b756e83189634','bob','bob','member','accept',1.79822225828115963936e+09,NULL,0.0,0);
INSERT INTO "members" VALUES('mem_911910c23e1c33fb','team_d86b756e83189634','carol','carol','member','accept',1.79822225831367683412e+09,NULL,1.79822225839725828165e+09,1);
CREATE TABLE messages (
    seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, from_session_id TEXT NOT NULL, from_member_id TEXT NOT NULL,
    from_name TEXT NOT NULL, address TEXT NOT NULL, kind TEXT NOT NULL, wake INTEGER NOT NULL, reply_to TEXT,
    thread_id TEXT, created_at REAL NOT NULL, fingerprint BIGINT NOT NULL, echo BIGINT NOT NULL,
    summary BLOB, body BLOB NOT NULL
, for_person INTEGER NOT NULL DEFAULT 0, traits INTEGER NOT NULL DEFAULT 0);
INSERT INTO "messages" VALUES(1,'msg_1f3e10f267e350f0f622','cli_ad84ed6dad62f1d5','mem_ad84ed6dad62f1d5','terminal','ses_816bfaa3ed1d84fa','message',1,NULL,NULL,1.79822225836398458479e+09,632944552588384707,535254305990029308,NULL,X'546865206C6F6720666F722074656E616E745F6964',0,8);
INSERT INTO "messages" VALUES(2,'msg_28acf90c42f102e3cbfc','cli_ad84ed6dad62f1d5','mem_ad84ed6dad62f1d5','terminal','@bob,@carol','message',1,NULL,NULL,1.79822225838403654098e+09,53029023460004188,8402234287953593,NULL,X'466F72207468652067726F7570',0,1);
INSERT INTO "messages" VALUES(3,'msg_dfe94339e940521aff99','cli_911910c23e1c33fb','mem_911910c23e1c33fb','terminal','#release','message',0,NULL,NULL,1.79822225839725828165e+09,900809228498868972,733668382392450747,NULL,X'436166C3A920E983A8E7BDB220697320646F6E65',0,2);
INSERT INTO "messages" VALUES(4,'msg_0dffc63022c9ba30b069','cli_ad84ed6dad62f1d5','mem_ad84ed6dad62f1d5','terminal','#general','message',0,NULL,NULL,1.79822225842469763756e+09,855053034787941476,422398346718697621,NULL,X'4465706C6F7920667265657A65',0,6);
CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE mutes (member_id TEXT NOT NULL, muted_id TEXT NOT NULL, PRIMARY KEY (muted_id, member_id));
CREATE TABLE pins (
    seq BIGINT PRIMARY KEY, team_id TEXT NOT NULL, scope TEXT NOT NULL,
    expires_at REAL NOT NULL, ended_at REAL
) WITHOUT ROWID;
INSERT INTO "pins" VALUES(4,'team_d86b756e83189634','#general',1.79830865842469763762e+09,NULL);
CREATE TABLE posts (
    seq BIGINT PRIMARY KEY, team_id TEXT NOT NULL, channel TEXT NOT NULL,
    created_at REAL NOT NULL, has_copies INTEGER NOT NULL
) WITHOUT ROWID;
INSERT INTO "posts" VALUES(3,'team_d86b756e83189634','release',1.79822225839725828165e+09,1);
INSERT INTO "posts" VALUES(4,'team_d86b756e83189634','general',1.79822225842469763756e+09,1);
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
INSERT INTO "schema_version" VALUES(6);
CREATE TABLE search_hours (
    team_id TEXT NOT NULL,
    hour BIGINT NOT NULL,
    first_seq BIGINT NOT NULL,
    last_seq BIGINT NOT NULL,
    PRIMARY KEY (team_id, hour)
) WITHOUT ROWID;
INSERT INTO "search_hours" VALUES('team_d86b756e83189634',499506,1,3);
CREATE VIRTUAL TABLE search_index USING fts5(terms, tokenize = "ascii tokenchars '_'", detail = none, columnsize = 0);
INSERT INTO search_index (rowid, terms) VALUES(1,'_mem_ad84ed6dad62f1d5 _mem_eaaec3e96c31092f the tenant log_for for_tenant the_log id tenant_id for log');
INSERT INTO search_index (rowid, terms) VALUES(2,'_mem_911910c23e1c33fb _mem_ad84ed6dad62f1d5 _mem_eaaec3e96c31092f for_the the for the_group group');
INSERT INTO search_index (rowid, terms) VALUES(3,'_mem_911910c23e1c33fb _posts_team_d86b756e83189634 _channel_99ab92f61a65829d 署 done is 署_is is_done 部 cafe_部 部_署 cafe');
CREATE TABLE search_progress (member_id TEXT PRIMARY KEY, seq BIGINT NOT NULL) WITHOUT ROWID;
INSERT INTO "search_progress" VALUES('mem_911910c23e1c33fb',3);
INSERT INTO "search_progress" VALUES('mem_ad84ed6dad62f1d5',2);
CREATE TABLE sessions (
    id TEXT PRIMARY KEY, team_id TEXT NOT NULL, member_id TEXT NOT NULL, name TEXT NOT NULL,
    repo TEXT, branch TEXT, status TEXT, busy INTEGER NOT NULL DEFAULT 0, delivery TEXT NOT NULL,
    epoch INTEGER NOT NULL DEFAULT 0, lease_until REAL NOT NULL DEFAULT 0, active_at REAL NOT NULL,
    window_at REAL NOT NULL DEFAULT 0, window_sends INTEGER NOT NULL DEFAULT 0
, version TEXT, host TEXT, blocked TEXT, one_shot INTEGER NOT NULL DEFAULT 0, token_id TEXT, lapses_at REAL, shows INTEGER NOT NULL DEFAULT 0);
INSERT INTO "sessions" VALUES('cli_ad84ed6dad62f1d5','team_d86b756e83189634','mem_ad84ed6dad62f1d5','terminal',NULL,NULL,NULL,0,'terminal',0,0.0,1.79822225842469763756e+09,1.79822225836398458479e+09,3,NULL,NULL,NULL,0,NULL,NULL,0);
INSERT INTO "sessions" VALUES('cli_eaaec3e96c31092f','team_d86b756e83189634','mem_eaaec3e96c31092f','terminal',NULL,NULL,NULL,0,'terminal',0,0.0,1.79822225828115963936e+09,0.0,0,NULL,NULL,NULL,0,NULL,NULL,0);
INSERT INTO "sessions" VALUES('cli_911910c23e1c33fb','team_d86b756e83189634','mem_911910c23e1c33fb','terminal',NULL,NULL,NULL,0,'terminal',0,0.0,1.79822225839725828165e+09,1.79822225839725828165e+09,1,NULL,NULL,NULL,0,NULL,NULL,0);
INSERT INTO "sessions" VALUES('ses_816bfaa3ed1d84fa','team_d86b756e83189634','mem_eaaec3e96c31092f','work',NULL,NULL,NULL,0,'socket',1,1.79822234831711387633e+09,1.79822225831711387635e+09,0.0,0,NULL,NULL,NULL,0,'tok_538a6646065919bb',1.79822234831711387633e+09,15);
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
INSERT INTO "subscriptions" VALUES('team_d86b756e83189634','release','mem_911910c23e1c33fb');
CREATE TABLE teams (id TEXT PRIMARY KEY, name TEXT NOT NULL, name_key TEXT NOT NULL UNIQUE, created_at REAL NOT NULL);
INSERT INTO "teams" VALUES('team_d86b756e83189634','team','team',1.79822225816301846509e+09);
CREATE TABLE tokens (
    id TEXT PRIMARY KEY, hash TEXT NOT NULL UNIQUE, member_id TEXT NOT NULL, name TEXT NOT NULL,
    send_only INTEGER NOT NULL, created_at REAL NOT NULL, lifetime REAL, expires_at REAL, last_used_at REAL,
    revoked_at REAL
, version TEXT, shown_to TEXT, replaces TEXT);
INSERT INTO "tokens" VALUES('tok_843e74305cf29178','07fdd88c3e62efe63e3a18be74170a87d1a29b529402d6b2523f8b62ec443095','mem_ad84ed6dad62f1d5','test',0,1.79822225824509358401e+09,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "tokens" VALUES('tok_538a6646065919bb','915c83c2604df153598609e3705fedd703aaa0d6a76a278964a553bb9021c189','mem_eaaec3e96c31092f','test',0,1.79822225828115963936e+09,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "tokens" VALUES('tok_0c15b33edca805f4','68f50fb533d7cd7713d0dfdb53bc6f4edefdae7bfb6101b0dfdab3707fba02ff','mem_911910c23e1c33fb','test',0,1.79822225831367683412e+09,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
CREATE TABLE wakeups (seq INTEGER PRIMARY KEY, at REAL NOT NULL, node TEXT NOT NULL, topics TEXT NOT NULL);
CREATE INDEX attachments_by_file ON attachments (file_id)
;
CREATE INDEX audit_by_team ON audit (team_id, seq);
CREATE INDEX deliveries_by_member ON deliveries (member_id, seq);
CREATE INDEX deliveries_by_repo ON deliveries (repo) WHERE repo IS NOT NULL AND stage IS NOT NULL;
CREATE INDEX deliveries_waiting ON deliveries (inbox, seq) WHERE stage IS NOT NULL;
CREATE INDEX files_by_content ON files (member_id, sha256);
CREATE INDEX files_by_team ON files (team_id, state, size, expires_at);
CREATE INDEX files_expiring ON files (member_id, expires_at) WHERE expires_at IS NOT NULL;
CREATE INDEX lanes_by_sender ON lanes (sender);
CREATE INDEX lanes_in_circles ON lanes (sender) WHERE circle <> '';
CREATE UNIQUE INDEX members_by_name ON members (team_id, name_key) WHERE removed_at IS NULL;
CREATE INDEX members_by_team ON members (team_id, name_key);
CREATE INDEX messages_by_echo ON messages (echo, created_at);
CREATE INDEX messages_by_sender ON messages (from_member_id, seq);
CREATE INDEX messages_by_thread ON messages (thread_id) WHERE thread_id IS NOT NULL;
CREATE INDEX mutes_by_member ON mutes (member_id);
CREATE INDEX pins_in_force ON pins (team_id, scope) WHERE ended_at IS NULL;
CREATE INDEX posts_by_age ON posts (team_id, has_copies, created_at);
CREATE INDEX posts_by_channel ON posts (team_id, channel, seq);
CREATE INDEX questions_by_sender ON messages (from_session_id, created_at) WHERE kind = 'question';
CREATE INDEX questions_by_time ON messages (created_at) WHERE kind = 'question';
CREATE INDEX sessions_by_member ON sessions (member_id);
CREATE INDEX sessions_by_team ON sessions (team_id);
CREATE INDEX sessions_leased ON sessions (team_id) WHERE lapses_at IS NOT NULL;
CREATE INDEX skips_by_member ON skips (member_id);
CREATE INDEX streams_by_member ON streams (member_id);
CREATE INDEX tokens_by_member ON tokens (member_id);
COMMIT;
