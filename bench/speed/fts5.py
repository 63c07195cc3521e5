"""A baseline: one FTS5 table, called in this process. Any word may match, and BM25 ranks."""

import contextlib
import sqlite3
import tempfile

from bench.speed import notes
from bench.speed.timing import saves, searches

_INSERT = "INSERT INTO note VALUES (:title, :content, :project)"


@contextlib.contextmanager
def table(rows):
    """As durable as Cortex's store."""
    with tempfile.TemporaryDirectory() as folder, contextlib.closing(sqlite3.connect(f"{folder}/notes.db")) as db:
        db.executescript(
            """PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
               CREATE VIRTUAL TABLE note USING fts5(title, content, project UNINDEXED, tokenize = porter)"""
        )
        with db:
            db.executemany(_INSERT, rows)
        yield db


def search(db, words, operator="OR"):
    sql = "SELECT title FROM note WHERE note MATCH ? AND project = ? ORDER BY rank LIMIT 10"
    return [title for (title,) in db.execute(sql, (f" {operator} ".join(f'"{word}"' for word in words), notes.PROJECT))]


def measure(kept, size, calls):
    with table(map(notes.note, range(size))) as db:

        def save(note):
            with db:
                db.execute(_INSERT, note)

        # A search of a large store takes most of a second.
        found = searches(lambda query: search(db, query.split()), notes.questions(size, calls)[: 20_000_000 // size])
        return found | saves(save, notes.unsaved(size, calls // 2))
