"""The rows of verdicts, and what follows from them: a rank that rises or sinks, and fading."""

from collections import Counter, defaultdict
from datetime import datetime, timedelta
from typing import Literal

from msgspec import Struct

from cortex_client.protocol import Verdict
from cortexd.core.database import Connection, marks
from cortexd.core.tables import Exported
from cortexd.core.text import derived_uid
from cortexd.store import counts as shared
from cortexd.store.counts import Counted
from cortexd.store.tables import attach, attached

EVIDENCE = "evidence"
# To be passed over is no fault of a memory's: the task may have had no need of it.
_WORTH = {"helped": 1.0, "followed": 0.3, "harmed": -2.0}
_MOST_BOOST = 0.15
# As if each had so many neutral verdicts to begin with, so that one task moves it little.
_PRIOR = 2.0
_HALF_LIFE = timedelta(days=90)
_SHOWINGS_TO_FADE = 10
_TIME_TO_FADE = timedelta(days=14)
_LISTED = """SELECT observation_id, title, verdict, reason, verdict.source, at, weighs
             FROM verdict JOIN observation ON id = observation_id WHERE state != 'deleted'"""


class Row(Struct, kw_only=True):
    task_uid: str
    thread: str
    verdict: Literal["followed", "ignored", "helped", "harmed"]
    recurred: bool = False
    source: str
    at: datetime
    reason: str


class VerdictRow(Row, kw_only=True):
    observation: str
    weighs: bool = True


TABLE = Exported("verdict", "verdicts", VerdictRow, attached("verdict"), lambda tx, row: attach(tx, "verdict", row))


def put(tx: Connection, id: int, row: Row) -> None:
    """One that has been reset stays so while it stays the same. The observation may have been erased meanwhile."""
    sql = """INSERT INTO verdict SELECT id, ?, ?, ?, ?, ?, ?, ?, 1 FROM observation WHERE id = ?
             ON CONFLICT DO UPDATE SET weighs = weighs OR verdict != excluded.verdict, verdict = excluded.verdict,
             recurred = excluded.recurred, at = excluded.at, reason = excluded.reason"""
    tx.run(sql, row.task_uid, row.thread, row.verdict, row.recurred, row.source, row.at, row.reason, id)


def keep_only(tx: Connection, task_uid: str, kept: set[tuple[int, str]]) -> None:
    held = tx.execute("SELECT observation_id, thread, rowid FROM verdict WHERE task_uid = ?", (task_uid,)).fetchall()
    tx.executemany("DELETE FROM verdict WHERE rowid = ?", ((row,) for id, at, row in held if (id, at) not in kept))


def of_observation(db: Connection, id: int) -> list[Verdict]:
    return db.all(Verdict, f"{_LISTED} AND observation_id = ? ORDER BY at DESC", id)


def of_task(db: Connection, task_uid: str) -> list[Verdict]:
    return db.all(Verdict, f"{_LISTED} AND task_uid = ? ORDER BY at", task_uid)


def counts(db: Connection, ids: list[int]) -> dict[int, dict[str, int]]:
    """Of those that weigh, by thread."""
    return {id: dict(Counter(verdict for verdict, _ in own)) for id, own in _by_thread(db, ids).items()}


def boosts(db: Connection, ids: list[int], at: datetime) -> dict[int, float]:
    found = {}
    for id, own in _by_thread(db, ids).items():
        weighed = [(_WORTH[v], 0.5 ** (max(at - then, timedelta()) / _HALF_LIFE)) for v, then in own if v in _WORTH]
        mean = sum(worth * weight for worth, weight in weighed) / (_PRIOR + sum(weight for _, weight in weighed))
        found[id] = _MOST_BOOST * max(mean, -1.0)
    return found


def unused(db: Connection, at: datetime) -> list[int]:
    """Captured, shown in many threads that have been read, and since the first of them neither taken up nor needed."""
    sql = """SELECT id FROM (
                 SELECT id, min(event.at) AS since FROM observation CROSS JOIN event ON event.observation_id = id
                 WHERE state = 'live' AND captured AND NOT pinned AND type != 'rule'
                 AND event.at > max(updated_at, coalesce((SELECT last_at FROM access WHERE observation_id = id), ''))
                 AND EXISTS (SELECT 1 FROM step WHERE step.thread = event.thread)
                 GROUP BY id HAVING count(DISTINCT event.thread) >= ? AND since < ?
             ) WHERE id NOT IN (SELECT observation_id FROM verdict WHERE verdict IN ('followed', 'helped') OR recurred)
             AND id NOT IN (SELECT observation_id FROM lesson WHERE status != 'verified' OR edited)"""
    return db.column(sql, _SHOWINGS_TO_FADE, at - _TIME_TO_FADE)


def reset(tx: Connection, chosen: str, *values: object) -> int:
    """`chosen` is a query for the ids of observations. Teammates' verdicts so far go too, in this store alone."""
    own = tx.run(f"UPDATE verdict SET weighs = 0 WHERE weighs AND observation_id IN ({chosen})", *values)
    return own + tx.run(f"DELETE FROM shared_count WHERE kind = 'verdict' AND observation_id IN ({chosen})", *values)


def by_occasion(db: Connection, ids: list[int]) -> defaultdict[int, dict[str, Counted]]:
    """This store's own. A thread counts once, with its weightiest, however many tasks it had."""
    sql = f"SELECT * FROM verdict WHERE observation_id IN ({marks(ids)}) AND weighs"
    found: defaultdict[int, dict[str, Counted]] = defaultdict(dict)
    for row in sorted(db.execute(sql, ids), key=lambda row: abs(_WORTH.get(row["verdict"], 0))):
        # What is said outright has the same thread in every store, on one day.
        occasion = derived_uid(row["thread"], *[row["at"]] * (row["source"] != EVIDENCE))
        found[row["observation_id"]][occasion] = Counted(row["verdict"], datetime.fromisoformat(row["at"]))
    return found


def _by_thread(db: Connection, ids: list[int]) -> dict[int, list[Counted]]:
    """Of all members."""
    theirs, own = shared.of(db, ids, "verdict"), by_occasion(db, ids)
    return {id: list((theirs[id] | own[id]).values()) for id in {*theirs, *own}}
