"""Gathering the observations that may answer a query, with what ranking needs to know of each."""

from datetime import datetime

import numpy as np

from cortexd.core.database import Connection, marks
from cortexd.search import keywords, past, ranking
from cortexd.search.arrays import Ids, Mask, Scores, at
from cortexd.search.catalogue import View
from cortexd.search.index import Index
from cortexd.search.periods import Period
from cortexd.search.query import Query
from cortexd.search.ranking import Candidates
from cortexd.search.vectors import Vector
from cortexd.search.wording import READ_LENGTH, Text
from cortexd.store import observations
from cortexd.store.observations import Record
from cortexd.store.reach import Reach

# The neighbours of this many of the best by words, and by meaning, are candidates too.
_WITH_NEIGHBOURS = 10
# So many of those with every term are read for the query's stop words.
_MOST_CHECKED = 300
# Earlier texts have no stored vector. This many are embedded for one search, at about 20 ms each.
_MOST_EMBEDDED = 12


class Today:
    """From the indexes in memory."""

    def __init__(self, db: Connection, index: Index, query: Query, reach: Reach) -> None:
        self._db, self._semantic, self._query = db, index.semantic, query
        self._view = index.catalogue.view(db, reach, query.terms)

    def gather(self, vector: Vector | None, by_words: bool, depth: int) -> Candidates:
        view, vectors = self._view, self._semantic.vectors
        allowed = view.allowed
        if self._query.needs_all:
            allowed = np.bincount(view.having_all(), minlength=len(allowed)) > 0
        bm25, lists, pools = view.bm25(), list[Ids](), [allowed]
        if self._query.period:
            pools.append(allowed & _saved_in(view, self._query.period))
            lists.append(np.flatnonzero(pools[1])[: -depth - 1 : -1])
        whole = self._whole(bm25) if by_words else np.zeros(0, np.intp)
        lists.append(_best(whole, bm25, depth))
        for pool in pools:
            if by_words:
                lists.append(_best(np.flatnonzero(pool & (bm25 > 0)), bm25, depth))
            if vector is not None:
                lists.append(vectors.nearest(vector, pool, depth))
        best = np.concatenate([ids[:_WITH_NEIGHBOURS] for ids in lists])
        before, after = at(view.before, best), at(view.after, best)
        ids = np.unique(np.concatenate([*lists, before, after, at(view.before, before), at(view.after, after)]))
        ids = ids[at(allowed, ids)]
        cosines = {} if vector is None else vectors.cosines(vector, ids)
        return _described(view, ids, view.scores(ids), cosines, np.isin(ids, whole))

    def texts(self, ids: list[int]) -> dict[int, Text]:
        """Of those that this snapshot has: the indexes may be a moment ahead of it."""
        sql = f"""SELECT id, substr(observation.content, 1, 64), keyword.title, substr(keyword.content, 1, ?)
                  FROM observation CROSS JOIN keyword ON keyword.rowid = id WHERE id IN ({marks(ids)})"""
        return {id: Text(*text) for id, *text in self._db.execute(sql, (READ_LENGTH, *ids))}

    def _whole(self, bm25: Scores) -> Ids:
        """Stop words have no postings in memory: theirs would be the longest, and the slowest to fetch."""
        ids = self._view.having_all()
        if len(ids) and (small := list(set(self._query.words) - set(self._query.terms))):
            return np.array(keywords.having(self._db, small, _best(ids, bm25, _MOST_CHECKED).tolist()), np.intp)
        return ids


class Earlier:
    """Each is scored by its text of that time."""

    def __init__(self, db: Connection, index: Index, query: Query, reach: Reach, time: datetime) -> None:
        self._db, self._semantic, self._query, self._reach, self._time = db, index.semantic, query, reach, time
        self._view = index.catalogue.view(db, reach, query.terms)
        self._then: dict[int, Record] = {}

    def gather(self, vector: Vector | None, by_words: bool, depth: int) -> Candidates:
        db, reach = self._db, self._reach
        match = keywords.joined(self._query.terms, "AND" if self._query.needs_all else "OR")
        found = keywords.best(db, match, reach, depth, "past_keyword")
        found |= keywords.best(db, match, reach, depth) if by_words else {}
        if self._query.period:
            dated = np.flatnonzero(self._view.allowed & _saved_in(self._view, self._query.period))[-depth:]
            found |= dict.fromkeys(observations.in_reach(db, reach, dated.tolist()), 0.0)
        cosines = {} if vector is None else self._cosines_of_today(vector, list(found), depth)
        today = observations.several(db, list(found | cosines))
        self._then = {record.id: observations.as_of(db, record, self._time) for record in today}
        scores = past.scores(db, self._query.terms, list(self._then.values()))
        shared = dict(zip(self._then, np.count_nonzero(scores, axis=0).tolist(), strict=True))
        changed = [record.id for record in today if self._then[record.id] != record or record.id not in cosines]
        for place, id in enumerate(sorted(changed, key=lambda id: (shared[id], cosines.get(id, 0.0)), reverse=True)):
            cosines.pop(id, None)
            if vector is not None and place < _MOST_EMBEDDED:
                own = self._semantic.embed_record(self._then[id])
                cosines |= {} if own is None else {id: float(own @ vector)}
        words, texts = set(self._query.words), self.texts(list(self._then)).values()
        whole = np.array([words <= {*text.title.split(), *text.content.split()} for text in texts], bool)
        return _described(self._view, np.array(list(self._then), np.intp), scores, cosines, whole)

    def texts(self, ids: list[int]) -> dict[int, Text]:
        return {id: Text(self._then[id].content[:64], *keywords.columns(self._then[id])) for id in ids}

    def _cosines_of_today(self, vector: Vector, also: list[int], depth: int) -> dict[int, float]:
        view, vectors = self._view, self._semantic.vectors
        existed = view.allowed & (view.times[: len(view.allowed)] <= self._time.timestamp())
        near = observations.in_reach(self._db, self._reach, vectors.nearest(vector, existed, depth).tolist())
        put_away = self._semantic.nearest_put_away(self._db, vector, self._reach, depth)
        return vectors.cosines(vector, np.array([*near, *also], np.intp)) | put_away


def _best(ids: Ids, scores: Scores, limit: int) -> Ids:
    """The very best first. Of equals, the newer are kept."""
    if len(ids) > limit:
        ids = ids[scores[ids] >= np.partition(scores[ids], -limit)[-limit]]
    return ids[np.argsort(scores[ids], kind="stable")[: -limit - 1 : -1]]


def _saved_in(view: View, period: Period) -> Mask:
    return ranking.timely(view.times[: len(view.allowed)], period) > ranking.IN_TIME


def _described(view: View, ids: Ids, words: Scores, cosines: dict[int, float], whole: Mask) -> Candidates:
    """`ids` are in order."""

    def places(others: Ids) -> Ids:
        found = np.searchsorted(ids, others)
        return np.where(at(ids, found) == others, found, -1) if len(ids) else found

    return Candidates(
        ids,
        words,
        np.array([match.rarity for match in view.matches], np.float32),
        np.array([cosines.get(id, np.nan) for id in ids.tolist()], np.float32),
        at(view.lengths, ids),
        view.usual_length,
        at(view.times, ids),
        at(view.sittings, ids),
        places(at(view.before, ids)),
        places(at(view.after, ids)),
        at(view.asks, ids),
        whole,
    )
