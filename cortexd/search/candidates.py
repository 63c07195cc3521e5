"""Gathering the observations that may answer a query, with what ranking needs to know of each."""

import time
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from cortexd.core.database import Connection, marks
from cortexd.search import bm25, keywords, past, ranking
from cortexd.search.arrays import Ids, Mask, Scores, at, best
from cortexd.search.catalogue import View
from cortexd.search.embedder import Vector
from cortexd.search.periods import Period
from cortexd.search.query import Query
from cortexd.search.ranking import Candidates
from cortexd.search.semantic import Semantic
from cortexd.search.wording import OPENING_LENGTH, READ_LENGTH, Text
from cortexd.store import observations
from cortexd.store.observations import Record
from cortexd.store.reach import Reach

# The neighbours of this many of the best by words, and by meaning, are candidates too.
_WITH_NEIGHBOURS = 10
# So many of those with every term are read for the query's stop words.
_MOST_CHECKED = 300
# Earlier texts have no stored vector. So many are embedded for one search, at about 20 ms each, if time allows.
_MOST_EMBEDDED, _EMBEDDING_SECONDS = 12, 1.0


class Opinion(NamedTuple):
    """What Mem0 makes of one of its results."""

    score: float
    closeness: float
    """On the scale of a cosine."""


class Today:
    """From the indexes in memory, and from what Mem0 has found."""

    def __init__(
        self, db: Connection, semantic: Semantic, view: View, query: Query, opinions: Mapping[int, Opinion]
    ) -> None:
        self._db, self._semantic, self._view, self._query, self._opinions = db, semantic, view, query, opinions

    def gather(self, vector: Vector | None, by_words: bool, depth: int) -> Candidates:
        view, vectors = self._view, self._semantic.vectors
        allowed = view.allowed
        if self._query.needs_all:
            allowed = np.bincount(view.having_all(), minlength=len(allowed)) > 0
        scores, lists, pools = view.bm25(), list[Ids](), [allowed]
        if self._query.period:
            pools.append(allowed & _saved_in(view, self._query.period))
            lists.append(np.flatnonzero(pools[1])[: -depth - 1 : -1])
        whole = self._whole(scores) if by_words else np.zeros(0, np.intp)
        lists.append(best(whole, scores, depth))
        for pool in pools:
            if by_words:
                lists.append(best(np.flatnonzero(pool & (scores > 0)), scores, depth))
            if vector is not None:
                lists.append(vectors.nearest(vector, pool, depth))
        if self._opinions:
            lists.append(np.fromiter(self._opinions, np.intp))
        leading = np.concatenate([ids[:_WITH_NEIGHBOURS] for ids in lists])
        before, after = at(view.before, leading), at(view.after, leading)
        ids = np.unique(np.concatenate([*lists, before, after, at(view.before, before), at(view.after, after)]))
        ids = ids[at(allowed, ids)]
        cosines = {} if vector is None else vectors.cosines(vector, ids)
        some = _described(view, ids, view.scores(ids), cosines, np.isin(ids, whole))
        if not any(id in self._opinions for id in ids.tolist()):
            return some
        opinions = np.array([self._opinions.get(id, (0, np.nan)) for id in ids.tolist()], np.float32)
        return some._replace(mem0=opinions[:, 0], mem0_closeness=opinions[:, 1])

    def texts(self, ids: list[int]) -> dict[int, Text]:
        """Of those that this snapshot has: the indexes may be a moment ahead of it."""
        sql = f"""SELECT id, substr(observation.content, 1, ?), keyword.title, substr(keyword.content, 1, ?)
                  FROM observation CROSS JOIN keyword ON keyword.rowid = id WHERE id IN ({marks(ids)})"""
        return {id: Text(*text) for id, *text in self._db.execute(sql, (OPENING_LENGTH, READ_LENGTH, *ids))}

    def _whole(self, scores: Scores) -> Ids:
        """Stop words have no postings in memory: theirs would be the longest, and the slowest to fetch."""
        ids = self._view.having_all()
        if len(ids) and (small := [word for word in set(self._query.words) - set(self._query.terms) if word.isascii()]):
            return np.array(keywords.having(self._db, small, best(ids, scores, _MOST_CHECKED).tolist()), np.intp)
        return ids


class Earlier:
    """Each is scored by its text of that time."""

    def __init__(self, db: Connection, semantic: Semantic, view: View, query: Query, reach: Reach) -> None:
        assert reach.as_of
        self._db, self._semantic, self._view, self._query = db, semantic, view, query
        self._reach, self._time = reach, reach.as_of
        self._texts: dict[int, Text] = {}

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
        then = {record.id: observations.as_of(db, record, self._time) for record in today}
        self._texts = {record.id: self._text(record, then[record.id]) for record in today}
        counts = [bm25.counted(text.title, text.content) for text in self._texts.values()]
        scores = past.scores(db, self._query.terms, counts, [len(one.title + one.content) for one in then.values()])
        if vector is not None:
            shared = dict(zip(then, np.count_nonzero(scores, axis=0).tolist(), strict=True))
            changed = [then[one.id] for one in today if then[one.id] != one or one.id not in cosines]
            changed.sort(key=lambda one: (shared[one.id], cosines.get(one.id, 0.0)), reverse=True)
            self._embed_again(vector, changed, cosines)
        whole = np.array([all(word in one for word in self._query.words) for one in counts], bool)
        return _described(self._view, np.array(list(then), np.intp), scores, cosines, whole)

    def texts(self, ids: list[int]) -> dict[int, Text]:
        return self._texts

    def _text(self, today: Record, then: Record) -> Text:
        indexed = keywords.stored(self._db, today.id) if then == today else None
        return Text(then.content[:OPENING_LENGTH], *(indexed or keywords.columns(then)))

    def _embed_again(self, vector: Vector, changed: list[Record], cosines: dict[int, float]) -> None:
        give_up = time.monotonic() + _EMBEDDING_SECONDS
        for place, record in enumerate(changed):
            cosines.pop(record.id, None)
            has_time = place < _MOST_EMBEDDED and time.monotonic() < give_up
            if has_time and (own := self._semantic.embed_record(record)) is not None:
                cosines[record.id] = float(own @ vector)

    def _cosines_of_today(self, vector: Vector, also: list[int], depth: int) -> dict[int, float]:
        view, vectors = self._view, self._semantic.vectors
        existed = view.allowed & (view.times[: len(view.allowed)] <= self._time.timestamp())
        near = observations.in_reach(self._db, self._reach, vectors.nearest(vector, existed, depth).tolist())
        put_away = self._semantic.nearest_put_away(self._db, vector, self._reach, depth)
        return vectors.cosines(vector, np.array([*near, *also], np.intp)) | put_away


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
        at(view.digests, ids),
        whole,
    )
