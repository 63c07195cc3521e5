-- the vectors of every embedding model but the default

DELETE FROM vector WHERE model IN (SELECT key FROM vector_model);
DROP TABLE vector_model;
