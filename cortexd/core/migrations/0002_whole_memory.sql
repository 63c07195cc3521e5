-- core

CREATE TABLE schedule (name TEXT PRIMARY KEY NOT NULL, last_run TEXT NOT NULL);

-- store

ALTER TABLE observation ADD COLUMN org TEXT;
ALTER TABLE observation ADD COLUMN pinned INTEGER NOT NULL DEFAULT 0;
ALTER TABLE observation ADD COLUMN captured INTEGER NOT NULL DEFAULT 0; -- by Cortex itself; neither saved nor imported
ALTER TABLE observation ADD COLUMN review_after TEXT;
ALTER TABLE observation ADD COLUMN archived_at TEXT;
ALTER TABLE observation ADD COLUMN archived_by TEXT; -- user, agent or schedule
UPDATE observation SET captured = 1 WHERE kind != 'note';
UPDATE observation SET archived_at = updated_at, archived_by = 'user' WHERE state = 'archived';
CREATE INDEX observation_pinned ON observation (created_at) WHERE pinned;

-- A name that a project had before it was merged into another.
CREATE TABLE project_alias (name TEXT PRIMARY KEY NOT NULL, project TEXT NOT NULL REFERENCES project ON UPDATE CASCADE);

-- graph

CREATE TABLE edge (
    id            INTEGER PRIMARY KEY AUTOINCREMENT,
    uid           TEXT NOT NULL UNIQUE,
    from_id       INTEGER NOT NULL REFERENCES observation ON DELETE CASCADE,
    to_id         INTEGER NOT NULL REFERENCES observation ON DELETE CASCADE,
    relation_type TEXT NOT NULL,
    verdict       TEXT,
    weight        REAL NOT NULL,
    confidence    REAL NOT NULL,
    valid_from    TEXT NOT NULL,
    invalid_at    TEXT,
    judgment_id   TEXT NOT NULL,
    made_by       TEXT NOT NULL,
    source        TEXT,
    reasoning     TEXT,
    evidence      TEXT
);
CREATE INDEX edge_out ON edge (from_id, weight);
CREATE INDEX edge_in ON edge (to_id, weight);
CREATE INDEX edge_pair ON edge (from_id, to_id);
CREATE INDEX edge_judgment ON edge (judgment_id);
-- Every search looks up what supersedes or contradicts its hits, and must not wade through a hub's other edges.
CREATE INDEX edge_type_out ON edge (from_id, relation_type);
CREATE INDEX edge_type_in ON edge (to_id, relation_type);

CREATE TABLE mention (
    observation_id INTEGER NOT NULL REFERENCES observation ON DELETE CASCADE,
    kind           TEXT NOT NULL,
    name           TEXT NOT NULL,
    project        TEXT,
    PRIMARY KEY (observation_id, name)
) WITHOUT ROWID;
CREATE INDEX mention_entity ON mention (name, project);

-- search

-- For each observation, the distinct terms of all its texts that are no longer in `keyword`.
CREATE VIRTUAL TABLE past_keyword USING fts5(terms, tokenize = "ascii tokenchars '+#'");
CREATE VIRTUAL TABLE prompt_keyword USING fts5(terms, tokenize = "ascii tokenchars '+#'");

-- memory

CREATE TABLE access (
    observation_id INTEGER PRIMARY KEY REFERENCES observation ON DELETE CASCADE,
    count          INTEGER NOT NULL,
    last_at        TEXT NOT NULL
);

REPLACE INTO job (queue, key) SELECT 'reindex', id FROM observation;

-- admin

-- Another name under which an import has met an observation, or its pin. It outlives the row, as a tombstone does.
CREATE TABLE import_name (name TEXT PRIMARY KEY NOT NULL, uid TEXT NOT NULL);
