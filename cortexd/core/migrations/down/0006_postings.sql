-- a view of the keyword index, which holds nothing of its own
DROP TABLE keyword_instance;
