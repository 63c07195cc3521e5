"""The rows of observations, their revisions and tombstones, and the change log. Only `memory.writer` writes them."""

import hashlib
import uuid
from datetime import datetime

import msgspec
from msgspec import Struct

from cortex_client.errors import CortexError
from cortex_client.protocol import Observation, Revision
from cortexd.core.database import Connection, marks
from cortexd.store import projects
from cortexd.store.reach import Reach

_LARGEST_ID = 2**63 - 1
LIVE_NOTE = "state = 'live' AND kind = 'note'"


def new_uid() -> str:
    return uuid.uuid4().hex


class Record(Struct, kw_only=True, frozen=True):
    """An observation as it is stored."""

    id: int = 0
    uid: str = msgspec.field(default_factory=new_uid)
    kind: str = "note"
    state: str = "live"
    project: str | None
    scope: str = "project"
    type: str
    topic_key: str | None = None
    session_id: str
    source: str
    tool_name: str | None = None
    branch: str | None = None
    revision_count: int = 1
    duplicate_count: int = 1
    created_at: datetime
    updated_at: datetime
    last_seen_at: datetime | None = None
    deleted_at: datetime | None = None
    title: str
    content: str

    def public(self) -> Observation:
        return msgspec.convert(self, Observation, from_attributes=True)

    def text(self) -> tuple[str, str, str]:
        return self.type, self.title, self.content


def content_hash(content: str) -> str:
    return hashlib.sha256(" ".join(content.lower().split()).encode()).hexdigest()


def find(db: Connection, id: int) -> Record | None:
    return db.one(Record, "SELECT * FROM observation WHERE id = ?", id) if 0 < id <= _LARGEST_ID else None


def live(db: Connection, id: int) -> Record:
    record = find(db, id)
    if not record or record.state != "live":
        raise CortexError(f"Observation #{id} not found", "not_found")
    return record


def several(db: Connection, ids: list[int]) -> list[Record]:
    return db.all(Record, f"SELECT * FROM observation WHERE id IN ({marks(ids)}) AND +state = 'live'", *ids)


def origins(db: Connection, ids: list[int]) -> list[tuple[int, str, datetime]]:
    """Each id with its session and time, without reading the text."""
    rows = db.execute(f"SELECT id, session_id, created_at FROM observation WHERE id IN ({marks(ids)})", ids)
    return [(id, session_id, datetime.fromisoformat(created_at)) for id, session_id, created_at in rows]


def with_uid(db: Connection, uid: str) -> Record | None:
    return db.one(Record, "SELECT * FROM observation WHERE uid = ?", uid)


def was_erased(db: Connection, uid: str) -> bool:
    return bool(db.value("SELECT 1 FROM tombstone WHERE uid = ?", uid))


def with_topic(db: Connection, note: Record) -> Record | None:
    sql = f"""SELECT * FROM observation INDEXED BY observation_topic
              WHERE topic_key = ? AND project IS ? AND scope = ? AND {LIVE_NOTE} ORDER BY updated_at DESC LIMIT 1"""
    return db.one(Record, sql, note.topic_key, note.project, note.scope)


def with_content(db: Connection, note: Record) -> list[Record]:
    """The project's notes that differ from this one at most in case and spacing, newest first."""
    sql = f"""SELECT * FROM observation INDEXED BY observation_hash
              WHERE content_hash = ? AND project IS ? AND {LIVE_NOTE} ORDER BY id DESC"""
    return db.all(Record, sql, content_hash(note.content), note.project)


def newest(db: Connection, reach: Reach, kind: str, limit: int, types: tuple[str, ...] = ()) -> list[Record]:
    condition, values = reach.observations()
    if types:
        condition += f" AND type IN ({marks(types)})"
    sql = f"SELECT * FROM observation WHERE kind = ? AND {condition} ORDER BY created_at DESC, id DESC LIMIT ?"
    return db.all(Record, sql, kind, *values, *types, limit)


def neighbours(db: Connection, focus: Record, before: int, after: int) -> tuple[list[Record], list[Record]]:
    same_session = f"SELECT * FROM observation WHERE session_id = ? AND {LIVE_NOTE}"
    earlier = db.all(Record, f"{same_session} AND id < ? ORDER BY id DESC LIMIT ?", focus.session_id, focus.id, before)
    later = db.all(Record, f"{same_session} AND id > ? ORDER BY id LIMIT ?", focus.session_id, focus.id, after)
    return earlier[::-1], later


def revisions(db: Connection, id: int) -> list[Revision]:
    return db.all(Revision, "SELECT * FROM revision WHERE observation_id = ? ORDER BY number", id)


def insert(tx: Connection, record: Record) -> Record:
    return msgspec.structs.replace(record, id=tx.insert("observation", _prepare(tx, record)))


def update(tx: Connection, record: Record) -> None:
    row = _prepare(tx, record)
    tx.run(f"UPDATE observation SET ({', '.join(row)}) = ({marks(row)}) WHERE id = ?", *row.values(), record.id)


def keep_revision(tx: Connection, old: Record, replaced_at: datetime) -> None:
    earlier = "SELECT count(*), max(replaced_at) FROM revision WHERE observation_id = ?"
    count, since = tx.execute(earlier, (old.id,)).fetchone()
    row = {"observation_id": old.id, "number": count + 1, "type": old.type, "title": old.title, "content": old.content}
    tx.insert("revision", row | {"written_at": since or old.created_at, "replaced_at": replaced_at})


def erase(tx: Connection, record: Record, at: datetime) -> None:
    tx.run("DELETE FROM observation WHERE id = ?", record.id)
    tx.insert("tombstone", {"uid": record.uid, "deleted_at": at})
    _log_change(tx, record.uid)


def _prepare(tx: Connection, record: Record) -> dict[str, object]:
    projects.ensure(tx, record.project)
    _log_change(tx, record.uid)
    row = msgspec.structs.asdict(record) | {"content_hash": content_hash(record.content)}
    del row["id"]
    return row


def _log_change(tx: Connection, uid: str) -> None:
    sql = """REPLACE INTO change (uid, clock, origin)
             VALUES (?, coalesce((SELECT max(clock) FROM change), 0) + 1, (SELECT origin FROM identity))"""
    tx.run(sql, uid)
