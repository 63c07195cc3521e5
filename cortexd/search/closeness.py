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
# A word that so many have is simply common.
_MOST_COUNTED = 200
_WORDS_WORTH = 0.5


class Closeness(Struct, frozen=True):
    score: float = 0.0
    """The cosine, and half the share of the task's words, each weighed by its rarity. With no vector, that share."""
    substance: float = 0.0
    """The words in common. One that nothing else in reach has counts 1, and one that all have almost nothing."""


class Probe:
    def __init__(self, db: Connection, semantic: Semantic, reach: Reach, text: str) -> None:
        self._db, self._semantic, asked = db, semantic, terms.telling(text)[:_MOST_TERMS]
        condition, values = reach.observations()
        size = max(db.value(f"SELECT count(*) FROM observation WHERE {condition}", *values), _LEAST_SIZE)
        self._weights = {term: math.log(1 + size / _count(db, term, reach, size), 1 + size) for term in asked}
        self._vector = semantic.embed(text) if asked else None

    def nearest(self, reach: Reach) -> dict[int, Closeness]:
        if not self._weights:
            return {}
        by_words, cosines = keywords.best(self._db, keywords.joined(self._weights), reach, _CANDIDATES), {}
        if self._vector is not None:
            cosines = self._semantic.vectors.nearest(self._vector, reach, _CANDIDATES, by_words)
        ids = list(by_words | cosines)
        rows = self._db.execute(
            f"SELECT rowid, title || ' ' || content FROM keyword WHERE rowid IN ({marks(ids)})", ids
        )
        return {id: self._closeness(indexed, cosines.get(id)) for id, indexed in rows}

    def substance_of(self, passage: str) -> float:
        return self._substance(terms.indexed(passage))

    def closeness_of(self, passage: str) -> Closeness:
        """This embeds it, in about 10 ms."""
        vector = self._semantic.embed(passage)
        cosine = None if vector is None or self._vector is None else float(vector @ self._vector)
        return self._closeness(terms.indexed(passage), cosine)

    def _closeness(self, indexed: str, cosine: float | None) -> Closeness:
        substance = self._substance(indexed)
        share = substance / (sum(self._weights.values()) or 1)
        return Closeness(share if cosine is None else cosine + _WORDS_WORTH * share, substance)

    def _substance(self, indexed: str) -> float:
        return sum(self._weights[term] for term in sorted(self._weights.keys() & indexed.split()))


def _count(db: Connection, term: str, reach: Reach, size: int) -> float:
    found = len(keywords.newest(db, [[term]], reach, _MOST_COUNTED))
    return max(found, 1) if found < _MOST_COUNTED else max(found, size / 2)
