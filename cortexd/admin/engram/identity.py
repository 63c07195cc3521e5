"""Which observation of this store an Engram row is, if any.

One note can arrive from a database, an export and a teammate's chunk, with other ids and with or without a sync id. Yet
rows that are alike within one source are each kept. So each observation is claimed by at most one row of an import.
"""

import itertools
from collections.abc import Iterator

from cortexd.admin.engram.shapes import Observation
from cortexd.core.database import Connection
from cortexd.core.text import derived_uid
from cortexd.store import observations
from cortexd.store.observations import Record


def named(db: Connection, sync_id: str) -> str | None:
    """The uid for a sync id. Cortex gives out its uids as sync ids, so one may come back."""
    uid = db.value("SELECT uid FROM import_name WHERE name = ?", sync_id) or sync_id
    return uid if observations.is_taken(db, uid) else None


def remember(tx: Connection, name: str, uid: str) -> bool:
    """False if the name has been met before."""
    return bool(tx.run("INSERT INTO import_name VALUES (?, ?) ON CONFLICT DO NOTHING", name, uid))


def assign(tx: Connection, rows: list[Observation], notes: list[Record]) -> list[str]:
    """A uid for each row: by the surest sign first, so that a weaker one takes nothing from it."""
    uids: dict[int, str] = {}
    claimed: set[str] = set()
    for candidates in (_by_origin, _by_sync_id, _by_text, _fresh):
        for index, (row, note) in enumerate(zip(rows, notes, strict=True)):
            if index not in uids and (uid := next((u for u in candidates(tx, row, note) if u not in claimed), None)):
                uids[index] = uid
                claimed.add(uid)
    for index, row in enumerate(rows):
        for name in {row.sync_id, _origin(row)} - {"", uids[index]}:
            remember(tx, name, uids[index])
    return [uids[index] for index in range(len(rows))]


def _origin(row: Observation) -> str:
    return derived_uid("engram observation", row.id or row.content, row.session_id, row.created_at)


def _of_origin(row: Observation) -> Iterator[str]:
    """Damaged files repeat an id, and two stores can number their rows alike."""
    return itertools.chain([_origin(row)], (derived_uid(_origin(row), number) for number in itertools.count(2)))


def _by_origin(db: Connection, row: Observation, note: Record) -> Iterator[str]:
    for name in _of_origin(row):
        if not (uid := named(db, name)):
            return
        held = observations.with_uid(db, uid)
        # Two texts of one moment are two notes.
        if not held or held.updated_at != note.updated_at or held.text() == note.text():
            yield uid


def _by_sync_id(db: Connection, row: Observation, note: Record) -> Iterator[str]:
    if row.sync_id and (uid := named(db, row.sync_id)):
        yield uid


def _by_text(db: Connection, row: Observation, note: Record) -> Iterator[str]:
    sql = """SELECT uid FROM observation INDEXED BY observation_hash
             WHERE content_hash = ? AND session_id = ? AND created_at = ? AND title = ?"""
    yield from db.column(sql, observations.content_hash(note.content), note.session_id, note.created_at, note.title)


def _fresh(db: Connection, row: Observation, note: Record) -> Iterator[str]:
    return (uid for uid in _of_origin(row) if not named(db, uid))
