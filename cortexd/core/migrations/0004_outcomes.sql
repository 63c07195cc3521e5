-- graph

-- A file or symbol that a note mentions, and that its project's checkout has had.
CREATE TABLE anchor (
    observation_id INTEGER NOT NULL REFERENCES observation ON DELETE CASCADE,
    name           TEXT NOT NULL,
    was_there      INTEGER NOT NULL,
    gone_at        TEXT,
    PRIMARY KEY (observation_id, name)
) WITHOUT ROWID;

-- memory

CREATE INDEX event_thread ON event (thread);

-- How something that was captured scored when it was turned away.
CREATE TABLE admission (
    observation_id INTEGER PRIMARY KEY REFERENCES observation ON DELETE CASCADE,
    reason         TEXT NOT NULL,
    utility        REAL NOT NULL,
    confidence     REAL NOT NULL,
    novelty        REAL NOT NULL,
    recency        REAL NOT NULL,
    type           REAL NOT NULL
);

-- What an agent has been told since its context last began.
CREATE TABLE in_context (
    thread         TEXT NOT NULL,
    observation_id INTEGER NOT NULL REFERENCES observation ON DELETE CASCADE,
    at             TEXT NOT NULL,
    PRIMARY KEY (thread, observation_id)
) WITHOUT ROWID;
CREATE INDEX in_context_observation ON in_context (observation_id);

CREATE TABLE injection (
    uid      TEXT PRIMARY KEY NOT NULL,
    project  TEXT REFERENCES project ON UPDATE CASCADE,
    at       TEXT NOT NULL,
    occasion TEXT NOT NULL,
    tokens   INTEGER NOT NULL
);

-- outcomes

CREATE TABLE task (
    id            INTEGER PRIMARY KEY AUTOINCREMENT,
    uid           TEXT NOT NULL UNIQUE,
    session_id    TEXT NOT NULL REFERENCES session,
    started_at    TEXT NOT NULL,
    ended_at      TEXT NOT NULL,
    kind          TEXT NOT NULL,
    outcome       TEXT NOT NULL,
    basis         TEXT NOT NULL,
    steps         INTEGER NOT NULL,
    steps_to_pass INTEGER,
    passed_at     TEXT,
    commits       TEXT NOT NULL,
    reason        TEXT NOT NULL,
    last_failure  TEXT NOT NULL,
    pasted_error  TEXT NOT NULL,
    request       TEXT NOT NULL,
    trace         BLOB NOT NULL
);
CREATE INDEX task_session ON task (session_id, started_at);

CREATE TABLE judged_session (session_id TEXT PRIMARY KEY NOT NULL, last_step INTEGER NOT NULL, last_prompt INTEGER NOT NULL);

-- The first seven digits of a commit that a step has reverted.
CREATE TABLE reverted_commit (hash TEXT PRIMARY KEY NOT NULL);

-- How a user or an agent said that a task ended. It is for the task of its session that was under way at its time.
CREATE TABLE statement (
    uid        TEXT PRIMARY KEY NOT NULL,
    session_id TEXT NOT NULL REFERENCES session,
    at         TEXT NOT NULL,
    source     TEXT NOT NULL,
    outcome    TEXT NOT NULL,
    note       TEXT NOT NULL
);
CREATE INDEX statement_session ON statement (session_id, at);

-- What came of showing an observation, in one task.
CREATE TABLE verdict (
    observation_id INTEGER NOT NULL REFERENCES observation ON DELETE CASCADE,
    task_uid       TEXT NOT NULL,
    thread         TEXT NOT NULL,
    verdict        TEXT NOT NULL,
    recurred       INTEGER NOT NULL,
    source         TEXT NOT NULL,
    at             TEXT NOT NULL,
    reason         TEXT NOT NULL,
    weighs         INTEGER NOT NULL DEFAULT 1,
    UNIQUE (observation_id, task_uid, thread)
);
CREATE INDEX verdict_task ON verdict (task_uid);

REPLACE INTO job (queue, key) SELECT 'outcomes', id FROM session WHERE agent IS NOT NULL ORDER BY active_at;

-- playbooks

CREATE TABLE playbook (observation_id INTEGER PRIMARY KEY REFERENCES observation ON DELETE CASCADE, body BLOB NOT NULL);
