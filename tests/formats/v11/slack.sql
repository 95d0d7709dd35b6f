BEGIN TRANSACTION;
CREATE TABLE cursors (name TEXT PRIMARY KEY, position REAL NOT NULL);
INSERT INTO "cursors" VALUES('slack C123',1.000001);
CREATE TABLE incoming (
    channel TEXT NOT NULL, ts TEXT NOT NULL, message TEXT, request TEXT, at REAL NOT NULL,
    PRIMARY KEY (channel, ts)
);
INSERT INTO "incoming" VALUES('C123','1.000002','{"channel":"C123","ts":"1.000002","thread_ts":"1.000001","user":"U012AB3CD","bot_id":null,"bot_name":"","text":"And then?","files":0}','{"to":null,"reply_to":"msg_1","body":"And then?","author":{"service":"Slack","name":"Dana (U012AB3CD)","is_bot":false},"is_post":false}',1.7985213960737724304e+09);
CREATE TABLE outgoing (
    id INTEGER PRIMARY KEY AUTOINCREMENT, channel TEXT NOT NULL, thread TEXT, message_id TEXT,
    parent_id TEXT, status_of TEXT, mark TEXT NOT NULL, tried_at REAL, part TEXT NOT NULL
);
INSERT INTO "outgoing" VALUES(1,'C123','1.000001','msg_2',NULL,NULL,'brigade-4aebd76d56942d9f87ae4524',NULL,'["From bob/shop", [["Yes:\n", false], ["x = 1", true]]]');
CREATE TABLE places (
    message_id TEXT PRIMARY KEY, channel TEXT NOT NULL, thread TEXT, is_post INTEGER NOT NULL,
    at REAL NOT NULL
);
INSERT INTO "places" VALUES('msg_1','C123','1.000001',0,1.7985213960739424229e+09);
CREATE TABLE statuses (
    message_id TEXT PRIMARY KEY, channel TEXT NOT NULL, ts TEXT NOT NULL, text TEXT NOT NULL,
    asked_at REAL NOT NULL, check_at REAL NOT NULL
);
INSERT INTO "statuses" VALUES('msg_1','C123','1.000003','Sent.',1.0,2.0);
CREATE INDEX incoming_open ON incoming (ts) WHERE message IS NOT NULL;
CREATE INDEX places_by_thread ON places (channel, thread);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('outgoing',1);
COMMIT;
PRAGMA user_version = 1;
