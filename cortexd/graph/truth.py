"""What the edges say about whether an observation is still true: what superseded it, and what contradicts it."""

from datetime import datetime

from cortex_client.protocol import Standing
from cortexd.core.database import Connection, marks, now
from cortexd.graph.edges import OTHER_EXISTS, PENDING, VALID, Draft

_MOST_SHOWN = 5
_SUCCESSION = f"""edge CROSS JOIN observation AS other ON other.id = from_id
                  WHERE relation_type = 'supersedes' AND {VALID} AND {OTHER_EXISTS}"""


def is_current(at: datetime) -> tuple[str, list[datetime]]:
    """An SQL condition on `observation`, with its values."""
    return f"NOT EXISTS (SELECT 1 FROM {_SUCCESSION} AND to_id = observation.id)", [at] * 3


def superseded(db: Connection, ids: list[int], at: datetime) -> set[int]:
    return set(db.column(f"SELECT to_id FROM {_SUCCESSION} AND to_id IN ({marks(ids)})", at, at, at, *ids))


def successors(db: Connection, id: int, at: datetime) -> list[int]:
    """All that supersede an observation, however many steps away."""
    sql = f"""WITH RECURSIVE later (id) AS (
                  SELECT ? UNION SELECT from_id FROM later CROSS JOIN {_SUCCESSION} AND to_id = later.id
              ) SELECT id FROM later WHERE id != ?"""
    return db.column(sql, id, at, at, at, id)


def standing(db: Connection, id: int, at: datetime) -> list[Standing]:
    """A conflict with something that has been superseded is over, and is left out."""
    found: list[Standing] = []
    for own, far, name in (("to_id", "from_id", "superseded_by"), ("from_id", "to_id", "supersedes")):
        sql = f"""SELECT CASE WHEN relation_type = 'supersedes' THEN '{name}'
                              WHEN verdict = '{PENDING}' THEN 'may_conflict' ELSE 'conflicts' END AS relation,
                         other.id, judgment_id, reasoning,
                         coalesce((SELECT title FROM revision WHERE observation_id = other.id AND replaced_at > ?
                                   ORDER BY number LIMIT 1), other.title) AS title
                  FROM edge CROSS JOIN observation AS other ON other.id = {far}
                  WHERE {own} = ? AND relation_type IN ('supersedes', 'contradicts') AND {VALID} AND {OTHER_EXISTS}
                  ORDER BY relation_type = 'supersedes' DESC, edge.id DESC LIMIT {_MOST_SHOWN}"""
        found += db.all(Standing, sql, at, id, at, at, at)
    over = superseded(db, [id, *(other.id for other in found)], at) if found else set()
    return [other for other in found if other.relation.startswith("supersede") or not over & {id, other.id}]


def closes_a_circle(db: Connection, draft: Draft) -> bool:
    """Whether an edge would have observations supersede each other, so that none of them is current."""
    at = max(draft.valid_from, now())
    holds = draft.relation_type == "supersedes" and (draft.invalid_at is None or draft.invalid_at > at)
    return holds and draft.to_id in successors(db, draft.from_id, at)
