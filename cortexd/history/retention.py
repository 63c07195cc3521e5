"""Deleting old steps, which are most of the store. Lessons keep excerpts of their own, and tasks their outcomes."""

import asyncio
import logging
import os
from datetime import datetime, timedelta

from cortexd.core.database import Connection, Database, now
from cortexd.core.feature import Feature
from cortexd.core.queue import Queue, drain
from cortexd.core.scheduler import Schedule
from cortexd.core.tables import Local

_log = logging.getLogger(__name__)

# A job that is left has failed, and its steps have yet to be learnt from.
_IS_DUE = """active_at < ? AND EXISTS (SELECT 1 FROM step WHERE session_id = session.id)
             AND NOT EXISTS (SELECT 1 FROM job WHERE queue != 'embeddings' AND instr(key, session.id) = 1)"""


class Retention:
    def __init__(self, db: Database, queues: list[Queue], days: int) -> None:
        self._db, self._queues, self._days = db, queues, days

    def feature(self) -> Feature:
        schedules = [Schedule(self._db, "retention", timedelta(days=1), self.expire)] if self._days else []
        return Feature(schedules=schedules, tables=[Local("expired_session")])

    async def expire(self) -> None:
        await drain(self._queues)
        before = now() - timedelta(days=self._days)
        due = await self._db.read(Connection.column, f"SELECT id FROM session WHERE {_IS_DUE}", before)
        if deleted := sum([await self._db.write(_expire, id, before) for id in due]):
            _log.info("deleted %d steps that were older than history.keep_steps_days", deleted)
        sql = "SELECT path FROM transcript WHERE coalesce(posted_at, '') < ?"
        paths = await self._db.read(Connection.column, sql, before)
        gone = await asyncio.to_thread(lambda: [(path,) for path in paths if not os.path.exists(path)])
        await self._db.write(lambda tx: tx.executemany("DELETE FROM transcript WHERE path = ?", gone).rowcount)


def last_expired(db: Connection, session_id: str) -> datetime | None:
    at = db.value("SELECT active_at FROM expired_session WHERE session_id = ?", session_id)
    return datetime.fromisoformat(at) if at else None


def _expire(tx: Connection, session_id: str, before: datetime) -> int:
    sql = f"REPLACE INTO expired_session SELECT id, active_at FROM session WHERE id = ? AND {_IS_DUE}"
    return tx.run(sql, session_id, before) and tx.run("DELETE FROM step WHERE session_id = ?", session_id)
