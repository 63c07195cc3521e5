"""Finding groups of notes that say the same: by topic key, by text and by meaning."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from cortex_client.protocol import Consolidation, Duplicates
from cortexd.core.database import Connection, now
from cortexd.graph import edges
from cortexd.memory import conflicts, listing
from cortexd.search.vectors import Vectors
from cortexd.store import observations
from cortexd.store.observations import Record
from cortexd.store.reach import Reach

# Of 80 pairs of notes that share a subject or wording and both hold, none passed 0.77; nor do free rewordings.
SAME_MEANING = 0.8
# Comparing takes quadratic time.
MOST_COMPARED = 10_000
_MOST_GROUPS = 50
_LARGEST_GROUP = 20
_BLOCK = 256


def find(db: Connection, vectors: Vectors, reach: Reach, topic_key: str | None) -> Consolidation:
    condition, values = listing.current(reach)
    sql = f"""SELECT id, project, topic_key, content_hash FROM observation
              WHERE kind = 'note' AND {condition} ORDER BY id DESC"""
    rows = db.execute(sql, values).fetchall()
    alike: defaultdict[tuple[str, str | None, str], list[int]] = defaultdict(list)
    for id, project, key, content_hash in rows:
        alike["text", project, content_hash].append(id)
        if key:
            alike["topic_key", project, key].append(id)
    groups = [(reason, ids) for (reason, _, _), ids in alike.items() if len(ids) > 1]
    groups.sort(key=lambda group: group[0] != "topic_key")
    compared, matrix = vectors.of([row["id"] for row in rows[:MOST_COMPARED]])
    groups += [("meaning", _agreeing(db, ids)) for ids in _close(compared, matrix)]
    keyed = {row["id"] for row in rows if row["topic_key"] == topic_key}
    wanted = list(_distinct(group for group in groups if not topic_key or keyed & set(group[1])))
    shown = [
        Duplicates(reason, [record.public() for record in observations.several(db, ids[:_LARGEST_GROUP])])
        for reason, ids in wanted[:_MOST_GROUPS]
    ]
    return Consolidation("duplicates", shown, len(wanted) - len(shown), len(rows) - len(compared))


def _close(ids: list[int], matrix: np.ndarray) -> Iterator[list[int]]:
    """Each group is close to its first note, so a chain of small differences does not join unlike ones."""
    free = np.ones(len(ids), bool)
    for start in range(0, len(ids), _BLOCK):
        is_close = matrix[start : start + _BLOCK] @ matrix[start:].T >= SAME_MEANING
        for row in np.flatnonzero(is_close.sum(axis=1) > 1):
            if free[start + row]:
                members = start + row + np.flatnonzero(is_close[row, row:] & free[start + row :])
                free[members] = False
                yield [ids[member] for member in members[:_LARGEST_GROUP]]


def _agreeing(db: Connection, ids: list[int]) -> list[int]:
    """`port 6100` and `port 6200` are close in meaning, but to merge them would settle a conflict unseen."""
    *others, first = observations.several(db, ids)
    return [first.id] + [one.id for one in others if one.project == first.project and not _disagree(db, first, one)]


def _disagree(db: Connection, one: Record, other: Record) -> bool:
    holding = [edge for edge in edges.between(db, one.id, other.id) if edges.is_open(edge, now())]
    return any(edge.relation_type == "contradicts" for edge in holding) or bool(conflicts.between(one, other))


def _distinct(groups: Iterator[tuple[str, list[int]]]) -> Iterator[tuple[str, list[int]]]:
    """Without the groups that lie within an earlier one."""
    groups_of: defaultdict[int, list[set[int]]] = defaultdict(list)
    for reason, ids in groups:
        members = set(ids)
        if len(members) > 1 and not any(members <= earlier for earlier in groups_of[ids[0]]):
            yield reason, ids
            for id in ids:
                groups_of[id].append(members)
