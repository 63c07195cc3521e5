-- store

CREATE INDEX observation_typed ON observation (type, state, kind, project, created_at);

-- How many live notes each project has, under '' those of none. Every mem_context ends with these counts.
CREATE TABLE project_tally (project TEXT PRIMARY KEY NOT NULL, notes INTEGER NOT NULL) WITHOUT ROWID;
INSERT INTO project_tally
SELECT coalesce(project, ''), count(*) FROM observation WHERE state = 'live' AND kind = 'note' GROUP BY 1;

CREATE TRIGGER tally_added AFTER INSERT ON observation WHEN new.state = 'live' AND new.kind = 'note' BEGIN
    INSERT INTO project_tally VALUES (coalesce(new.project, ''), 1) ON CONFLICT DO UPDATE SET notes = notes + 1;
END;
CREATE TRIGGER tally_erased AFTER DELETE ON observation WHEN old.state = 'live' AND old.kind = 'note' BEGIN
    UPDATE project_tally SET notes = notes - 1 WHERE project = coalesce(old.project, '');
END;
CREATE TRIGGER tally_changed AFTER UPDATE ON observation
WHEN (old.state, old.kind, old.project) IS NOT (new.state, new.kind, new.project) BEGIN
    UPDATE project_tally SET notes = notes - 1
    WHERE project = coalesce(old.project, '') AND old.state = 'live' AND old.kind = 'note';
    INSERT INTO project_tally SELECT coalesce(new.project, ''), 1 WHERE new.state = 'live' AND new.kind = 'note'
    ON CONFLICT DO UPDATE SET notes = notes + 1;
END;
CREATE TRIGGER tally_emptied AFTER UPDATE ON project_tally WHEN new.notes = 0 BEGIN
    DELETE FROM project_tally WHERE project = new.project;
END;
