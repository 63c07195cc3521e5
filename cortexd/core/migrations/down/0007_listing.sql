-- an index and the counts of notes, which are made again
DROP INDEX observation_typed;
DROP TRIGGER tally_added;
DROP TRIGGER tally_erased;
DROP TRIGGER tally_changed;
DROP TABLE project_tally;
