"""For each term that was asked for lately, the observations that have it. They come from FTS5, and are then patched."""

from collections import Counter, OrderedDict
from typing import Any, NamedTuple

import numpy as np

from cortexd.core.database import Connection
from cortexd.search.arrays import Ids
from cortexd.search.bm25 import TITLE_WEIGHT

MOST_RECENT = 500
"""After more changes than this, a list is fetched again."""
_LEAST_ROOM, _ROOM_FOR_EACH = 12 << 20, 120
_ENTRY_BYTES = 500
_MOST_COUNTED = 255


class Posting(NamedTuple):
    seq: int
    """The place in the change log up to which it holds."""
    ids: Ids
    """In order."""
    counts: Ids

    def size(self) -> int:
        return self.ids.nbytes + self.counts.nbytes + _ENTRY_BYTES


class Change(NamedTuple):
    seq: int
    id: int
    terms: Counter[str]


class Postings:
    def __init__(self, seq: int, observations: int) -> None:
        self.room = max(_LEAST_ROOM, _ROOM_FOR_EACH * observations)
        """In bytes."""
        self._seq = self._floor = seq
        self._recent: list[Change] = []
        """Those after `_floor`."""
        self._cache: OrderedDict[str, Posting] = OrderedDict()
        self._bytes = 0

    def follow(self, changes: list[Change], seq: int) -> None:
        recent = self._recent + sorted(changes)
        if len(recent) > MOST_RECENT:
            self._floor = recent[-MOST_RECENT - 1].seq
        self._seq, self._recent = seq, recent[-MOST_RECENT:]

    def of(self, db: Connection, term: str, seq: int) -> Posting:
        """`seq` is the place of the connection's snapshot, which may be behind another that has been here."""
        if held := self._cache.pop(term, None):
            self._bytes -= held.size()
        posting = held if held and held.seq >= self._floor else _fetched(db, term, seq)
        if self._floor <= posting.seq < self._seq:
            later = {change.id: change.terms[term] for change in self._recent if change.seq > posting.seq}
            posting = _patched(posting, later, self._seq)
        self._cache[term] = posting
        self._bytes += posting.size()
        while self._bytes > self.room:
            self._bytes -= self._cache.popitem(last=False)[1].size()
        return posting


def _fetched(db: Connection, term: str, seq: int) -> Posting:
    """As one string, since a Python object for each row would take five times as long."""
    sql = "SELECT group_concat(2 * doc + (col = 'title')) FROM keyword_instance WHERE term = ?"
    instances = np.fromstring(db.value(sql, term) or "", np.int64, sep=",")
    starts = np.flatnonzero(np.diff(instances >> 1, prepend=-1))
    counts = np.add.reduceat(np.where(instances & 1, TITLE_WEIGHT, 1), starts) if len(starts) else starts
    return _posting(seq, instances[starts] >> 1, counts)


def _patched(posting: Posting, later: dict[int, int], seq: int) -> Posting:
    changed, counts = np.array(sorted(later.items()), np.int32).reshape(-1, 2).T
    kept, added = ~np.isin(posting.ids, changed), counts > 0
    places = np.searchsorted(posting.ids[kept], changed[added])
    ids = np.insert(posting.ids[kept], places, changed[added])
    return _posting(seq, ids, np.insert(posting.counts[kept].astype(np.int32), places, counts[added]))


def _posting(seq: int, ids: Any, counts: Any) -> Posting:
    return Posting(seq, ids.astype(np.int32), np.minimum(counts, _MOST_COUNTED).astype(np.uint8))
