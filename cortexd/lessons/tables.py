"""Lessons and their evidence in an export."""

from cortex_client.protocol import Evidence
from cortexd.core.database import Connection
from cortexd.core.tables import Exported, Local, Outcome, Table
from cortexd.lessons import book
from cortexd.store import observations, sessions
from cortexd.store.tables import attach, attached


class LessonRow(book.Row, frozen=True, kw_only=True):
    observation: str


class EvidenceRow(Evidence):
    observation: str
    step_uid: str


def _load_lesson(tx: Connection, row: LessonRow) -> Outcome:
    """The later one stands, as it does for the observation that is rendered from it."""
    id = observations.id_of(tx, row.observation)
    replaced = tx.run("DELETE FROM lesson WHERE observation_id = ? AND last_seen < ?", id, row.last_seen)
    outcome = attach(tx, "lesson", row)
    return "updated" if replaced else outcome


def _load_evidence(tx: Connection, row: EvidenceRow) -> Outcome:
    if not sessions.find(tx, row.session_id):  # One that began in another project is not in a project's export.
        sessions.touch(tx, row.session_id, None, row.at)
    return attach(tx, "evidence", row)


TABLES: tuple[Table, ...] = (
    Exported("lesson", "lessons", LessonRow, attached("lesson"), _load_lesson),
    Exported("evidence", "evidence", EvidenceRow, attached("evidence"), _load_evidence),
    Local("studied_thread"),
)
