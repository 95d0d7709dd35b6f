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
INSERT INTO "audit" VALUES(1,'team_2a11f6e74fed476c',1.79852139601152563098e+09,'(operator)','team.create','team');
INSERT INTO "audit" VALUES(2,'team_2a11f6e74fed476c',1.79852139601152563098e+09,'(operator)','invite.create','inv_33b974238c68a9f9 for alice (admin)');
INSERT INTO "audit" VALUES(3,'team_2a11f6e74fed476c',1.79852139601834964746e+09,'alice','member.join','tok_d8d39cf8abee2853 with inv_33b974238c68a9f9');
INSERT INTO "audit" VALUES(4,'team_2a11f6e74fed476c',1.79852139602493953703e+09,'alice','invite.create','inv_de7016144f8377b4 for bob (member)');
INSERT INTO "audit" VALUES(5,'team_2a11f6e74fed476c',1798521396.02795,'bob','member.join','tok_21ea64ea1dd068ce with inv_de7016144f8377b4');
INSERT INTO "audit" VALUES(6,'team_2a11f6e74fed476c',1.79852139603086090091e+09,'alice','invite.create','inv_09a95c9ad62774bb for carol (member)');
INSERT INTO "audit" VALUES(7,'team_2a11f6e74fed476c',1.79852139603249478339e+09,'carol','member.join','tok_d8393bd804ec9d1f with inv_09a95c9ad62774bb');
INSERT INTO "audit" VALUES(8,'team_2a11f6e74fed476c',1.79852139603630709649e+09,'alice','token.create','tok_ca7e97b6367e502c of notify, for the notify gateway');
INSERT INTO "audit" VALUES(9,'team_2a11f6e74fed476c',1.79852139604014253614e+09,'alice','token.create','tok_65eef2d25612557f of slack, for the slack gateway');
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
INSERT INTO "deliveries" VALUES(1,'mem_506fdbf9700109b4','mem_506fdbf9700109b4','mem_506fdbf9700109b4','cli_bc897ba026b9615d',1,'ready','accepted',NULL,1.79852139604815387721e+09,NULL,NULL);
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
INSERT INTO "invites" VALUES('inv_33b974238c68a9f9','cf7e9b93f3299343f53d881ee9eea3489f0ce4efaba464369481a79ebedf93ec','team_2a11f6e74fed476c','alice','alice','admin',NULL,NULL,1.79912619601152563094e+09,NULL,'tok_d8d39cf8abee2853');
INSERT INTO "invites" VALUES('inv_de7016144f8377b4','8b5b013d5b9b8075e7a5643ae5a67699fca48f4ae91291c67866aa208d0a2bb9','team_2a11f6e74fed476c','bob','bob','member',NULL,'mem_1ff2cfb4e5e93cc1',1.79912619602493953708e+09,NULL,'tok_21ea64ea1dd068ce');
INSERT INTO "invites" VALUES('inv_09a95c9ad62774bb','ec3ad28beac01ddec70d3add5cbda51dded253fb596e0e397a6996d21608a00b','team_2a11f6e74fed476c','carol','carol','member',NULL,'mem_1ff2cfb4e5e93cc1',1.79912619603086090087e+09,NULL,'tok_d8393bd804ec9d1f');
CREATE TABLE lanes (
    inbox TEXT NOT NULL, sender TEXT NOT NULL, waiting INTEGER NOT NULL, turn INTEGER NOT NULL, turn_at REAL NOT NULL DEFAULT 0, last_seq BIGINT NOT NULL DEFAULT 0, trail TEXT NOT NULL DEFAULT '', circle TEXT NOT NULL DEFAULT '', ring_turns INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (inbox, sender)
) WITHOUT ROWID;
INSERT INTO "lanes" VALUES('mem_506fdbf9700109b4','cli_bc897ba026b9615d',1,1,1.79852139604815387721e+09,1,'','',0);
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
INSERT INTO "members" VALUES('mem_1ff2cfb4e5e93cc1','team_2a11f6e74fed476c','alice','alice','admin','accept',1.79852139601834964746e+09,NULL,0.0,0,1);
INSERT INTO "members" VALUES('mem_506fdbf9700109b4','team_2a11f6e74fed476c','bob','bob','member','accept',1798521396.02795,NULL,0.0,0,1);
INSERT INTO "members" VALUES('mem_72009dcebfd64aed','team_2a11f6e74fed476c','carol','carol','member','accept',1.79852139603249478339e+09,NULL,0.0,0,0);
INSERT INTO "members" VALUES('mem_69e20ca73464711a','team_2a11f6e74fed476c','notify','notify','bot','accept',1.79852139603630709649e+09,NULL,0.0,0,1);
INSERT INTO "members" VALUES('mem_bc897ba026b9615d','team_2a11f6e74fed476c','slack','slack','bot','accept',1.79852139604014253614e+09,NULL,1.79852139604815387721e+09,1,1);
CREATE TABLE messages (
    seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, from_session_id TEXT NOT NULL, from_member_id TEXT NOT NULL,
    from_name TEXT NOT NULL, address TEXT NOT NULL, kind TEXT NOT NULL, wake INTEGER NOT NULL, reply_to TEXT,
    thread_id TEXT, created_at REAL NOT NULL, fingerprint BIGINT NOT NULL, echo BIGINT NOT NULL,
    summary BLOB, body BLOB NOT NULL
, for_person INTEGER NOT NULL DEFAULT 0, traits INTEGER NOT NULL DEFAULT 0);
INSERT INTO "messages" VALUES(1,'msg_7613b3f81ccc4f58909b','cli_bc897ba026b9615d','mem_bc897ba026b9615d','Slack: Dana (U012AB3CD)','@bob','question',1,NULL,NULL,1.79852139604815387721e+09,1151257301085656538,461577460000667981,NULL,X'486173206974206C616E6465643F',0,128);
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
INSERT INTO "schema_version" VALUES(11);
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
INSERT INTO "sessions" VALUES('cli_1ff2cfb4e5e93cc1','team_2a11f6e74fed476c','mem_1ff2cfb4e5e93cc1','terminal',NULL,NULL,NULL,0,'terminal',0,0.0,1.79852139601834964746e+09,0.0,0,NULL,NULL,NULL,0,NULL,NULL,0,0,0.0,0,0.0,0);
INSERT INTO "sessions" VALUES('cli_506fdbf9700109b4','team_2a11f6e74fed476c','mem_506fdbf9700109b4','terminal',NULL,NULL,NULL,0,'terminal',0,0.0,1798521396.02795,0.0,0,NULL,NULL,NULL,0,NULL,NULL,0,0,0.0,0,0.0,0);
INSERT INTO "sessions" VALUES('cli_72009dcebfd64aed','team_2a11f6e74fed476c','mem_72009dcebfd64aed','terminal',NULL,NULL,NULL,0,'terminal',0,0.0,1.79852139603249478339e+09,0.0,0,NULL,NULL,NULL,0,NULL,NULL,0,0,0.0,0,0.0,0);
INSERT INTO "sessions" VALUES('cli_69e20ca73464711a','team_2a11f6e74fed476c','mem_69e20ca73464711a','terminal',NULL,NULL,NULL,0,'terminal',0,0.0,1.79852139603630709649e+09,0.0,0,NULL,NULL,NULL,0,NULL,NULL,0,0,0.0,0,0.0,0);
INSERT INTO "sessions" VALUES('cli_bc897ba026b9615d','team_2a11f6e74fed476c','mem_bc897ba026b9615d','terminal',NULL,NULL,NULL,0,'terminal',0,0.0,1.79852139604815387721e+09,1.79852139604815387721e+09,1,NULL,NULL,NULL,0,NULL,NULL,0,0,0.0,0,0.0,0);
CREATE TABLE sign_in_links (
    made_by TEXT PRIMARY KEY, hash TEXT NOT NULL UNIQUE, expires_at REAL NOT NULL, used_by TEXT
);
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
INSERT INTO "teams" VALUES('team_2a11f6e74fed476c','team','team',1.79852139601152563098e+09);
CREATE TABLE tokens (
    id TEXT PRIMARY KEY, hash TEXT NOT NULL UNIQUE, member_id TEXT NOT NULL, name TEXT NOT NULL,
    send_only INTEGER NOT NULL, created_at REAL NOT NULL, lifetime REAL, expires_at REAL, last_used_at REAL,
    revoked_at REAL
, version TEXT, shown_to TEXT, replaces TEXT, gateway TEXT);
INSERT INTO "tokens" VALUES('tok_d8d39cf8abee2853','6bd43f41d5bc8f33596690033e1649f0e4d141e5fd9bd09e518a0ec292a249bd','mem_1ff2cfb4e5e93cc1','test',0,1.79852139601834964746e+09,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "tokens" VALUES('tok_21ea64ea1dd068ce','b226abbc89039eadda9fb4ecd0ee2245945ea570da3e1c888f5afeee54894fb4','mem_506fdbf9700109b4','test',0,1798521396.02795,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "tokens" VALUES('tok_d8393bd804ec9d1f','38ed2a74a8bf3cb99b08aefc0f5d7e894f3a01dde2500f64e5927959d14a4591','mem_72009dcebfd64aed','test',0,1.79852139603249478339e+09,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "tokens" VALUES('tok_ca7e97b6367e502c','7ad9ef967befad7393c749ce5edef862317f70187b74f797e92b8a4d2dd3d573','mem_69e20ca73464711a','notify',1,1.79852139603630709649e+09,7776000.0,1.80629739603630709654e+09,NULL,NULL,NULL,'mem_1ff2cfb4e5e93cc1',NULL,'notify');
INSERT INTO "tokens" VALUES('tok_65eef2d25612557f','cf24115dfdf6e8f37942d3407c27d2645da4332e344d1f82bc56bbd91373846a','mem_bc897ba026b9615d','slack',0,1.79852139604014253614e+09,7776000.0,1.80629739604014253624e+09,NULL,NULL,NULL,'mem_1ff2cfb4e5e93cc1',NULL,'slack');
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
CREATE VIRTUAL TABLE search_index USING fts5(terms, tokenize = "ascii tokenchars '_'", detail = none, columnsize = 0);
