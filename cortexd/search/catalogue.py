"""What ranking needs to know of every live observation, in arrays by id, and BM25 over postings held in memory.

It follows the change log: each read first takes in what has changed since the last. So a write costs it nothing, and
what was rolled back never reaches it. A term's postings are fetched from FTS5 when it is first asked for.
"""

import math
import threading
from collections import Counter, OrderedDict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from cortexd.core.database import Connection
from cortexd.search.arrays import Ids, Mask, Scores, at, top, with_room
from cortexd.search.keywords import TITLE_WEIGHT
from cortexd.store.reach import Reach

K1, B = 1.2, 0.75
# With more changes than this between two reads, postings are fetched again and not patched.
_MOST_RECENT = 500
_CACHE_BYTES = 16 << 20
_ENTRY_BYTES = 500
_MOST_COUNTED = 1000
_ROWS_AT_A_TIME = 2000
_FACTS = """id, project, scope, type, org, state = 'live', session_id, unixepoch(created_at),
            length(observation.title) + length(observation.content)"""

Label = tuple[str | None, str, str, str | None]
"""Project, scope, type and organisation."""


class _Postings(NamedTuple):
    seq: int
    ids: Ids
    counts: Scores


class Match(NamedTuple):
    """A term, among the observations in reach."""

    ids: Ids
    scores: Scores
    rarity: float


class View(NamedTuple):
    """The catalogue as one read sees it. The arrays are by id, and end in a zero."""

    allowed: Mask
    size: int
    matches: list[Match]
    sessions: Ids
    times: Ids
    """In seconds."""
    lengths: Scores
    before: Ids
    after: Ids
    """The observations next to it in its session, or 0."""

    def bm25(self) -> Scores:
        total = np.zeros(len(self.allowed), np.float32)
        for match in self.matches:
            total[match.ids] += match.scores
        return total

    def best(self, limit: int) -> dict[int, float]:
        ids = np.flatnonzero(bm25 := self.bm25())
        ids = ids[top(bm25[ids], limit)]
        return dict(zip(ids.tolist(), bm25[ids].tolist(), strict=True))

    def shared(self) -> Ids:
        """How many of the terms each has."""
        total = np.zeros(len(self.allowed), np.int16)
        for match in self.matches:
            total[match.ids] += 1
        return total


