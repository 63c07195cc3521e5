-- rules, approvals, the audit log, the evidence of the guard, lessons not in force, and the protection of edited ones
CREATE TEMP TABLE going AS SELECT observation_id AS id FROM lesson
WHERE kind IN ('rule', 'call') OR status NOT IN ('verified', 'approved') OR retired != '';
DELETE FROM keyword WHERE rowid IN going;
DELETE FROM past_keyword WHERE rowid IN going;
DELETE FROM observation WHERE id IN going;
DROP TABLE going;
DROP INDEX lesson_retired;
DROP INDEX lesson_remedy;
ALTER TABLE lesson DROP COLUMN edited;
ALTER TABLE lesson DROP COLUMN retired;
ALTER TABLE lesson DROP COLUMN fix_traits;
ALTER TABLE lesson DROP COLUMN remedy;
ALTER TABLE lesson DROP COLUMN about;
ALTER TABLE lesson DROP COLUMN cause;
ALTER TABLE lesson ADD COLUMN signature TEXT NOT NULL DEFAULT '';
ALTER TABLE lesson ADD COLUMN program TEXT NOT NULL DEFAULT '';
UPDATE lesson SET status = 'verified', signature = symptom.signature, program = symptom.program
FROM symptom WHERE symptom.observation_id = lesson.observation_id AND symptom.failure = lesson.failure;
CREATE INDEX lesson_signature ON lesson (signature);
ALTER TABLE studied_thread DROP COLUMN last_prompt;
ALTER TABLE step DROP COLUMN arguments;
DROP TABLE event;
DROP TABLE last_pass;
DROP TABLE failure;
DROP TABLE lesson_origin;
DROP TABLE symptom;
DROP TRIGGER approval_erased;
DROP TABLE approval;
DROP TABLE audit;
DROP TABLE audit_key;
