-- search

-- Each embedding model that has been used, but for the default. `vector.model` holds the key.
CREATE TABLE vector_model (
    key     TEXT PRIMARY KEY,
    setup   TEXT NOT NULL,  -- A hash of its provider, name and prefixes.
    vectors BLOB NOT NULL   -- In float32: its two marks, and the centres of its queries and of its notes.
);