class Catalogue:
    def __init__(self) -> None:
        self._turn = threading.Lock()
        self._is_stale = True
        self._clear()

    def forget(self) -> None:
        """For a change of the keyword index that the change log does not show."""
        self._is_stale = True

    def view(self, db: Connection, reach: Reach, terms: Iterable[str]) -> View:
        """Of what is live today, whatever the reach's date."""
        with self._turn:
            seq = self._catch_up(db)
            covered = np.array([False, *(reach.covers(*label) for label in self._numbers)])
            allowed, size = covered.take(self._labels[: self._end]), int(self._sizes @ covered)
            usual = max(float(self._totals @ covered), 1) / max(size, 1)
            matches = [self._match(self._postings(db, term, seq), allowed, size, usual) for term in terms]
            return View(allowed, size, matches, self._sessions, self._times, self._lengths, self._before, self._after)

    def _match(self, postings: _Postings, allowed: Mask, size: int, usual_length: float) -> Match:
        kept = np.flatnonzero(at(allowed, postings.ids))
        ids, counts = postings.ids.take(kept).astype(np.intp), postings.counts.take(kept).astype(np.float32)
        rarity = math.log(1 + (size - len(ids) + 0.5) / (len(ids) + 0.5))
        damping = self._lengths.take(ids) * (K1 * B / usual_length) + K1 * (1 - B)
        return Match(ids, rarity * (K1 + 1) * counts / (counts + damping), rarity)

    def _clear(self) -> None:
        self._seq = self._floor = self._bytes = 0
        self._end = 1
        self._numbers: dict[Label, int] = {}
        self._sizes, self._totals = np.zeros(1), np.zeros(1)
        """By label: how many are live, and their length."""
        self._labels, self._sessions, self._before, self._after = (np.zeros(1, np.int32) for _ in range(4))
        self._times: Any = np.zeros(1, np.int64)
        self._lengths = np.zeros(1, np.float32)
        self._session_numbers: dict[str, int] = {}
        self._last_of = np.zeros(1, np.int32)
        self._recent: list[tuple[int, int, Counter[str]]] = []
        """The changes after `_floor`: each one's place in the log, the observation, and its terms."""
        self._cache: OrderedDict[str, _Postings] = OrderedDict()

    def _catch_up(self, db: Connection) -> int:
        """Returns the place in the log of this read, which may be behind another that has been here."""
        seq: int = db.value("SELECT coalesce(max(seq), 0) FROM change")
        if seq <= self._seq and not self._is_stale:
            return seq
        sql = f"""SELECT {_FACTS}, seq, keyword.title, keyword.content FROM change LEFT JOIN observation USING (uid)
                  LEFT JOIN keyword ON keyword.rowid = id WHERE seq > ? ORDER BY id"""
        if not self._is_stale and seq - self._seq <= _MOST_RECENT:
            rows = db.execute(sql, (self._seq,)).fetchall()
            if all(row["id"] for row in rows):  # The log has no id for one that was erased.
                self._take_in([row[:-3] for row in rows])
                self._recent += sorted((row["seq"], row["id"], _counted(*row[-2:])) for row in rows)
                self._floor = self._recent[-_MOST_RECENT - 1][0] if len(self._recent) > _MOST_RECENT else self._floor
                self._seq, self._recent = seq, self._recent[-_MOST_RECENT:]
                return seq
        self._clear()
        self._is_stale = False
        try:
            every = db.execute(f"SELECT {_FACTS} FROM observation ORDER BY id")
            while some := every.fetchmany(_ROWS_AT_A_TIME):
                self._take_in(some)
        except BaseException:
            self._is_stale = True
            raise
        self._seq = self._floor = seq
        return seq

    def _take_in(self, rows: Sequence[Sequence[Any]]) -> None:
        """In the order of their ids."""
        given, projects, scopes, types, orgs, live, session_ids, times, lengths = zip(*rows, strict=True)
        ids, known_end = np.array(given), self._end
        self._end = max(self._end, given[-1] + 2)
        for name in ("_labels", "_sessions", "_before", "_after", "_times", "_lengths"):
            setattr(self, name, with_room(getattr(self, name), self._end))
        labels = [_number(self._numbers, label) for label in zip(projects, scopes, types, orgs, strict=True)]
        self._tally(ids, -1)
        self._labels[ids], self._times[ids], self._lengths[ids] = np.multiply(labels, live), times, lengths
        self._tally(ids, 1)
        self._sessions[ids] = sessions = [_number(self._session_numbers, id) for id in session_ids]
        self._last_of = with_room(self._last_of, len(self._session_numbers) + 1)
        new = ids >= known_end - 1
        self._chain(ids[new], np.array(sessions)[new])

    def _tally(self, ids: Ids, sign: int) -> None:
        count, labels = len(self._numbers) + 1, self._labels[ids]
        self._sizes, self._totals = (
            np.pad(held, (0, count - len(held))) + sign * np.bincount(labels, weights, count)
            for held, weights in ((self._sizes, None), (self._totals, self._lengths[ids]))
        )

    def _chain(self, ids: Ids, sessions: Ids) -> None:
        order = np.argsort(sessions, kind="stable")
        ids, sessions = ids[order], sessions[order]
        before = np.where(np.diff(sessions, prepend=-1) == 0, np.roll(ids, 1), self._last_of[sessions])
        self._before[ids], self._after[before[before > 0]] = before, ids[before > 0]
        np.maximum.at(self._last_of, sessions, ids)

    def _postings(self, db: Connection, term: str, seq: int) -> _Postings:
        if held := self._cache.pop(term, None):
            self._bytes -= _bytes_of(held)
        postings = held if held and held.seq >= self._floor else _fetched(db, term, seq)
        if self._floor <= postings.seq < self._seq:
            later = {id: terms[term] for place, id, terms in self._recent if place > postings.seq}
            kept, added = ~np.isin(postings.ids, list(later)), {id: count for id, count in later.items() if count}
            ids = np.concatenate([postings.ids[kept], np.array(list(added), np.int32)])
            counts = np.concatenate([postings.counts[kept], np.array(list(added.values()), np.uint16)])
            postings = _Postings(self._seq, ids, counts)
        self._cache[term] = postings
        self._bytes += _bytes_of(postings)
        while self._bytes > _CACHE_BYTES:
            self._bytes -= _bytes_of(self._cache.popitem(last=False)[1])
        return postings


def _fetched(db: Connection, term: str, seq: int) -> _Postings:
    """As one string, since a Python object for each row would take five times as long."""
    sql = "SELECT group_concat(2 * doc + (col = 'title')) FROM keyword_instance WHERE term = ?"
    instances = np.fromstring(db.value(sql, term) or "", np.int64, sep=",")
    starts = np.flatnonzero(np.diff(instances >> 1, prepend=-1))
    counts = np.add.reduceat(np.where(instances & 1, TITLE_WEIGHT, 1), starts) if len(starts) else starts
    postings: Any = (instances[starts] >> 1).astype(np.int32), np.minimum(counts, _MOST_COUNTED).astype(np.uint16)
    return _Postings(seq, *postings)


def _counted(title: str | None, content: str | None) -> Counter[str]:
    counts = Counter([*(title or "").split() * TITLE_WEIGHT, *(content or "").split()])
    return Counter({term: min(count, _MOST_COUNTED) for term, count in counts.items()})


def _number(numbers: dict[Any, int], key: object) -> int:
    return numbers.get(key) or numbers.setdefault(key, len(numbers) + 1)


def _bytes_of(postings: _Postings) -> int:
    return postings.ids.nbytes + postings.counts.nbytes + _ENTRY_BYTES
