-- sharing: which projects are shared, teammates' names and counts, and their lessons and playbooks that you have not approved
CREATE TEMP TABLE going AS SELECT id, uid FROM observation WHERE author NOT NULL AND kind != 'note'
AND id NOT IN (SELECT observation_id FROM lesson WHERE status = 'approved')
AND id NOT IN (SELECT observation_id FROM playbook WHERE is_approved);
DELETE FROM keyword WHERE rowid IN (SELECT id FROM going);
DELETE FROM past_keyword WHERE rowid IN (SELECT id FROM going);
DELETE FROM observation WHERE id IN (SELECT id FROM going);
DROP TABLE going;
DROP TRIGGER share_verdict_gone;
DROP TRIGGER share_verdict_changed;
DROP TRIGGER share_verdict;
DROP TRIGGER share_evidence_gone;
DROP TRIGGER share_playbook_changed;
DROP TRIGGER share_playbook;
DROP TRIGGER share_lesson;
DROP VIEW share_news;
DROP TRIGGER shared_edge_erased;
DROP TRIGGER shared_observation_erased;
DROP TABLE share_copy;
DROP TABLE share_said;
DROP TABLE shared_change;
DROP TABLE shared_item;
DROP TABLE share_reading;
DROP TABLE share_hub;
DROP TABLE share_checkout;
DROP TABLE share;
DROP TABLE shared_count;
DELETE FROM symptom WHERE author NOT NULL AND observation_id IN (SELECT id FROM observation WHERE author IS NULL);
ALTER TABLE symptom DROP COLUMN author;
UPDATE observation SET source = 'agent' WHERE author NOT NULL;
ALTER TABLE tombstone DROP COLUMN collected_state;
ALTER TABLE observation DROP COLUMN author;
CREATE TABLE clocked (
    seq    INTEGER PRIMARY KEY AUTOINCREMENT,
    uid    TEXT NOT NULL UNIQUE,
    clock  INTEGER NOT NULL,
    origin TEXT NOT NULL
);
INSERT INTO clocked SELECT seq, uid, seq, origin FROM change, identity;
DROP TABLE change;
ALTER TABLE clocked RENAME TO change;
CREATE INDEX change_clock ON change (clock);
