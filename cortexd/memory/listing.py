"""Lists of observations by age. What has been superseded is in none of them, unless it is asked for."""

from collections.abc import Sequence

from cortexd.core.database import Connection, marks, now
from cortexd.graph import truth
from cortexd.store.observations import NEWEST_FIRST, Record
from cortexd.store.reach import Reach


def current(reach: Reach) -> tuple[str, list[object]]:
    """An SQL condition on observations, with its values."""
    (in_reach, values), (is_current, times) = reach.observations(), truth.is_current(now())
    return f"{in_reach} AND {is_current}", [*values, *times]


def newest(db: Connection, reach: Reach, kind: str, limit: int, types: Sequence[str] = ()) -> list[Record]:
    condition, values = current(reach)
    if types:
        condition += f" AND type IN ({marks(types)})"
    sql = f"SELECT * FROM observation WHERE kind = ? AND {condition} {NEWEST_FIRST} LIMIT ?"
    return db.all(Record, sql, kind, *values, *types, limit)


def pinned(db: Connection, reach: Reach, limit: int) -> list[Record]:
    condition, values = current(reach)
    sql = f"SELECT * FROM observation INDEXED BY observation_pinned WHERE pinned AND {condition} {NEWEST_FIRST} LIMIT ?"
    return db.all(Record, sql, *values, limit)


def page(db: Connection, reach: Reach, kind: str, superseded: bool, limit: int, offset: int) -> list[Record]:
    condition, values = reach.observations()
    if reach.state == "live":
        is_current, times = truth.is_current(now())
        condition, values = f"{condition} AND {'NOT ' * superseded}{is_current}", [*values, *times]
    if kind:
        condition, values = f"{condition} AND kind = ?", [*values, kind]
    sql = f"SELECT * FROM observation WHERE {condition} {NEWEST_FIRST} LIMIT ? OFFSET ?"
    return db.all(Record, sql, *values, limit, offset)


def notes_by_year(db: Connection, reach: Reach, besides: list[int]) -> dict[str, int]:
    condition, values = current(reach)
    sql = f"""SELECT substr(created_at, 1, 4) AS year, count(*) FROM observation
              WHERE kind = 'note' AND {condition} AND id NOT IN ({marks(besides)}) GROUP BY year ORDER BY year DESC"""
    return dict(db.execute(sql, (*values, *besides)).fetchall())
