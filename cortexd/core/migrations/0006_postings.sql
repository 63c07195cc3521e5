-- search

-- A view of the keyword index: a row for each time that a term stands in an observation.
CREATE VIRTUAL TABLE keyword_instance USING fts5vocab(keyword, instance);
