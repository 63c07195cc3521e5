"""The rows of steps, and each session's last answer."""

from collections.abc import Callable
from datetime import datetime

import msgspec
from msgspec import Struct

from cortexd.core.database import Connection
from cortexd.core.tables import Exported, Outcome, Table, insert_new
from cortexd.history.model import Message, Step
from cortexd.store.tables import OF_ITS_SESSIONS


def add(tx: Connection, step: Step) -> bool:
    """True if the step is new to the store, and not merely to its thread."""
    known = tx.value("SELECT 1 FROM step WHERE uid = ?", step.uid)
    tx.insert("step", msgspec.structs.asdict(step), "DO NOTHING")
    return not known


def after(db: Connection, thread: str, position: int, limit: int) -> tuple[list[Step], int]:
    """The next steps of a thread, and the position of the last of them."""
    rest = "FROM step WHERE thread = ? AND id > ? ORDER BY id LIMIT ?"
    last = max(db.column(f"SELECT id {rest}", thread, position, limit), default=position)
    return db.all(Step, f"SELECT * {rest}", thread, position, limit), last


def up_to(db: Connection, thread: str, position: int, limit: int) -> list[Step]:
    """The last `limit` commands and edits, and as many other calls."""
    last = (
        "SELECT * FROM (SELECT * FROM step WHERE thread = ? AND id <= ? AND kind {} 'other' ORDER BY id DESC LIMIT ?)"
    )
    sql = f"{last.format('!=')} UNION ALL {last.format('=')} ORDER BY id"
    return db.all(Step, sql, *(thread, position, limit) * 2)


def before(db: Connection, thread: str, at: datetime, limit: int) -> list[Step]:
    """The latest first."""
    return db.all(Step, "SELECT * FROM step WHERE thread = ? AND at <= ? ORDER BY id DESC LIMIT ?", thread, at, limit)


def edited_files(db: Connection, session_id: str) -> list[str]:
    sql = """SELECT action FROM step WHERE session_id = ? AND kind = 'edit' AND status = 'ok'
             GROUP BY action ORDER BY min(id)"""
    return db.column(sql, session_id)


def last_command(db: Connection, session_id: str) -> Step | None:
    return db.one(Step, "SELECT * FROM step WHERE thread = ? AND kind = 'shell' ORDER BY id DESC LIMIT 1", session_id)


def keep_answer(tx: Connection, answer: Message) -> None:
    row = {"session_id": answer.session_id, "at": answer.at, "text": answer.text}
    tx.insert("last_answer", row, "DO UPDATE SET at = excluded.at, text = excluded.text WHERE excluded.at >= at")


def last_answer(db: Connection, session_id: str) -> str:
    """The agent's last words, unless the user has asked for more since."""
    sql = """SELECT text FROM last_answer WHERE session_id = ?
             AND NOT EXISTS (SELECT 1 FROM prompt WHERE session_id = last_answer.session_id AND created_at > at)"""
    return str(db.value(sql, session_id) or "")


class AnswerRow(Struct):
    session_id: str
    at: datetime
    text: str


def _load_answer(tx: Connection, answer: AnswerRow) -> Outcome:
    return insert_new(tx, "last_answer", msgspec.structs.asdict(answer))


def tables(on_growth: Callable[[Connection, str], None]) -> tuple[Table, ...]:
    """Agents delete their transcripts after a while, and then the steps are the only record."""

    def load_step(tx: Connection, step: Step) -> Outcome:
        if (outcome := insert_new(tx, "step", msgspec.structs.asdict(step))) == "added":
            on_growth(tx, step.thread)
        return outcome

    answers = f"SELECT * FROM last_answer WHERE {OF_ITS_SESSIONS}"
    return (
        Exported("step", "steps", Step, f"SELECT * FROM step WHERE {OF_ITS_SESSIONS} ORDER BY id", load_step),
        Exported("last_answer", "answers", AnswerRow, answers, _load_answer),
    )
