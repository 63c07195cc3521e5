-- core

CREATE TABLE audit_key (key BLOB NOT NULL);
INSERT INTO audit_key VALUES (randomblob(32));

CREATE TABLE audit (
    seq         INTEGER PRIMARY KEY AUTOINCREMENT,
    at          TEXT NOT NULL,
    actor       TEXT NOT NULL,
    action      TEXT NOT NULL,
    kind        TEXT NOT NULL,
    target      TEXT NOT NULL,
    approval_id INTEGER,
    digest      TEXT NOT NULL,
    previous    TEXT NOT NULL,
    hash        TEXT NOT NULL
);

CREATE TABLE approval (
    id             INTEGER PRIMARY KEY AUTOINCREMENT,
    kind           TEXT NOT NULL,
    target         TEXT NOT NULL,
    project        TEXT REFERENCES project ON UPDATE CASCADE,
    state          TEXT NOT NULL,
    created_at     TEXT NOT NULL,
    deferred_until TEXT,
    digest         TEXT NOT NULL,
    title          TEXT NOT NULL,
    texts          TEXT NOT NULL, -- a JSON object
    effect         TEXT NOT NULL
);
CREATE INDEX approval_target ON approval (target);
-- An approval quotes its target, so it is erased with it.
CREATE TRIGGER approval_erased AFTER DELETE ON observation BEGIN DELETE FROM approval WHERE target = old.uid; END;

-- history

ALTER TABLE step ADD COLUMN arguments TEXT NOT NULL DEFAULT '';

-- lessons

-- One way in which a lesson's mistake shows. Traits are the hashes of lessons/traits.py.
CREATE TABLE symptom (
    observation_id INTEGER NOT NULL REFERENCES observation ON DELETE CASCADE,
    program        TEXT NOT NULL,
    signature      TEXT NOT NULL,
    trait          TEXT NOT NULL,
    cause          TEXT NOT NULL,
    trigger        TEXT NOT NULL,
    failure        TEXT NOT NULL,
    seen_at        TEXT NOT NULL,
    UNIQUE (observation_id, program, signature, trait)
);
CREATE INDEX symptom_signature ON symptom (signature);
CREATE INDEX symptom_trait ON symptom (trait);
CREATE INDEX symptom_cause ON symptom (cause);
INSERT INTO symptom SELECT observation_id, program, signature, '', '', trigger, failure, last_seen FROM lesson;

DROP INDEX lesson_signature;
ALTER TABLE lesson DROP COLUMN signature;
ALTER TABLE lesson DROP COLUMN program;
ALTER TABLE lesson ADD COLUMN cause TEXT NOT NULL DEFAULT '';
ALTER TABLE lesson ADD COLUMN about TEXT NOT NULL DEFAULT 'project';
ALTER TABLE lesson ADD COLUMN remedy TEXT NOT NULL DEFAULT '';
ALTER TABLE lesson ADD COLUMN fix_traits TEXT NOT NULL DEFAULT '';
ALTER TABLE lesson ADD COLUMN retired TEXT NOT NULL DEFAULT '';
ALTER TABLE lesson ADD COLUMN edited INTEGER NOT NULL DEFAULT 0;
CREATE INDEX lesson_remedy ON lesson (remedy);
CREATE INDEX lesson_retired ON lesson (observation_id) WHERE retired != '';

-- The lesson that a symptom or a failed step belongs to. It outlives the lesson, as a tombstone does.
CREATE TABLE lesson_origin (key TEXT PRIMARY KEY NOT NULL, uid TEXT NOT NULL) WITHOUT ROWID;

CREATE TABLE failure (
    step_uid   TEXT PRIMARY KEY NOT NULL,
    project    TEXT NOT NULL REFERENCES project ON UPDATE CASCADE,
    session_id TEXT NOT NULL,
    at         TEXT NOT NULL,
    program    TEXT NOT NULL,
    signature  TEXT NOT NULL,
    kind       TEXT NOT NULL,
    trait      TEXT NOT NULL,
    blame      TEXT NOT NULL,
    tried      TEXT NOT NULL,
    cause      TEXT NOT NULL,
    action     TEXT NOT NULL,
    line       TEXT NOT NULL
);
CREATE INDEX failure_trait ON failure (trait, project, at);
CREATE INDEX failure_signature ON failure (signature, project, at);

CREATE TABLE last_pass (
    trait   TEXT NOT NULL,
    project TEXT NOT NULL REFERENCES project ON UPDATE CASCADE,
    at      TEXT NOT NULL,
    PRIMARY KEY (trait, project) ON CONFLICT REPLACE -- when projects are merged
) WITHOUT ROWID;

-- That an agent was told of a lesson, once for each thread and way of telling.
CREATE TABLE event (
    observation_id INTEGER NOT NULL REFERENCES observation ON DELETE CASCADE,
    thread         TEXT NOT NULL,
    what           TEXT NOT NULL,
    at             TEXT NOT NULL,
    UNIQUE (observation_id, thread, what)
);

DELETE FROM studied_thread;
ALTER TABLE studied_thread ADD COLUMN last_prompt INTEGER NOT NULL DEFAULT 0;
REPLACE INTO job (queue, key) SELECT DISTINCT 'lessons', thread FROM step;
