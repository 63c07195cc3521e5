"""The rows of lessons and their evidence. A lesson's row is the truth; its observation is rendered from it."""

from datetime import datetime

import msgspec
from msgspec import Struct

from cortex_client.protocol import Evidence, Lesson
from cortexd.core.database import Connection, marks, now
from cortexd.core.text import derived_uid, head_and_tail, one_line
from cortexd.graph import truth
from cortexd.history.model import Step
from cortexd.lessons.recoveries import Recovery
from cortexd.lessons.wording import Wording, code
from cortexd.memory import listing
from cortexd.memory.writer import Writer
from cortexd.store import names, observations
from cortexd.store.observations import BY_SCHEDULE, Record
from cortexd.store.reach import Reach

_EXCERPT_LENGTH = 600
_LISTED = """SELECT observation_id AS id, project, lesson.*,
                 (SELECT count(DISTINCT session_id) FROM evidence
                  WHERE evidence.observation_id = lesson.observation_id AND role = 'failure') AS sessions
             FROM lesson CROSS JOIN observation ON observation.id = observation_id"""
_MOST_MET_FIRST = "ORDER BY sessions DESC, last_seen DESC, id"


class Row(Struct, frozen=True, kw_only=True):
    signature: str
    program: str
    kind: str
    status: str = "verified"
    trigger: str
    failure: str
    prevention: str
    fix: str
    first_seen: datetime
    last_seen: datetime


class Entry(Lesson):
    """A lesson with what is needed to match it."""

    signature: str
    program: str
    fix: str


def record(tx: Connection, writer: Writer, project: str, recovery: Recovery, wording: Wording) -> None:
    """Add a lesson, or add to the one for the same error of the same program."""
    at = recovery.success.at
    row = Row(
        signature=recovery.error.signature,
        program=recovery.program,
        kind=recovery.kind,
        first_seen=at,
        last_seen=at,
        **msgspec.structs.asdict(wording),
    )
    # A lesson keeps its uid when its project is merged into another.
    uids = [derived_uid("lesson", name, row.program, row.signature) for name in (project, *names.former(tx, project))]
    uid = next((uid for uid in uids if observations.is_taken(tx, uid)), uids[0])
    known = observations.with_uid(tx, uid)
    if known and (old := tx.one(Row, "SELECT * FROM lesson WHERE observation_id = ?", known.id)):
        row = _merged(old, row)
    session_id = known.session_id if known else recovery.success.session_id
    if not (stored := writer.derive(tx, _observation(uid, project, session_id, row))):
        return
    tx.run("DELETE FROM lesson WHERE observation_id = ?", stored.id)
    tx.insert("lesson", {"observation_id": stored.id, **msgspec.structs.asdict(row)})
    _cite(tx, stored.id, "failure", recovery.failure, recovery.error.line)
    for step in recovery.steps:
        _cite(tx, stored.id, "change", step, step.output)
    _cite(tx, stored.id, "pass", recovery.success, recovery.success.output)


def listed(db: Connection, reach: Reach) -> list[Lesson]:
    condition, values = listing.current(reach)
    return db.all(Lesson, f"{_LISTED} WHERE {condition} {_MOST_MET_FIRST}", *values)


def with_signatures(db: Connection, project: str, signatures: list[str]) -> list[Entry]:
    """Also those archived for disuse: a lesson that is heeded goes unused, until the day that its error is back."""
    is_current, times = truth.is_current(now())
    sql = f"""{_LISTED} WHERE signature IN ({marks(signatures)}) AND project = ? AND {is_current}
              AND (state = 'live' OR (state = 'archived' AND archived_by = ?)) {_MOST_MET_FIRST}"""
    return db.all(Entry, sql, *signatures, project, *times, BY_SCHEDULE)


def evidence(db: Connection, id: int) -> list[Evidence]:
    return db.all(
        Evidence, "SELECT * FROM evidence WHERE observation_id = ? ORDER BY at, rowid", observations.kept(db, id).id
    )


def _merged(old: Row, new: Row) -> Row:
    """The latest fix stands; while it stays the same, so do the words. History may be read in any order."""
    earlier, later = sorted((old, new), key=lambda row: row.last_seen)
    kept = min(old, new, key=lambda row: row.first_seen) if old.prevention == new.prevention else later
    return msgspec.structs.replace(
        kept, first_seen=min(earlier.first_seen, later.first_seen), last_seen=later.last_seen
    )


def _observation(uid: str, project: str, session_id: str, row: Row) -> Record:
    return Record(
        uid=uid,
        kind="lesson",
        type="lesson",
        project=project,
        session_id=session_id,
        source="tool",
        created_at=row.first_seen,
        updated_at=row.last_seen,
        title=f"{one_line(row.trigger, 60)} fails: {one_line(row.failure, 80)}",
        content=f"Prevention: {row.prevention}\nTrigger: {code(row.trigger)}\nFailure: {code(row.failure)}",
    )


def _cite(tx: Connection, id: int, role: str, step: Step, excerpt: str) -> None:
    row = {
        "observation_id": id,
        "step_uid": step.uid,
        "role": role,
        "session_id": step.session_id,
        "at": step.at,
        "folder": step.folder,
    }
    texts = {"action": head_and_tail(step.action, _EXCERPT_LENGTH), "excerpt": head_and_tail(excerpt, _EXCERPT_LENGTH)}
    tx.insert("evidence", row | texts, "DO NOTHING")
