"""Notes whose file or symbol is gone. Only what the checkout once had can be missed: a note may name anything."""

import asyncio
import os
from collections import defaultdict
from datetime import datetime, timedelta
from pathlib import Path

from msgspec import Struct

from cortexd.core.database import Connection, Database, marks, now
from cortexd.core.feature import Feature
from cortexd.core.scheduler import Schedule
from cortexd.core.tables import Local
from cortexd.graph import presence
from cortexd.store import repository

_INTERVAL = timedelta(minutes=10)
_ACTIVE_FOR = timedelta(days=1)
_MOST_CHECKOUTS = 5
# For notes that are older than their first check, the commits of so many days are looked at in one round.
_MOST_DAYS = 20
_SINK = -0.1
_MENTIONS = """FROM mention CROSS JOIN observation ON id = mention.observation_id
               LEFT JOIN anchor ON anchor.observation_id = id AND anchor.name = mention.name
               WHERE mention.kind IN ('file', 'symbol') AND observation.kind IN ('note', 'playbook')"""


class _Mention(Struct, frozen=True):
    id: int
    kind: str
    name: str
    updated_at: datetime
    branch: str | None
    was_there: bool | None
    gone_at: datetime | None


def gone(db: Connection, ids: list[int]) -> dict[int, list[str]]:
    """For those that may be stale, the names that are missed."""
    sql = f"""SELECT observation_id, name FROM anchor JOIN mention USING (observation_id, name)
              WHERE observation_id IN ({marks(ids)}) AND gone_at IS NOT NULL"""
    found = defaultdict(list)
    for id, name in db.execute(sql, ids):
        found[id].append(name)
    return dict(found)


def boosts(db: Connection, ids: list[int], at: datetime) -> dict[int, float]:
    return dict.fromkeys(gone(db, ids), _SINK)


class Staleness:
    def __init__(self, db: Database) -> None:
        self._db = db

    def feature(self) -> Feature:
        schedule = Schedule(self._db, "staleness", _INTERVAL, self.check)
        return Feature(schedules=[schedule], tables=[Local("anchor")], catch_up=self.check)

    async def check(self) -> None:
        """The projects in use, and those with a note that has not been looked at."""
        sql = f"""SELECT DISTINCT mention.project {_MENTIONS} AND (
                      was_there IS NULL OR mention.project IN (SELECT project FROM session WHERE active_at > ?)
                  )"""
        for project in await self._db.read(Connection.column, sql, now() - _ACTIVE_FOR):
            mentions, folders = await self._db.read(_to_check, project)
            if changed := await asyncio.to_thread(_changed, mentions, folders):
                await self._db.write(_store, changed)


def _to_check(db: Connection, project: str) -> tuple[list[_Mention], list[str]]:
    columns = "id, mention.kind, mention.name, updated_at, branch, was_there, gone_at"
    worked_in = (
        "SELECT directory FROM session WHERE project = ? AND directory NOT NULL ORDER BY active_at DESC LIMIT 20"
    )
    folders = db.column("SELECT folder FROM checkout WHERE project = ? AND kind = 'repository'", project)
    mentions = db.all(_Mention, f"SELECT {columns} {_MENTIONS} AND mention.project = ?", project)
    return mentions, folders and folders + db.column(worked_in, project)


def _changed(mentions: list[_Mention], folders: list[str]) -> list[tuple[_Mention, bool, datetime | None]]:
    """A name is there if any checkout or worktree has it. If one cannot be read, nothing is concluded."""
    tops = list(dict.fromkeys(filter(None, map(repository.top_of, filter(os.path.isdir, folders)))))[:_MOST_CHECKOUTS]
    missing = {(one.kind, one.name) for one in mentions}
    for top in tops:
        if (there := presence.among(top, missing)) is None:
            return []
        missing -= there
    if not tops:
        return []
    once = _once_there(tops[0], [one for one in mentions if one.was_there is None and (one.kind, one.name) in missing])
    found = []
    for one in mentions:
        is_there = (one.kind, one.name) not in missing
        was_there = is_there or once.get(one, one.was_there)
        gone_at = (one.gone_at or now()) if was_there and not is_there else None
        if was_there is not None and (was_there, gone_at) != (one.was_there, one.gone_at):
            found.append((one, was_there, gone_at))
    return found


def _once_there(top: Path, mentions: list[_Mention]) -> dict[_Mention, bool]:
    """Whether a commit of the note's time had the name."""
    by_day = defaultdict(list)
    for one in mentions:
        by_day[one.updated_at.date(), one.branch].append(one)
    found: dict[_Mention, bool] = {}
    for alike in list(by_day.values())[:_MOST_DAYS]:
        commits = presence.commits_at(top, max(one.updated_at for one in alike))
        names = {(one.kind, one.name) for one in alike}
        there = {name for commit in commits for name in presence.among(top, names, commit) or ()}
        found |= {one: (one.kind, one.name) in there for one in alike}
    return found


def _store(tx: Connection, changed: list[tuple[_Mention, bool, datetime | None]]) -> None:
    sql = "REPLACE INTO anchor SELECT id, ?, ?, ? FROM observation WHERE id = ?"
    tx.executemany(sql, ((one.name, was_there, gone_at, one.id) for one, was_there, gone_at in changed))
