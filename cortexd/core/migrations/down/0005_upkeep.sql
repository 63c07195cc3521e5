-- the record of which sessions' steps have expired
DROP TABLE heard_session;
DROP TABLE expired_session;
ALTER TABLE watched_folder DROP COLUMN since;
