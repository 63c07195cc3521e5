-- Times are UTC text of fixed width: 2026-01-31 09:30:00.000000+00:00.

-- core

CREATE TABLE job (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    queue    TEXT NOT NULL,
    key      TEXT NOT NULL,
    attempts INTEGER NOT NULL DEFAULT 0,
    retry_at TEXT,
    error    TEXT,
    UNIQUE (queue, key)
);
CREATE INDEX job_order ON job (queue, attempts, id DESC);

-- store

CREATE TABLE identity (origin TEXT NOT NULL);
INSERT INTO identity VALUES (lower(hex(randomblob(16))));

CREATE TABLE project (name TEXT PRIMARY KEY NOT NULL);

-- A folder that is known to belong to a project.
CREATE TABLE checkout (
    folder      TEXT PRIMARY KEY NOT NULL,
    project     TEXT NOT NULL REFERENCES project ON UPDATE CASCADE,
    kind        TEXT NOT NULL CHECK (kind IN ('repository', 'plain', 'recorded')),
    remote      TEXT,
    root_commit TEXT
);

CREATE TABLE session (
    id         TEXT PRIMARY KEY NOT NULL,
    project    TEXT REFERENCES project ON UPDATE CASCADE,
    agent      TEXT,
    directory  TEXT,
    branch     TEXT,
    started_at TEXT NOT NULL,
    active_at  TEXT NOT NULL,
    ended_at   TEXT,
    summary    TEXT
);
CREATE INDEX session_recent ON session (project, active_at);

CREATE TABLE prompt (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    uid        TEXT NOT NULL UNIQUE,
    session_id TEXT NOT NULL REFERENCES session,
    project    TEXT REFERENCES project ON UPDATE CASCADE,
    source     TEXT NOT NULL,
    content    TEXT NOT NULL,
    created_at TEXT NOT NULL
);
CREATE INDEX prompt_recent ON prompt (project, created_at);
CREATE INDEX prompt_session ON prompt (session_id, created_at);

-- The long columns come last, so that a filter reads only the start of a row.
CREATE TABLE observation (
    id              INTEGER PRIMARY KEY AUTOINCREMENT,
    uid             TEXT NOT NULL UNIQUE,
    kind            TEXT NOT NULL,
    state           TEXT NOT NULL,
    project         TEXT REFERENCES project ON UPDATE CASCADE,
    scope           TEXT NOT NULL,
    type            TEXT NOT NULL,
    topic_key       TEXT,
    session_id      TEXT NOT NULL REFERENCES session,
    source          TEXT NOT NULL,
    tool_name       TEXT,
    branch          TEXT,
    revision_count  INTEGER NOT NULL,
    duplicate_count INTEGER NOT NULL,
    created_at      TEXT NOT NULL,
    updated_at      TEXT NOT NULL,
    last_seen_at    TEXT,
    deleted_at      TEXT,
    content_hash    TEXT NOT NULL,
    title           TEXT NOT NULL,
    content         TEXT NOT NULL
);
CREATE INDEX observation_recent ON observation (state, kind, project, created_at);
CREATE INDEX observation_personal ON observation (state, kind, created_at) WHERE scope = 'personal';
CREATE INDEX observation_session ON observation (session_id, state, kind);
CREATE INDEX observation_topic ON observation (topic_key) WHERE topic_key IS NOT NULL;
CREATE INDEX observation_hash ON observation (content_hash);

CREATE TABLE revision (
    observation_id INTEGER NOT NULL REFERENCES observation ON DELETE CASCADE,
    number         INTEGER NOT NULL,
    type           TEXT NOT NULL,
    title          TEXT NOT NULL,
    content        TEXT NOT NULL,
    written_at     TEXT NOT NULL,
    replaced_at    TEXT NOT NULL,
    PRIMARY KEY (observation_id, number)
);

CREATE TABLE tombstone (uid TEXT PRIMARY KEY NOT NULL, deleted_at TEXT NOT NULL);

-- The latest change of each observation, under a logical clock.
CREATE TABLE change (
    seq    INTEGER PRIMARY KEY AUTOINCREMENT,
    uid    TEXT NOT NULL UNIQUE,
    clock  INTEGER NOT NULL,
    origin TEXT NOT NULL
);
CREATE INDEX change_clock ON change (clock);

-- search

-- Holds the output of search/terms.py, so the tokenizer only has to split at spaces.
CREATE VIRTUAL TABLE keyword USING fts5(title, content, tokenize = "ascii tokenchars '+#'");

CREATE TABLE vector (
    observation_id INTEGER PRIMARY KEY REFERENCES observation ON DELETE CASCADE,
    model          TEXT NOT NULL,
    data           BLOB NOT NULL
);

-- history

CREATE TABLE watched_folder (path TEXT PRIMARY KEY NOT NULL);

CREATE TABLE transcript (
    path      TEXT PRIMARY KEY NOT NULL,
    stamp     TEXT, -- size and modification time when it was last read as far as it could be
    posted_at TEXT, -- when a hook last named it
    cursor    BLOB
);

-- A fork repeats steps of its parent, under the same uid in another thread.
CREATE TABLE step (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    uid        TEXT NOT NULL,
    thread     TEXT NOT NULL,
    session_id TEXT NOT NULL REFERENCES session,
    at         TEXT NOT NULL,
    kind       TEXT NOT NULL,
    tool       TEXT NOT NULL,
    status     TEXT NOT NULL,
    exit_code  INTEGER,
    folder     TEXT NOT NULL,
    action     TEXT NOT NULL,
    output     TEXT NOT NULL,
    UNIQUE (uid, thread)
);
CREATE INDEX step_thread ON step (thread, id);
CREATE INDEX step_session ON step (session_id, kind);

CREATE TABLE last_answer (
    session_id TEXT PRIMARY KEY NOT NULL REFERENCES session,
    at         TEXT NOT NULL,
    text       TEXT NOT NULL
);

-- lessons

CREATE TABLE lesson (
    observation_id INTEGER PRIMARY KEY REFERENCES observation ON DELETE CASCADE,
    signature      TEXT NOT NULL,
    program        TEXT NOT NULL,
    kind           TEXT NOT NULL,
    status         TEXT NOT NULL,
    trigger        TEXT NOT NULL,
    failure        TEXT NOT NULL,
    prevention     TEXT NOT NULL,
    fix            TEXT NOT NULL, -- the command line that passed
    first_seen     TEXT NOT NULL,
    last_seen      TEXT NOT NULL
);
CREATE INDEX lesson_signature ON lesson (signature);

CREATE TABLE evidence (
    observation_id INTEGER NOT NULL REFERENCES observation ON DELETE CASCADE,
    step_uid       TEXT NOT NULL,
    role           TEXT NOT NULL,
    session_id     TEXT NOT NULL REFERENCES session,
    at             TEXT NOT NULL,
    folder         TEXT NOT NULL,
    action         TEXT NOT NULL,
    excerpt        TEXT NOT NULL,
    UNIQUE (observation_id, step_uid)
);

CREATE TABLE studied_thread (thread TEXT PRIMARY KEY NOT NULL, last_step INTEGER NOT NULL);
