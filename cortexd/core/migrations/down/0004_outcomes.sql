-- outcomes, what was said of them, playbooks, the count of tokens, and the reasons for what was turned away
CREATE TEMP TABLE going AS SELECT id FROM observation WHERE kind = 'playbook';
DELETE FROM keyword WHERE rowid IN going;
DELETE FROM past_keyword WHERE rowid IN going;
DELETE FROM observation WHERE id IN going;
DROP TABLE going;
UPDATE observation SET archived_by = 'schedule' WHERE archived_by = 'admission';
DELETE FROM job WHERE queue IN ('outcomes', 'playbooks');
DROP TABLE playbook;
DROP TABLE verdict;
DROP TABLE statement;
DROP TABLE reverted_commit;
DROP TABLE judged_session;
DROP TABLE task;
DROP TABLE injection;
DROP TABLE in_context;
DROP TABLE admission;
DROP INDEX event_thread;
DROP TABLE anchor;
