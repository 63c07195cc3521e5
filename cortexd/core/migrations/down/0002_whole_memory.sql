-- edges, pins, access counts, organisations, review dates and the former names of projects
DELETE FROM job WHERE queue = 'reindex';
DELETE FROM change WHERE uid IN (SELECT uid FROM edge);
DROP TABLE import_name;
DROP TABLE access;
DROP TABLE prompt_keyword;
DROP TABLE past_keyword;
DROP TABLE mention;
DROP TABLE edge;
DROP TABLE project_alias;
DROP INDEX observation_pinned;
ALTER TABLE observation DROP COLUMN archived_by;
ALTER TABLE observation DROP COLUMN archived_at;
ALTER TABLE observation DROP COLUMN review_after;
ALTER TABLE observation DROP COLUMN captured;
ALTER TABLE observation DROP COLUMN pinned;
ALTER TABLE observation DROP COLUMN org;
DROP TABLE schedule;
