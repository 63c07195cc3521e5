-- store

-- Order between stores is kept in `shared_change`, and only for what is shared.
DROP INDEX change_clock;
ALTER TABLE change DROP COLUMN clock;
ALTER TABLE change DROP COLUMN origin;

ALTER TABLE observation ADD COLUMN author TEXT;  -- the teammate whose words these are
ALTER TABLE tombstone ADD COLUMN collected_state TEXT;  -- archived or deleted, if `gc` took it

-- What other members have counted of an observation: a session that met it, or a verdict on it.
CREATE TABLE shared_count (
    observation_id INTEGER NOT NULL REFERENCES observation ON DELETE CASCADE,
    kind           TEXT NOT NULL,
    occasion       TEXT NOT NULL,
    what           TEXT NOT NULL,
    at             TEXT NOT NULL,
    PRIMARY KEY (observation_id, kind, occasion)
);

-- lessons

ALTER TABLE symptom ADD COLUMN author TEXT;  -- while only a teammate has met it

-- sharing

-- A project that is shared, by files or a hub. `seq` is how far the change log has been followed for it.
CREATE TABLE share (
    project      TEXT PRIMARY KEY NOT NULL REFERENCES project ON UPDATE CASCADE,
    seq          INTEGER NOT NULL DEFAULT 0,
    writes_files INTEGER NOT NULL DEFAULT 0
);

-- A worktree and branch in which the user has run `sync`.
CREATE TABLE share_checkout (
    project TEXT NOT NULL REFERENCES project ON UPDATE CASCADE,
    folder  TEXT NOT NULL,
    branch  TEXT NOT NULL,
    PRIMARY KEY (folder, branch)
);

-- `seq` and `written_at` are those of the hub's last row that has been read.
CREATE TABLE share_hub (
    project    TEXT PRIMARY KEY NOT NULL REFERENCES project ON UPDATE CASCADE,
    url        TEXT NOT NULL,
    name       TEXT NOT NULL,
    seq        INTEGER NOT NULL DEFAULT 0,
    written_at TEXT
);

-- A file that has been read, or a hub's row that could not be.
CREATE TABLE share_reading (
    project TEXT NOT NULL REFERENCES project ON UPDATE CASCADE,
    place   TEXT NOT NULL,
    name    TEXT NOT NULL,
    stamp   TEXT NOT NULL,
    fault   TEXT NOT NULL,
    PRIMARY KEY (project, place, name) ON CONFLICT REPLACE
);

-- An observation or an edge as the team knows it. `uid` is this store's for it, once it has one. `digest` and `state`
-- are as the store had it when the two were last brought in line.
CREATE TABLE shared_item (
    id          INTEGER PRIMARY KEY,
    project     TEXT NOT NULL REFERENCES project ON UPDATE CASCADE,
    shared_uid  TEXT NOT NULL,
    uid         TEXT,
    digest      TEXT NOT NULL DEFAULT '',
    state       TEXT NOT NULL DEFAULT 'live',
    is_own      INTEGER NOT NULL DEFAULT 0,  -- this store has written some of it, and so may erase it for all
    has_faded   INTEGER NOT NULL DEFAULT 0,  -- its row went from the archive, or with one of its ends
    is_edge     INTEGER NOT NULL DEFAULT 0,
    awaited_uid TEXT,  -- of an edge: the end that has not arrived
    UNIQUE (shared_uid, project) ON CONFLICT REPLACE  -- when projects are merged
);
CREATE INDEX shared_item_own ON shared_item (uid);
CREATE INDEX shared_item_awaited ON shared_item (awaited_uid) WHERE awaited_uid NOT NULL;

CREATE TABLE shared_change (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    item_id INTEGER NOT NULL REFERENCES shared_item ON DELETE CASCADE,
    part_id TEXT NOT NULL,
    uid     TEXT NOT NULL,
    rank    INTEGER NOT NULL,
    at      TEXT NOT NULL,
    author  TEXT,  -- NULL for this store's own
    digest  TEXT NOT NULL,
    body    BLOB NOT NULL,
    UNIQUE (item_id, part_id, uid)
);
CREATE INDEX shared_change_own ON shared_change (item_id) WHERE author IS NULL;

-- Each change that this store has made, so that one which it has since replaced does not return as a teammate's.
CREATE TABLE share_said (
    item_id INTEGER NOT NULL REFERENCES shared_item ON DELETE CASCADE,
    uid     TEXT NOT NULL,
    PRIMARY KEY (item_id, uid)
) WITHOUT ROWID;

-- A file or a hub that has one of this store's own changes.
CREATE TABLE share_copy (
    change_id INTEGER NOT NULL REFERENCES shared_change ON DELETE CASCADE,
    place     TEXT NOT NULL,
    PRIMARY KEY (change_id, place)
) WITHOUT ROWID;

-- What is erased leaves none of this store's words in the log, and with a tombstone nobody's.
CREATE TRIGGER shared_observation_erased AFTER DELETE ON observation BEGIN
    DELETE FROM shared_change WHERE item_id IN (SELECT id FROM shared_item WHERE uid = old.uid)
    AND (part_id = 'text' OR part_id LIKE 'symptom:%') AND (author IS NULL OR old.uid IN (SELECT uid FROM tombstone));
    UPDATE shared_item SET digest = '', has_faded = old.state = 'archived' WHERE uid = old.uid;
END;
CREATE TRIGGER shared_edge_erased AFTER DELETE ON edge BEGIN
    DELETE FROM shared_change WHERE item_id IN (SELECT id FROM shared_item WHERE uid = old.uid) AND part_id = 'text';
    UPDATE shared_item SET has_faded = (SELECT count(*) FROM observation WHERE id IN (old.from_id, old.to_id)) < 2
    WHERE uid = old.uid;
END;

-- In a shared project, the rows that hang on an observation put it in the change log too.
CREATE VIEW share_news (observation_id) AS SELECT NULL WHERE FALSE;
CREATE TRIGGER share_news_logged INSTEAD OF INSERT ON share_news
WHEN (SELECT project FROM observation WHERE id = new.observation_id) IN (SELECT project FROM share) BEGIN
    DELETE FROM change WHERE uid = (SELECT uid FROM observation WHERE id = new.observation_id);
    INSERT INTO change (uid) SELECT uid FROM observation WHERE id = new.observation_id;
END;
CREATE TRIGGER share_lesson AFTER INSERT ON lesson BEGIN INSERT INTO share_news VALUES (new.observation_id); END;
CREATE TRIGGER share_playbook AFTER INSERT ON playbook BEGIN INSERT INTO share_news VALUES (new.observation_id); END;
CREATE TRIGGER share_playbook_changed AFTER UPDATE OF body ON playbook WHEN new.body != old.body
BEGIN INSERT INTO share_news VALUES (new.observation_id); END;
CREATE TRIGGER share_evidence_gone AFTER DELETE ON evidence BEGIN INSERT INTO share_news VALUES (old.observation_id); END;
CREATE TRIGGER share_verdict AFTER INSERT ON verdict BEGIN INSERT INTO share_news VALUES (new.observation_id); END;
CREATE TRIGGER share_verdict_changed AFTER UPDATE ON verdict WHEN (new.verdict, new.weighs) != (old.verdict, old.weighs)
BEGIN INSERT INTO share_news VALUES (new.observation_id); END;
CREATE TRIGGER share_verdict_gone AFTER DELETE ON verdict BEGIN INSERT INTO share_news VALUES (old.observation_id); END;
