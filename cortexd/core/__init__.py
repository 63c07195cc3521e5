"""Settings, the database, the queue, supervision, the log and redaction."""
