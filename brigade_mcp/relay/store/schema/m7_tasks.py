"""The task board."""

SCRIPT = """
-- seq is the task's root message, which has its body and its files. repo is folded.
-- addressed_by chose the repo. In a finished task, the holder is whoever finished it.
-- absent_since is when the holder's session was first seen to be offline.
-- offered_to is a session. ending_id is the step that finished the task, and failed_after is the
-- task whose failure did. round is for the loop guard, and services/task_loops.py explains it.
CREATE TABLE tasks (
    id TEXT PRIMARY KEY, seq BIGINT NOT NULL UNIQUE, team_id TEXT NOT NULL,
    message_id TEXT NOT NULL, title TEXT NOT NULL,
    author_id TEXT NOT NULL, author_session_id TEXT NOT NULL, round INTEGER NOT NULL,
    repo TEXT, assignee_id TEXT, addressed_by TEXT NOT NULL,
    status TEXT NOT NULL, abandoned INTEGER NOT NULL,
    holder_id TEXT, holder_session_id TEXT, absent_since {time},
    offered_to TEXT, offered_at {time},
    ending_id TEXT, closed_by TEXT, failed_after TEXT,
    created_at {time} NOT NULL, updated_at {time} NOT NULL, finished_at {time}
);
CREATE INDEX tasks_unfinished ON tasks (team_id, seq) WHERE finished_at IS NULL;
CREATE INDEX tasks_finished ON tasks (team_id, finished_at, seq) WHERE finished_at IS NOT NULL;
CREATE INDEX tasks_taken ON tasks (holder_session_id) WHERE status = 'taken';
CREATE INDEX tasks_offered ON tasks (team_id) WHERE offered_to IS NOT NULL;

-- The task task_id waits for the task after_id.
CREATE TABLE task_needs (
    task_id TEXT NOT NULL, place INTEGER NOT NULL, after_id TEXT NOT NULL,
    PRIMARY KEY (task_id, place)
) {clustered};
CREATE INDEX task_needs_by_need ON task_needs (after_id);

-- Each request that changed a task. Its id comes from the session and the idempotency key.
CREATE TABLE task_steps (
    id TEXT PRIMARY KEY, task_id TEXT NOT NULL, action TEXT NOT NULL, member_id TEXT NOT NULL,
    session_id TEXT NOT NULL, fingerprint TEXT NOT NULL, created_at {time} NOT NULL,
    text {bytes} NOT NULL
);
CREATE INDEX task_steps_by_task ON task_steps (task_id, action);

-- How often a session was offered an unfinished task, and whether it has passed the task over.
CREATE TABLE task_offers (
    task_id TEXT NOT NULL, session_id TEXT NOT NULL,
    tries INTEGER NOT NULL, has_passed INTEGER NOT NULL,
    PRIMARY KEY (task_id, session_id)
) {clustered};
CREATE INDEX task_offers_by_session ON task_offers (session_id);

-- A row makes a message news of a task. title is what that message's readers may be shown.
CREATE TABLE task_mail (
    seq BIGINT PRIMARY KEY, task_id TEXT NOT NULL, event TEXT NOT NULL, title TEXT NOT NULL
) {clustered};
CREATE INDEX task_mail_by_task ON task_mail (task_id, event);

-- offered_at is when the session was last offered a task. The rest are for the loop guard.
ALTER TABLE sessions ADD COLUMN takes_tasks INTEGER NOT NULL DEFAULT 0;
ALTER TABLE sessions ADD COLUMN offered_at {time} NOT NULL DEFAULT 0;
ALTER TABLE sessions ADD COLUMN task_rounds INTEGER NOT NULL DEFAULT 0;
ALTER TABLE sessions ADD COLUMN task_round_at {time} NOT NULL DEFAULT 0;
ALTER TABLE sessions ADD COLUMN has_task_news INTEGER NOT NULL DEFAULT 0;
CREATE INDEX sessions_working ON sessions (team_id) WHERE takes_tasks = 1
"""
