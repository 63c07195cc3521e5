"""How close observations are to a task in absolute terms. A rank says only which is closest, however far it is."""

import math

from msgspec import Struct

from cortexd.core.database import Connection, marks
from cortexd.search import keywords, terms
from cortexd.search.semantic import Semantic
from cortexd.store.reach import Reach

_MOST_TERMS = 40
_CANDIDATES = 10
# A young store is taken to be this large, or each of its words would seem common.
_LEAST_SIZE = 100
_MOST_COUNTED = 2000


class Closeness(Struct, frozen=True):
    id: int
    cosine: float | None
    """None without the model, or until the observation has its vector."""
    share: float
    """Of the task's words, each weighed by its rarity."""
    shared_terms: int


def nearest(db: Connection, semantic: Semantic, text: str, reaches: list[Reach]) -> list[Closeness]:
    """A few from each reach."""
    if not (asked := terms.telling(text)[:_MOST_TERMS]):
        return []
    vector, ids, cosines = semantic.embed(text), set[int](), dict[int, float]()
    for reach in reaches:
        ids.update(by_words := keywords.best(db, keywords.joined(asked), reach, _CANDIDATES))
        cosines |= semantic.vectors.nearest(vector, reach, _CANDIDATES, by_words) if vector is not None else {}
    size = max(db.value("SELECT max(rowid) FROM observation") or 0, _LEAST_SIZE)
    weights = {term: math.log(1 + size / _count(db, term)) for term in asked}
    ids.update(cosines)
    rows = db.execute(f"SELECT rowid, title || ' ' || content FROM keyword WHERE rowid IN ({marks(ids)})", list(ids))
    shared = {id: weights.keys() & indexed.split() for id, indexed in rows}
    return [
        Closeness(id, cosines.get(id), sum(map(weights.__getitem__, own)) / sum(weights.values()), len(own))
        for id, own in shared.items()
    ]


def _count(db: Connection, term: str) -> int:
    sql = "SELECT count(*) FROM (SELECT 1 FROM keyword WHERE keyword MATCH ? LIMIT ?)"
    return int(db.value(sql, keywords.joined([term]), _MOST_COUNTED)) or 1
