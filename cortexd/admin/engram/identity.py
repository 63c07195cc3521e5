"""Which observation of this store an Engram row is, if any.

One note can arrive from a database, an export and a teammate's chunk, with other ids and with or without a sync id. So
each row has several names, and the store remembers them all. Yet rows that are alike within one source are each kept,
so an observation is claimed by at most one row of an import.
"""

import itertools
from collections import Counter
from collections.abc import Iterator
from datetime import datetime

from cortexd.admin.engram.shapes import Observation
from cortexd.core.database import Connection
from cortexd.core.text import derived_uid
from cortexd.store import observations
from cortexd.store.observations import Record

# A name outlives an erased note. This much of a hash tells apart the notes of one second, and confirms no guess.
_HASH_DIGITS = 5


def origin(id: object, session_id: str, created_at: datetime | None) -> str:
    return derived_uid("engram observation", id, session_id, created_at)


def named(db: Connection, name: str) -> str | None:
    """The uid for a name. Cortex gives out its uids as sync ids, so one of those may come back too."""
    uid = db.value("SELECT uid FROM import_name WHERE name = ?", name) or name
    return uid if observations.is_taken(db, uid) else None


def remember(tx: Connection, name: str, uid: str) -> bool:
    """False if the name has been met before."""
    return bool(tx.run("INSERT INTO import_name VALUES (?, ?) ON CONFLICT DO NOTHING", name, uid))


def assign(tx: Connection, rows: list[Observation], notes: list[Record]) -> list[str]:
    """A uid for each row: by the surest name first, so that a weaker one takes nothing from it."""
    uids: dict[int, str] = {}
    claimed: set[str] = set()

    def claim(index: int, candidates: Iterator[str | None]) -> None:
        if index not in uids and (uid := next((one for one in candidates if one and one not in claimed), None)):
            uids[index] = uid
            claimed.add(uid)

    origins = [origin(row.id or _short_hash(row), row.session_id, row.created_at) for row in rows]
    others = [[row.sync_id for row in rows], _numbered(map(_by_text, rows)), _numbered(map(_by_topic, rows))]
    for index, name in enumerate(origins):
        claim(index, _met_before(tx, name, notes[index]))
    for names in others:
        for index, name in enumerate(names):
            claim(index, (named(tx, one) for one in filter(None, [name])))
    for index, name in enumerate(origins):
        claim(index, (uid for uid in _variants(name) if uid not in claimed and not named(tx, uid)))
    for index, uid in uids.items():
        for name in {origins[index], *(names[index] for names in others)} - {"", uid}:
            remember(tx, name, uid)
    return [uids[index] for index in range(len(rows))]


def _variants(name: str) -> Iterator[str]:
    """Damaged files repeat an id, and two stores can number their rows alike."""
    return itertools.chain([name], (derived_uid(name, number) for number in itertools.count(2)))


def _met_before(db: Connection, name: str, note: Record) -> Iterator[str]:
    for variant in _variants(name):
        if not (uid := named(db, variant)):
            return
        held = observations.with_uid(db, uid)
        # Two texts of one moment are two notes.
        if not held or held.updated_at != note.updated_at or held.text() == note.text():
            yield uid


def _by_text(row: Observation) -> str:
    return derived_uid("engram text", row.session_id, row.created_at, _short_hash(row))


def _by_topic(row: Observation) -> str:
    """An upsert keeps the key and the time of creation, and may change all else."""
    return row.topic_key and derived_uid("engram topic", row.project.lower(), row.scope, row.topic_key, row.created_at)


def _short_hash(row: Observation) -> str:
    return derived_uid(row.title, row.content)[:_HASH_DIGITS]


def _numbered(names: Iterator[str]) -> list[str]:
    alike: Counter[str] = Counter()
    numbered = []
    for name in names:
        alike[name] += 1
        numbered.append(name and derived_uid(name, alike[name]))
    return numbered
