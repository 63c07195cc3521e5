-- history

ALTER TABLE watched_folder ADD COLUMN since TEXT;

-- A session whose steps up to this time have been deleted for their age. What followed from them stays as it is.
CREATE TABLE expired_session (session_id TEXT PRIMARY KEY NOT NULL REFERENCES session, active_at TEXT NOT NULL);

-- The latest sessions in which an agent's hook has reported the end of a turn.
CREATE TABLE heard_session (session_id TEXT PRIMARY KEY NOT NULL, agent TEXT NOT NULL, at TEXT NOT NULL);
