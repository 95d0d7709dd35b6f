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
INSERT INTO "audit" VALUES(1,'team_5e3bc3efe1c279b1',1.79860629728877019885e+09,'(operator)','team.create','team');
INSERT INTO "audit" VALUES(2,'team_5e3bc3efe1c279b1',1.79860629728877019885e+09,'(operator)','invite.create','inv_74d110ff2feaab64 for alice (admin)');
INSERT INTO "audit" VALUES(3,'team_5e3bc3efe1c279b1',1.79860629733261036871e+09,'alice','member.join','tok_a4330a003407d859 with inv_74d110ff2feaab64');
INSERT INTO "audit" VALUES(4,'team_5e3bc3efe1c279b1',1798606297.35735,'alice','invite.create','inv_8bf3cba9db7ad35b for m0 (member)');
INSERT INTO "audit" VALUES(5,'team_5e3bc3efe1c279b1',1.79860629737118053435e+09,'m0','member.join','tok_2c50e79e98e7ea8d with inv_8bf3cba9db7ad35b');
INSERT INTO "audit" VALUES(6,'team_5e3bc3efe1c279b1',1.79860629739816236497e+09,'alice','invite.create','inv_2965f6711d41f7ba for m1 (member)');
INSERT INTO "audit" VALUES(7,'team_5e3bc3efe1c279b1',1.7986062974188585282e+09,'m1','member.join','tok_d686cdb104eac023 with inv_2965f6711d41f7ba');
INSERT INTO "audit" VALUES(8,'team_5e3bc3efe1c279b1',1.79860629745152020451e+09,'alice','invite.create','inv_4ba2fe1e2f341c41 for m2 (member)');
INSERT INTO "audit" VALUES(9,'team_5e3bc3efe1c279b1',1.79860629746650052072e+09,'m2','member.join','tok_79d29438d9dd2cb5 with inv_4ba2fe1e2f341c41');
INSERT INTO "audit" VALUES(10,'team_5e3bc3efe1c279b1',1.79860629749845790867e+09,'alice','invite.create','inv_01126e8457be9a37 for m3 (member)');
INSERT INTO "audit" VALUES(11,'team_5e3bc3efe1c279b1',1.79860629751800227163e+09,'m3','member.join','tok_3460cb491fe8679e with inv_01126e8457be9a37');
INSERT INTO "audit" VALUES(12,'team_5e3bc3efe1c279b1',1.79860629753473305701e+09,'alice','invite.create','inv_5607b7fff4579316 for m4 (member)');
INSERT INTO "audit" VALUES(13,'team_5e3bc3efe1c279b1',1.79860629754199171067e+09,'m4','member.join','tok_e6e70931dd4fff11 with inv_5607b7fff4579316');
CREATE TABLE browsers (token_id TEXT PRIMARY KEY, device_id TEXT);
CREATE TABLE channel_marks (
    member_id TEXT NOT NULL, channel TEXT NOT NULL, seq BIGINT NOT NULL,
    PRIMARY KEY (member_id, channel)
) WITHOUT ROWID;
CREATE TABLE channels (
    team_id TEXT NOT NULL, name TEXT NOT NULL, created_by TEXT NOT NULL, created_at REAL NOT NULL,
    PRIMARY KEY (team_id, name)
) WITHOUT ROWID;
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
INSERT INTO "deliveries" VALUES(1,'ses_3d0829d4f5a796d8','ses_3d0829d4f5a796d8','mem_dc2334fa5542111e','cli_091b420d4d6a630c',0,'ready','accepted',NULL,1.79860629765262293811e+09,NULL,NULL);
INSERT INTO "deliveries" VALUES(1,'ses_7ea3a425f25314fa','ses_7ea3a425f25314fa','mem_6b1f80a16d570915','cli_091b420d4d6a630c',0,'ready','accepted',NULL,1.79860629765262293811e+09,NULL,NULL);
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
INSERT INTO "invites" VALUES('inv_74d110ff2feaab64','b75f40b94a8e53851488f3e443a3e8ca738487e954dfaebb31bcbe0761e7c214','team_5e3bc3efe1c279b1','alice','alice','admin',NULL,NULL,1.79921109728877019881e+09,NULL,'tok_a4330a003407d859');
INSERT INTO "invites" VALUES('inv_8bf3cba9db7ad35b','20a616e9b8e520e3f961ecb6d25647d41ddff87647c5975e6d3eb7496c77e40d','team_5e3bc3efe1c279b1','m0','m0','member',NULL,'mem_091b420d4d6a630c',1799211097.35735,NULL,'tok_2c50e79e98e7ea8d');
INSERT INTO "invites" VALUES('inv_2965f6711d41f7ba','98feeb5e31d62967fd2667604b363b198d1f4172a97abef7f83faa9e60308dc4','team_5e3bc3efe1c279b1','m1','m1','member',NULL,'mem_091b420d4d6a630c',1.79921109739816236492e+09,NULL,'tok_d686cdb104eac023');
INSERT INTO "invites" VALUES('inv_4ba2fe1e2f341c41','423437dd76034ca173e2cc2489a207ffab8116637d29b5fd211bc0585ce447ae','team_5e3bc3efe1c279b1','m2','m2','member',NULL,'mem_091b420d4d6a630c',1.79921109745152020455e+09,NULL,'tok_79d29438d9dd2cb5');
INSERT INTO "invites" VALUES('inv_01126e8457be9a37','031e9b73d7413a308983db02732700cc5e5a5a5a69009c726168280299dbe36a','team_5e3bc3efe1c279b1','m3','m3','member',NULL,'mem_091b420d4d6a630c',1.79921109749845790862e+09,NULL,'tok_3460cb491fe8679e');
INSERT INTO "invites" VALUES('inv_5607b7fff4579316','11552dc23c979a8bbb18683e97922871e11530b1bbadb67eaf26a36c06a9e31f','team_5e3bc3efe1c279b1','m4','m4','member',NULL,'mem_091b420d4d6a630c',1.79921109753473305705e+09,NULL,'tok_e6e70931dd4fff11');
CREATE TABLE lanes (
    inbox TEXT NOT NULL, sender TEXT NOT NULL, waiting INTEGER NOT NULL, turn INTEGER NOT NULL, turn_at REAL NOT NULL DEFAULT 0, last_seq BIGINT NOT NULL DEFAULT 0, trail TEXT NOT NULL DEFAULT '', circle TEXT NOT NULL DEFAULT '', ring_turns INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (inbox, sender)
) WITHOUT ROWID;
INSERT INTO "lanes" VALUES('ses_3d0829d4f5a796d8','cli_091b420d4d6a630c',1,1,1.79860629765262293811e+09,1,'','',0);
INSERT INTO "lanes" VALUES('ses_7ea3a425f25314fa','cli_091b420d4d6a630c',1,1,1.79860629765262293811e+09,1,'','',0);
CREATE TABLE mail_marks (
    member_id TEXT NOT NULL, seq BIGINT NOT NULL,
    PRIMARY KEY (member_id, seq)
) WITHOUT ROWID
;
CREATE TABLE members (
    id TEXT PRIMARY KEY, team_id TEXT NOT NULL, name TEXT NOT NULL, name_key TEXT NOT NULL, role TEXT NOT NULL,
    inbound TEXT NOT NULL DEFAULT 'accept', created_at REAL NOT NULL, removed_at REAL,
    window_at REAL NOT NULL DEFAULT 0, window_sends INTEGER NOT NULL DEFAULT 0
, away_notices INTEGER NOT NULL DEFAULT 1);
INSERT INTO "members" VALUES('mem_091b420d4d6a630c','team_5e3bc3efe1c279b1','alice','alice','admin','accept',1.79860629733261036871e+09,NULL,1.79860629764384818071e+09,1,1);
INSERT INTO "members" VALUES('mem_6b1f80a16d570915','team_5e3bc3efe1c279b1','m0','m0','member','accept',1.79860629737118053435e+09,NULL,0.0,0,1);
INSERT INTO "members" VALUES('mem_d5ddb9b40298d4da','team_5e3bc3efe1c279b1','m1','m1','member','accept',1.7986062974188585282e+09,NULL,0.0,0,1);
INSERT INTO "members" VALUES('mem_3d9cf8e0ad157a25','team_5e3bc3efe1c279b1','m2','m2','member','accept',1.79860629746650052072e+09,NULL,0.0,0,1);
INSERT INTO "members" VALUES('mem_dc2334fa5542111e','team_5e3bc3efe1c279b1','m3','m3','member','accept',1.79860629751800227163e+09,NULL,0.0,0,1);
INSERT INTO "members" VALUES('mem_ea52ecc3ca259fd8','team_5e3bc3efe1c279b1','m4','m4','member','accept',1.79860629754199171067e+09,NULL,0.0,0,1);
CREATE TABLE messages (
    seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, from_session_id TEXT NOT NULL, from_member_id TEXT NOT NULL,
    from_name TEXT NOT NULL, address TEXT NOT NULL, kind TEXT NOT NULL, wake INTEGER NOT NULL, reply_to TEXT,
    thread_id TEXT, created_at REAL NOT NULL, fingerprint BIGINT NOT NULL, echo BIGINT NOT NULL,
    summary BLOB, body BLOB NOT NULL
, for_person INTEGER NOT NULL DEFAULT 0, traits INTEGER NOT NULL DEFAULT 0);
INSERT INTO "messages" VALUES(1,'msg_5e248e4065fd2376a2b4','cli_091b420d4d6a630c','mem_091b420d4d6a630c','terminal','@all','message',1,NULL,NULL,1.79860629764384818071e+09,150724811348293671,714553817005611539,NULL,X'4C756E63683F',0,0);
CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE mutes (member_id TEXT NOT NULL, muted_id TEXT NOT NULL, PRIMARY KEY (muted_id, member_id));
CREATE TABLE pins (
    seq BIGINT PRIMARY KEY, team_id TEXT NOT NULL, scope TEXT NOT NULL,
    expires_at REAL NOT NULL, ended_at REAL
) WITHOUT ROWID;
CREATE TABLE posts (
    seq BIGINT PRIMARY KEY, team_id TEXT NOT NULL, channel TEXT NOT NULL,
    created_at REAL NOT NULL, has_copies INTEGER NOT NULL
) WITHOUT ROWID;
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
INSERT INTO "schema_version" VALUES(12);
CREATE TABLE search_hours (
    team_id TEXT NOT NULL,
    hour BIGINT NOT NULL,
    first_seq BIGINT NOT NULL,
    last_seq BIGINT NOT NULL,
    PRIMARY KEY (team_id, hour)
) WITHOUT ROWID;
CREATE TABLE search_progress (member_id TEXT PRIMARY KEY, seq BIGINT NOT NULL) WITHOUT ROWID;
CREATE TABLE sessions (
    id TEXT PRIMARY KEY, team_id TEXT NOT NULL, member_id TEXT NOT NULL, name TEXT NOT NULL,
    repo TEXT, branch TEXT, status TEXT, busy INTEGER NOT NULL DEFAULT 0, delivery TEXT NOT NULL,
    epoch INTEGER NOT NULL DEFAULT 0, lease_until REAL NOT NULL DEFAULT 0, active_at REAL NOT NULL,
    window_at REAL NOT NULL DEFAULT 0, window_sends INTEGER NOT NULL DEFAULT 0
, version TEXT, host TEXT, blocked TEXT, one_shot INTEGER NOT NULL DEFAULT 0, token_id TEXT, lapses_at REAL, shows INTEGER NOT NULL DEFAULT 0, takes_tasks INTEGER NOT NULL DEFAULT 0, offered_at REAL NOT NULL DEFAULT 0, task_rounds INTEGER NOT NULL DEFAULT 0, task_round_at REAL NOT NULL DEFAULT 0, has_task_news INTEGER NOT NULL DEFAULT 0);
INSERT INTO "sessions" VALUES('cli_091b420d4d6a630c','team_5e3bc3efe1c279b1','mem_091b420d4d6a630c','terminal',NULL,NULL,NULL,0,'terminal',0,0.0,1.79860629764384818071e+09,1.79860629764384818071e+09,1,NULL,NULL,NULL,0,NULL,NULL,0,0,0.0,0,0.0,0);
INSERT INTO "sessions" VALUES('cli_6b1f80a16d570915','team_5e3bc3efe1c279b1','mem_6b1f80a16d570915','terminal',NULL,NULL,NULL,0,'terminal',0,0.0,1.79860629737118053435e+09,0.0,0,NULL,NULL,NULL,0,NULL,NULL,0,0,0.0,0,0.0,0);
INSERT INTO "sessions" VALUES('cli_d5ddb9b40298d4da','team_5e3bc3efe1c279b1','mem_d5ddb9b40298d4da','terminal',NULL,NULL,NULL,0,'terminal',0,0.0,1.7986062974188585282e+09,0.0,0,NULL,NULL,NULL,0,NULL,NULL,0,0,0.0,0,0.0,0);
INSERT INTO "sessions" VALUES('cli_3d9cf8e0ad157a25','team_5e3bc3efe1c279b1','mem_3d9cf8e0ad157a25','terminal',NULL,NULL,NULL,0,'terminal',0,0.0,1.79860629746650052072e+09,0.0,0,NULL,NULL,NULL,0,NULL,NULL,0,0,0.0,0,0.0,0);
INSERT INTO "sessions" VALUES('cli_dc2334fa5542111e','team_5e3bc3efe1c279b1','mem_dc2334fa5542111e','terminal',NULL,NULL,NULL,0,'terminal',0,0.0,1.79860629751800227163e+09,0.0,0,NULL,NULL,NULL,0,NULL,NULL,0,0,0.0,0,0.0,0);
INSERT INTO "sessions" VALUES('cli_ea52ecc3ca259fd8','team_5e3bc3efe1c279b1','mem_ea52ecc3ca259fd8','terminal',NULL,NULL,NULL,0,'terminal',0,0.0,1.79860629754199171067e+09,0.0,0,NULL,NULL,NULL,0,NULL,NULL,0,0,0.0,0,0.0,0);
INSERT INTO "sessions" VALUES('ses_7ea3a425f25314fa','team_5e3bc3efe1c279b1','mem_6b1f80a16d570915','work',NULL,NULL,NULL,0,'socket',1,1.79860638755540895462e+09,1.79860629755540895463e+09,0.0,0,NULL,NULL,NULL,0,'tok_2c50e79e98e7ea8d',1.79860638755540895462e+09,31,0,0.0,0,0.0,0);
INSERT INTO "sessions" VALUES('ses_a7c03ec33a18138e','team_5e3bc3efe1c279b1','mem_d5ddb9b40298d4da','work',NULL,NULL,NULL,0,'socket',1,1.79860638757012963298e+09,1.79860629757012963295e+09,0.0,0,NULL,NULL,NULL,0,'tok_d686cdb104eac023',1.79860638757012963298e+09,31,0,0.0,0,0.0,0);
INSERT INTO "sessions" VALUES('ses_9c3c744476a0fb2d','team_5e3bc3efe1c279b1','mem_3d9cf8e0ad157a25','work',NULL,NULL,NULL,0,'socket',1,1.79860638758624029158e+09,1.79860629758624029159e+09,0.0,0,NULL,NULL,NULL,0,'tok_79d29438d9dd2cb5',1.79860638758624029158e+09,31,0,0.0,0,0.0,0);
INSERT INTO "sessions" VALUES('ses_3d0829d4f5a796d8','team_5e3bc3efe1c279b1','mem_dc2334fa5542111e','work',NULL,NULL,NULL,0,'socket',1,1.79860638758989882469e+09,1.79860629758989882471e+09,0.0,0,NULL,NULL,NULL,0,'tok_3460cb491fe8679e',1.79860638758989882469e+09,31,0,0.0,0,0.0,0);
INSERT INTO "sessions" VALUES('ses_c69ecba8546dc046','team_5e3bc3efe1c279b1','mem_ea52ecc3ca259fd8','work',NULL,NULL,NULL,0,'socket',1,1.7986063876037201881e+09,1.79860629760372018812e+09,0.0,0,NULL,NULL,NULL,0,'tok_e6e70931dd4fff11',1.7986063876037201881e+09,31,0,0.0,0,0.0,0);
CREATE TABLE sign_in_links (
    made_by TEXT PRIMARY KEY, hash TEXT NOT NULL UNIQUE, expires_at REAL NOT NULL, used_by TEXT
);
CREATE TABLE skips (
    team_id TEXT NOT NULL, channel TEXT NOT NULL, member_id TEXT NOT NULL,
    skipped INTEGER NOT NULL, first_seq BIGINT NOT NULL,
    PRIMARY KEY (team_id, channel, member_id)
) WITHOUT ROWID;
CREATE TABLE spreads (
    team_id TEXT NOT NULL, seq BIGINT NOT NULL, part INTEGER NOT NULL, member_id TEXT NOT NULL,
    prompted INTEGER NOT NULL, recipients TEXT NOT NULL, PRIMARY KEY (team_id, seq, part)
);
INSERT INTO "spreads" VALUES('team_5e3bc3efe1c279b1',1,1,'mem_091b420d4d6a630c',0,'ses_9c3c744476a0fb2d ses_a7c03ec33a18138e');
INSERT INTO "spreads" VALUES('team_5e3bc3efe1c279b1',1,2,'mem_091b420d4d6a630c',0,'ses_c69ecba8546dc046');
CREATE TABLE streams (id TEXT PRIMARY KEY, member_id TEXT NOT NULL, holder TEXT NOT NULL, lease_until REAL NOT NULL);
CREATE TABLE subscriptions (
    team_id TEXT NOT NULL, channel TEXT NOT NULL, member_id TEXT NOT NULL,
    PRIMARY KEY (team_id, channel, member_id)
) WITHOUT ROWID;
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
INSERT INTO "teams" VALUES('team_5e3bc3efe1c279b1','team','team',1.79860629728877019885e+09);
CREATE TABLE tokens (
    id TEXT PRIMARY KEY, hash TEXT NOT NULL UNIQUE, member_id TEXT NOT NULL, name TEXT NOT NULL,
    send_only INTEGER NOT NULL, created_at REAL NOT NULL, lifetime REAL, expires_at REAL, last_used_at REAL,
    revoked_at REAL
, version TEXT, shown_to TEXT, replaces TEXT, gateway TEXT);
INSERT INTO "tokens" VALUES('tok_a4330a003407d859','5f3d8d5c4a632d7c2f05c2e8d06c5deb7cfe1e5ec03e849ca683a9ee94a46b72','mem_091b420d4d6a630c','test',0,1.79860629733261036871e+09,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "tokens" VALUES('tok_2c50e79e98e7ea8d','f6af095f92de442778b972a0b60d72fde1417e8747a98a0eec413dde872d08bf','mem_6b1f80a16d570915','test',0,1.79860629737118053435e+09,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "tokens" VALUES('tok_d686cdb104eac023','1ad41a4fa29f3a501eb232db71f2dce2c8dc6ceda88c88004e1ab4768f6e4267','mem_d5ddb9b40298d4da','test',0,1.7986062974188585282e+09,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "tokens" VALUES('tok_79d29438d9dd2cb5','a453fb2e2557a1ad4b3bd4d545a4c8b7bd76880fa8e0343e298eab89e8d86d55','mem_3d9cf8e0ad157a25','test',0,1.79860629746650052072e+09,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "tokens" VALUES('tok_3460cb491fe8679e','38321ecb2cf55a815d795fe11d403e9d5b788becebe04fe7af1cea10f319ff2b','mem_dc2334fa5542111e','test',0,1.79860629751800227163e+09,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "tokens" VALUES('tok_e6e70931dd4fff11','82329988a79207235b0e387ae9ca47b668471405cb9479df0965932d7df7cae6','mem_ea52ecc3ca259fd8','test',0,1.79860629754199171067e+09,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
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
CREATE INDEX spreads_by_member ON spreads (member_id)
;
CREATE VIRTUAL TABLE search_index USING fts5(terms, tokenize = "ascii tokenchars '_'", detail = none, columnsize = 0);
COMMIT;
