BEGIN TRANSACTION;
CREATE TABLE aliases (
    team_id TEXT NOT NULL, alias_key TEXT NOT NULL, alias TEXT NOT NULL, member_id TEXT NOT NULL,
    PRIMARY KEY (team_id, alias_key)
);
CREATE TABLE attachments (
    seq BIGINT NOT NULL, place INTEGER NOT NULL, file_id TEXT NOT NULL, PRIMARY KEY (seq, place)
) WITHOUT ROWID;
INSERT INTO "attachments" VALUES(1,0,'file_d73c4cb3cc8e163e');
CREATE TABLE audit (
    seq INTEGER PRIMARY KEY, team_id TEXT NOT NULL, at REAL NOT NULL, actor TEXT NOT NULL, action TEXT NOT NULL,
    subject TEXT NOT NULL
);
INSERT INTO "audit" VALUES(1,'team_d07a4b2b8c3c37ae',1.79852018676533317561e+09,'(operator)','team.create','team');
INSERT INTO "audit" VALUES(2,'team_d07a4b2b8c3c37ae',1.79852018676533317561e+09,'(operator)','invite.create','inv_24aa47ca30d4543b for alice (admin)');
INSERT INTO "audit" VALUES(3,'team_d07a4b2b8c3c37ae',1.79852018678182458879e+09,'alice','member.join','tok_5038563289c5ce6a with inv_24aa47ca30d4543b');
INSERT INTO "audit" VALUES(4,'team_d07a4b2b8c3c37ae',1.79852018679279303551e+09,'alice','invite.create','inv_63ddb82cfbc76205 for bob (member)');
INSERT INTO "audit" VALUES(5,'team_d07a4b2b8c3c37ae',1.79852018679495406156e+09,'bob','member.join','tok_9248bc77c1c391b9 with inv_63ddb82cfbc76205');
INSERT INTO "audit" VALUES(6,'team_d07a4b2b8c3c37ae',1.79852018679876422876e+09,'alice','invite.create','inv_1de25da9b72c3cbd for carol (member)');
INSERT INTO "audit" VALUES(7,'team_d07a4b2b8c3c37ae',1798520186.80077,'carol','member.join','tok_3a9903daf1ddc917 with inv_1de25da9b72c3cbd');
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
INSERT INTO "claims" VALUES('clm_0663be9cdcdeb909f58f00000','team_d07a4b2b8c3c37ae','mem_18b113bb04b441c2','ses_a1fea8309511a614','tok_9248bc77c1c391b9','55555555555555555555555555555555','shop','db/**','Backfilling',1.79852018692063307767e+09,1,966569259831,1.79852738692063307763e+09);
CREATE TABLE deliveries (
    seq BIGINT NOT NULL, lane TEXT NOT NULL, inbox TEXT NOT NULL, member_id TEXT NOT NULL, sender TEXT NOT NULL,
    movable INTEGER NOT NULL, stage TEXT, status TEXT NOT NULL, reason TEXT, created_at REAL NOT NULL,
    settled_at REAL, repo TEXT, PRIMARY KEY (seq, lane)
) WITHOUT ROWID;
INSERT INTO "deliveries" VALUES(2,'ses_e46bf978775ee9ee','ses_e46bf978775ee9ee','mem_13b6b0d143dc7da4','cli_bf080674b31322af',1,'ready','accepted',NULL,1.79852018686004471782e+09,NULL,NULL);
INSERT INTO "deliveries" VALUES(3,'ses_e46bf978775ee9ee','ses_e46bf978775ee9ee','mem_13b6b0d143dc7da4','cli_bf080674b31322af',1,'ready','accepted',NULL,1.79852018686791801458e+09,NULL,NULL);
INSERT INTO "deliveries" VALUES(4,'ses_e46bf978775ee9ee','ses_e46bf978775ee9ee','mem_13b6b0d143dc7da4','ses_a1fea8309511a614',1,'ready','accepted',NULL,1.79852018687140822409e+09,NULL,NULL);
INSERT INTO "deliveries" VALUES(7,'ses_a1fea8309511a614','ses_a1fea8309511a614','mem_18b113bb04b441c2','board',1,'ready','accepted',NULL,1798520186.89307,NULL,NULL);
INSERT INTO "deliveries" VALUES(9,'ses_1884055faa3e23d6','ses_1884055faa3e23d6','mem_bf080674b31322af','board',0,'ready','accepted',NULL,1.79852018690070128434e+09,NULL,NULL);
INSERT INTO "deliveries" VALUES(10,'ses_e46bf978775ee9ee','ses_e46bf978775ee9ee','mem_13b6b0d143dc7da4','board',1,'ready','accepted',NULL,1.79852018691493654254e+09,NULL,NULL);
CREATE TABLE edit_notes (
    set_id TEXT NOT NULL, path_hash BIGINT NOT NULL, member_id TEXT NOT NULL,
    PRIMARY KEY (set_id, path_hash, member_id)
) WITHOUT ROWID;
INSERT INTO "edit_notes" VALUES('set_6457e35dbc16359c',203132122462486357,'mem_18b113bb04b441c2');
CREATE TABLE edit_paths (
    set_id TEXT NOT NULL, path_hash BIGINT NOT NULL, path TEXT NOT NULL, path_key TEXT NOT NULL,
    since REAL NOT NULL,
    PRIMARY KEY (set_id, path_hash)
) WITHOUT ROWID;
INSERT INTO "edit_paths" VALUES('set_6457e35dbc16359c',203132122462486357,'db/schema.sql','db/schema.sql',1.79852018690699386595e+09);
INSERT INTO "edit_paths" VALUES('set_f8c19cf7c31da849',203132122462486357,'db/schema.sql','db/schema.sql',1.79852018691027927405e+09);
CREATE TABLE edit_sets (
    id TEXT PRIMARY KEY, team_id TEXT NOT NULL, member_id TEXT NOT NULL, session_id TEXT NOT NULL,
    token_id TEXT NOT NULL, name TEXT NOT NULL, repo_key TEXT NOT NULL, repo TEXT NOT NULL,
    branch TEXT, worktree TEXT, path_count INTEGER NOT NULL, left_out INTEGER NOT NULL,
    version BIGINT NOT NULL, expires_at REAL NOT NULL
) WITHOUT ROWID;
INSERT INTO "edit_sets" VALUES('set_6457e35dbc16359c','team_d07a4b2b8c3c37ae','mem_13b6b0d143dc7da4','ses_e46bf978775ee9ee','tok_5038563289c5ce6a','planning','55555555555555555555555555555555','shop','plan',NULL,1,0,1023375003558,1.79852738690699386599e+09);
INSERT INTO "edit_sets" VALUES('set_f8c19cf7c31da849','team_d07a4b2b8c3c37ae','mem_18b113bb04b441c2','ses_a1fea8309511a614','tok_9248bc77c1c391b9','shop','55555555555555555555555555555555','shop','backfill',NULL,1,0,1049676049178,1.79852738691027927396e+09);
CREATE TABLE edit_stamps (team_id TEXT PRIMARY KEY, stamp TEXT NOT NULL) WITHOUT ROWID
;
INSERT INTO "edit_stamps" VALUES('team_d07a4b2b8c3c37ae','ae9a720e6ef189d988eab578c7de07b5');
CREATE TABLE file_chunks (
    file_id TEXT NOT NULL, start BIGINT NOT NULL, content BLOB NOT NULL,
    PRIMARY KEY (file_id, start)
);
INSERT INTO "file_chunks" VALUES('file_d73c4cb3cc8e163e',0,X'6C696E6500FF0A');
CREATE TABLE files (
    id TEXT PRIMARY KEY, team_id TEXT NOT NULL, member_id TEXT NOT NULL, name TEXT NOT NULL,
    size BIGINT NOT NULL, sha256 TEXT NOT NULL, state TEXT NOT NULL, expires_at REAL
);
INSERT INTO "files" VALUES('file_d73c4cb3cc8e163e','team_d07a4b2b8c3c37ae','mem_13b6b0d143dc7da4','plan.txt',7,'8cca4a4a68517f31d7adde9a0c4908f4da2934fa37565876ba5981092cf787ad','stored',NULL);
CREATE TABLE invites (
    id TEXT PRIMARY KEY, hash TEXT NOT NULL UNIQUE, team_id TEXT NOT NULL, name TEXT NOT NULL, name_key TEXT NOT NULL,
    role TEXT NOT NULL, member_id TEXT, created_by TEXT, expires_at REAL NOT NULL, revoked_at REAL, token_id TEXT
);
INSERT INTO "invites" VALUES('inv_24aa47ca30d4543b','b3a39079a8005c3a885c02c2e3b25a81b36c54fc6927272ccf44268a547492ab','team_d07a4b2b8c3c37ae','alice','alice','admin',NULL,NULL,1.79912498676533317565e+09,NULL,'tok_5038563289c5ce6a');
INSERT INTO "invites" VALUES('inv_63ddb82cfbc76205','2786930330b7bebbb1e45bdc4d391923bc634969cdb08a8325f179eed93a4426','team_d07a4b2b8c3c37ae','bob','bob','member',NULL,'mem_13b6b0d143dc7da4',1.79912498679279303547e+09,NULL,'tok_9248bc77c1c391b9');
INSERT INTO "invites" VALUES('inv_1de25da9b72c3cbd','179ade9acd87997bcf3f418f94e79a4f5a0afc9a8caeeee27c9f759770394f7f','team_d07a4b2b8c3c37ae','carol','carol','member',NULL,'mem_13b6b0d143dc7da4',1.79912498679876422884e+09,NULL,'tok_3a9903daf1ddc917');
CREATE TABLE lanes (
    inbox TEXT NOT NULL, sender TEXT NOT NULL, waiting INTEGER NOT NULL, turn INTEGER NOT NULL, turn_at REAL NOT NULL DEFAULT 0, last_seq BIGINT NOT NULL DEFAULT 0, trail TEXT NOT NULL DEFAULT '', circle TEXT NOT NULL DEFAULT '', ring_turns INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (inbox, sender)
) WITHOUT ROWID;
INSERT INTO "lanes" VALUES('ses_e46bf978775ee9ee','cli_bf080674b31322af',2,0,1.79852018686004471782e+09,2,'','',0);
INSERT INTO "lanes" VALUES('ses_e46bf978775ee9ee','ses_a1fea8309511a614',1,0,1.79852018687140822409e+09,4,'','',0);
CREATE TABLE members (
    id TEXT PRIMARY KEY, team_id TEXT NOT NULL, name TEXT NOT NULL, name_key TEXT NOT NULL, role TEXT NOT NULL,
    inbound TEXT NOT NULL DEFAULT 'accept', created_at REAL NOT NULL, removed_at REAL,
    window_at REAL NOT NULL DEFAULT 0, window_sends INTEGER NOT NULL DEFAULT 0
);
INSERT INTO "members" VALUES('mem_13b6b0d143dc7da4','team_d07a4b2b8c3c37ae','alice','alice','admin','accept',1.79852018678182458879e+09,NULL,1.79852018684621834752e+09,4);
INSERT INTO "members" VALUES('mem_18b113bb04b441c2','team_d07a4b2b8c3c37ae','bob','bob','member','accept',1.79852018679495406156e+09,NULL,1.79852018686448431017e+09,2);
INSERT INTO "members" VALUES('mem_bf080674b31322af','team_d07a4b2b8c3c37ae','carol','carol','member','accept',1798520186.80077,NULL,1.79852018685550284387e+09,1);
CREATE TABLE messages (
    seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, from_session_id TEXT NOT NULL, from_member_id TEXT NOT NULL,
    from_name TEXT NOT NULL, address TEXT NOT NULL, kind TEXT NOT NULL, wake INTEGER NOT NULL, reply_to TEXT,
    thread_id TEXT, created_at REAL NOT NULL, fingerprint BIGINT NOT NULL, echo BIGINT NOT NULL,
    summary BLOB, body BLOB NOT NULL
, for_person INTEGER NOT NULL DEFAULT 0, traits INTEGER NOT NULL DEFAULT 0);
INSERT INTO "messages" VALUES(1,'msg_e304fab1a16d2356ecc8','ses_e46bf978775ee9ee','mem_13b6b0d143dc7da4','planning','task board','message',0,NULL,NULL,1.79852018684621834752e+09,516815200290438469,729724723488391811,X'4164642074686520636F6C756D6E',X'4E756C6C61626C65200020F09F9982',0,72);
INSERT INTO "messages" VALUES(2,'msg_2cff4ec971b203ab','cli_bf080674b31322af','mem_bf080674b31322af','terminal','@alice','message',0,'msg_e304fab1a16d2356ecc8','msg_e304fab1a16d2356ecc8',1.79852018686004471782e+09,0,0,NULL,X'6361726F6C2067617665206261636B20746865207461736B207461736B5F623133323938313763636439633763612028224164642074686520636F6C756D6E22292E204974206973206F70656E20616761696E2E0A0A4E6F2074696D652E',0,32);
INSERT INTO "messages" VALUES(3,'msg_f0c1c59dcb3dc8f1','cli_bf080674b31322af','mem_bf080674b31322af','terminal','@alice','message',1,'msg_e304fab1a16d2356ecc8','msg_e304fab1a16d2356ecc8',1.79852018686791801458e+09,0,0,NULL,X'6361726F6C207265706F72747320746865207461736B207461736B5F623133323938313763636439633763612028224164642074686520636F6C756D6E222920617320646F6E652C20627574206E6F206C6F6E6765722068656C642069742E20546865207461736B206973207374696C6C2074616B656E2E0A0A4C61746520616674657220616C6C2E',0,32);
INSERT INTO "messages" VALUES(4,'msg_0b08f0a098c81ce7','ses_a1fea8309511a614','mem_18b113bb04b441c2','shop','@alice','message',1,'msg_e304fab1a16d2356ecc8','msg_e304fab1a16d2356ecc8',1.79852018687140822409e+09,0,0,NULL,X'626F622066696E697368656420746865207461736B207461736B5F623133323938313763636439633763612028224164642074686520636F6C756D6E22292E0A0A41646465642E',0,32);
INSERT INTO "messages" VALUES(5,'msg_6b2be3939a123f54c7fd','ses_e46bf978775ee9ee','mem_13b6b0d143dc7da4','planning','task board','message',0,NULL,NULL,1.79852018688153243069e+09,858101324243860958,459725046517141849,NULL,X'4261636B66696C6C',0,64);
INSERT INTO "messages" VALUES(6,'msg_45a3bd48f4f48362cf28','ses_e46bf978775ee9ee','mem_13b6b0d143dc7da4','planning','task board','message',0,NULL,NULL,1798520186.89307,496789575331202639,939012460270375083,NULL,X'44726F70207468652064656661756C74',0,64);
INSERT INTO "messages" VALUES(7,'msg_7752671a75ca7c1c','ses_e46bf978775ee9ee','mem_13b6b0d143dc7da4','planning','@bob','message',0,'msg_45a3bd48f4f48362cf28','msg_45a3bd48f4f48362cf28',1798520186.89307,0,0,NULL,X'616C696365206861732061737369676E656420746865207461736B207461736B5F6366376164323239326139323065306520282244726F70207468652064656661756C74222920746F20796F752E2049742063616E6E6F7420737461727420756E74696C2074686573652061726520646F6E653A207461736B5F306436636663363764353133373862642E',0,16);
INSERT INTO "messages" VALUES(8,'msg_8f5138244541d3019a14','ses_e46bf978775ee9ee','mem_13b6b0d143dc7da4','planning','task board','message',0,NULL,NULL,1.79852018690070128434e+09,694003238959126158,380703910807738275,NULL,X'557064617465207468652063617274',0,64);
INSERT INTO "messages" VALUES(9,'msg_c636f206ef3cfca8','ses_e46bf978775ee9ee','mem_13b6b0d143dc7da4','planning','@carol','offer',1,'msg_8f5138244541d3019a14','msg_8f5138244541d3019a14',1.79852018690070128434e+09,0,0,NULL,X'616C696365206F666665727320746865207461736B207461736B5F6265633664343337633236376135393420282255706461746520746865206361727422292E',0,16);
INSERT INTO "messages" VALUES(10,'msg_83aa641b58bae4a7','ses_a1fea8309511a614','mem_18b113bb04b441c2','shop','ses_e46bf978775ee9ee','message',0,NULL,NULL,1.79852018691493654254e+09,0,0,X'416C736F2065646974696E672064622F736368656D612E73716C',X'626F622069732065646974696E6720612066696C65207468617420796F752068617665206368616E67656420696E2073686F7020616E64206E6F7420796574206D65726765643A0A2D2064622F736368656D612E73716C0A54686973206E6F7465206973206175746F6D617469632E205265706C79206F6E6C79206966207468652074776F206368616E676573206E65656420746F206265206167726565642E',0,0);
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
INSERT INTO "repositories" VALUES('team_d07a4b2b8c3c37ae','shop',1.79852018682111549369e+09);
INSERT INTO "repositories" VALUES('team_d07a4b2b8c3c37ae','cart',1.79852018689683842665e+09);
CREATE TABLE reviews (
    seq BIGINT NOT NULL, member_id TEXT NOT NULL, released INTEGER NOT NULL,
    PRIMARY KEY (seq, member_id)
) WITHOUT ROWID
;
CREATE TABLE schema_version (version INTEGER NOT NULL);
INSERT INTO "schema_version" VALUES(8);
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
INSERT INTO "sessions" VALUES('cli_13b6b0d143dc7da4','team_d07a4b2b8c3c37ae','mem_13b6b0d143dc7da4','terminal',NULL,NULL,NULL,0,'terminal',0,0.0,1.79852018678182458879e+09,0.0,0,NULL,NULL,NULL,0,NULL,NULL,0,0,0.0,0,0.0,0);
INSERT INTO "sessions" VALUES('cli_18b113bb04b441c2','team_d07a4b2b8c3c37ae','mem_18b113bb04b441c2','terminal',NULL,NULL,NULL,0,'terminal',0,0.0,1.79852018679495406156e+09,0.0,0,NULL,NULL,NULL,0,NULL,NULL,0,0,0.0,0,0.0,0);
INSERT INTO "sessions" VALUES('cli_bf080674b31322af','team_d07a4b2b8c3c37ae','mem_bf080674b31322af','terminal',NULL,NULL,NULL,0,'terminal',0,0.0,1.79852018685550284387e+09,1.79852018685550284387e+09,1,NULL,NULL,NULL,0,NULL,NULL,0,0,0.0,0,0.0,1);
INSERT INTO "sessions" VALUES('ses_e46bf978775ee9ee','team_d07a4b2b8c3c37ae','mem_13b6b0d143dc7da4','planning','shop',NULL,NULL,0,'socket',1,1.79852027681083393101e+09,1.79852018690070128434e+09,1.79852018684621834752e+09,4,NULL,NULL,NULL,0,'tok_5038563289c5ce6a',1.79852027681083393101e+09,31,0,0.0,0,1.79852018690070128434e+09,0);
INSERT INTO "sessions" VALUES('ses_a1fea8309511a614','team_d07a4b2b8c3c37ae','mem_18b113bb04b441c2','shop','shop',NULL,NULL,0,'socket',1,1.79852027682111549372e+09,1.79852018688931298258e+09,1.79852018686448431017e+09,2,NULL,NULL,NULL,0,'tok_9248bc77c1c391b9',1.79852027682111549372e+09,31,0,0.0,0,0.0,1);
INSERT INTO "sessions" VALUES('ses_1884055faa3e23d6','team_d07a4b2b8c3c37ae','mem_bf080674b31322af','cart','cart',NULL,NULL,0,'socket',1,1.79852027689683842664e+09,1.79852018689683842665e+09,0.0,0,NULL,NULL,NULL,0,'tok_3a9903daf1ddc917',1.79852027689683842664e+09,31,1,1.79852018690070128434e+09,0,0.0,0);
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
INSERT INTO "task_mail" VALUES(1,'task_b1329817ccd9c7ca','added','Add the column');
INSERT INTO "task_mail" VALUES(2,'task_b1329817ccd9c7ca','released','Add the column');
INSERT INTO "task_mail" VALUES(3,'task_b1329817ccd9c7ca','late','Add the column');
INSERT INTO "task_mail" VALUES(4,'task_b1329817ccd9c7ca','done','Add the column');
INSERT INTO "task_mail" VALUES(5,'task_0d6cfc67d51378bd','added','Backfill');
INSERT INTO "task_mail" VALUES(6,'task_cf7ad2292a920e0e','added','Drop the default');
INSERT INTO "task_mail" VALUES(7,'task_cf7ad2292a920e0e','assigned','Drop the default');
INSERT INTO "task_mail" VALUES(8,'task_bec6d437c267a594','added','Update the cart');
INSERT INTO "task_mail" VALUES(9,'task_bec6d437c267a594','offered','Update the cart');
CREATE TABLE task_needs (
    task_id TEXT NOT NULL, place INTEGER NOT NULL, after_id TEXT NOT NULL,
    PRIMARY KEY (task_id, place)
) WITHOUT ROWID;
INSERT INTO "task_needs" VALUES('task_cf7ad2292a920e0e',0,'task_0d6cfc67d51378bd');
INSERT INTO "task_needs" VALUES('task_0d6cfc67d51378bd',0,'task_b1329817ccd9c7ca');
CREATE TABLE task_offers (
    task_id TEXT NOT NULL, session_id TEXT NOT NULL,
    tries INTEGER NOT NULL, has_passed INTEGER NOT NULL,
    PRIMARY KEY (task_id, session_id)
) WITHOUT ROWID;
INSERT INTO "task_offers" VALUES('task_bec6d437c267a594','ses_1884055faa3e23d6',1,0);
CREATE TABLE task_steps (
    id TEXT PRIMARY KEY, task_id TEXT NOT NULL, action TEXT NOT NULL, member_id TEXT NOT NULL,
    session_id TEXT NOT NULL, fingerprint TEXT NOT NULL, created_at REAL NOT NULL,
    text BLOB NOT NULL
);
INSERT INTO "task_steps" VALUES('e81186fb56c509bf4f0fa3c95ceae79a','task_b1329817ccd9c7ca','take','mem_bf080674b31322af','cli_bf080674b31322af','83b354b6c5aa1b40e1bf171ba02e0301',1.79852018685550284387e+09,X'');
INSERT INTO "task_steps" VALUES('d087ed0daab8e663a00ff2cf4a65a019','task_b1329817ccd9c7ca','release','mem_bf080674b31322af','cli_bf080674b31322af','7be7b41301e7bcd93a16cf52619e81fe',1.79852018686004471782e+09,X'4E6F2074696D652E');
INSERT INTO "task_steps" VALUES('b06296b0af8a01bb54cfbc55e6be954d','task_b1329817ccd9c7ca','take','mem_18b113bb04b441c2','ses_a1fea8309511a614','83b354b6c5aa1b40e1bf171ba02e0301',1.79852018686448431017e+09,X'');
INSERT INTO "task_steps" VALUES('35134e1de4af37d34e43e81cb1fd18d7','task_b1329817ccd9c7ca','late','mem_bf080674b31322af','cli_bf080674b31322af','1d765228caa3bfd1fdd09af83ad4c9f9',1.79852018686791801458e+09,X'4C61746520616674657220616C6C2E');
INSERT INTO "task_steps" VALUES('21d7424a3b0da32dc3cf5a2fc102d0fb','task_b1329817ccd9c7ca','done','mem_18b113bb04b441c2','ses_a1fea8309511a614','f21a17bd220a42d292ca55a375d5ce78',1.79852018687140822409e+09,X'41646465642E');
INSERT INTO "task_steps" VALUES('07f800bfbe324914126e4b9860a320aa','task_0d6cfc67d51378bd','take','mem_18b113bb04b441c2','ses_a1fea8309511a614','51558c5129ad01331f7ff6b5641d19da',1.79852018688931298258e+09,X'');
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
INSERT INTO "tasks" VALUES('task_b1329817ccd9c7ca',1,'team_d07a4b2b8c3c37ae','msg_e304fab1a16d2356ecc8','Add the column','mem_13b6b0d143dc7da4','ses_e46bf978775ee9ee',0,NULL,NULL,'mem_13b6b0d143dc7da4','done',0,'mem_18b113bb04b441c2','ses_a1fea8309511a614',NULL,NULL,NULL,'21d7424a3b0da32dc3cf5a2fc102d0fb',NULL,NULL,1.79852018684621834752e+09,1.79852018687140822409e+09,1.79852018687140822409e+09);
INSERT INTO "tasks" VALUES('task_0d6cfc67d51378bd',5,'team_d07a4b2b8c3c37ae','msg_6b2be3939a123f54c7fd','Backfill','mem_13b6b0d143dc7da4','ses_e46bf978775ee9ee',0,NULL,NULL,'mem_13b6b0d143dc7da4','taken',0,'mem_18b113bb04b441c2','ses_a1fea8309511a614',NULL,NULL,NULL,NULL,NULL,NULL,1.79852018688153243069e+09,1.79852018688931298258e+09,NULL);
INSERT INTO "tasks" VALUES('task_cf7ad2292a920e0e',6,'team_d07a4b2b8c3c37ae','msg_45a3bd48f4f48362cf28','Drop the default','mem_13b6b0d143dc7da4','ses_e46bf978775ee9ee',0,'shop','mem_18b113bb04b441c2','mem_13b6b0d143dc7da4','open',0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,1798520186.89307,1798520186.89307,NULL);
INSERT INTO "tasks" VALUES('task_bec6d437c267a594',8,'team_d07a4b2b8c3c37ae','msg_8f5138244541d3019a14','Update the cart','mem_13b6b0d143dc7da4','ses_e46bf978775ee9ee',0,'cart',NULL,'mem_13b6b0d143dc7da4','open',0,NULL,NULL,NULL,'ses_1884055faa3e23d6',1.79852018690070128434e+09,NULL,NULL,NULL,1.79852018690070128434e+09,1.79852018690070128434e+09,NULL);
CREATE TABLE teams (id TEXT PRIMARY KEY, name TEXT NOT NULL, name_key TEXT NOT NULL UNIQUE, created_at REAL NOT NULL);
INSERT INTO "teams" VALUES('team_d07a4b2b8c3c37ae','team','team',1.79852018676533317561e+09);
CREATE TABLE tokens (
    id TEXT PRIMARY KEY, hash TEXT NOT NULL UNIQUE, member_id TEXT NOT NULL, name TEXT NOT NULL,
    send_only INTEGER NOT NULL, created_at REAL NOT NULL, lifetime REAL, expires_at REAL, last_used_at REAL,
    revoked_at REAL
, version TEXT, shown_to TEXT, replaces TEXT);
INSERT INTO "tokens" VALUES('tok_5038563289c5ce6a','799472fdc962ba8ad773ab21a0eca0095fe83a863899abb763c54bdad9fb02d5','mem_13b6b0d143dc7da4','test',0,1.79852018678182458879e+09,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "tokens" VALUES('tok_9248bc77c1c391b9','181b0c9901202ed8f36fc8f2b9d529f7f3fde2203a107fce94bcd6bcf952758c','mem_18b113bb04b441c2','test',0,1.79852018679495406156e+09,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "tokens" VALUES('tok_3a9903daf1ddc917','b3d59d95df0b53972d0b0f0f12874c2aa6c1cad436429242ef8cf8fa56270dbc','mem_bf080674b31322af','test',0,1798520186.80077,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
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
CREATE VIRTUAL TABLE search_index USING fts5(terms, tokenize = "ascii tokenchars '_'", detail = none, columnsize = 0);
COMMIT;
