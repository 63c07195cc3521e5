"""What ranking needs to know of every observation, in arrays by id.

It follows the change log: each read first takes in what has changed since the last. So a write costs it nothing, and
what was rolled back never reaches it.
"""

import threading
from collections import deque
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from cortexd.core.database import Connection
from cortexd.search import bm25
from cortexd.search.arrays import Ids, Mask, Scores, at, with_room
from cortexd.search.postings import MOST_RECENT, Change, Postings
from cortexd.store.reach import Reach

_ROWS_AT_A_TIME = 2000
_LONGEST_PAUSE_SECONDS = 3600
# Not the question mark of a URL, a placeholder or `?.`
_ASKS = """instr(substr(content, -200), '?')
           AND substr(content, -200) || ' ' GLOB '*[^ (,=?][?][ ' || char(10, 13) || ']*'"""
_FACTS = f"""id, project, scope, type, org, state = 'live', session_id, unixepoch(created_at),
             length(title) + length(content), {_ASKS}, kind = 'digest'"""
_CHANGED = "change CROSS JOIN observation USING (uid)"
_LATEST = "SELECT coalesce(max(seq), 0) FROM change"

Label = tuple[str | None, str, str, str | None]
"""Project, scope, type and organisation."""


class Match(NamedTuple):
    """A term, among the observations in reach."""

    ids: Ids
    """In order."""
    scores: Scores
    rarity: float


class View(NamedTuple):
    """The catalogue as one read sees it. The arrays are by id, and end in a zero."""

    allowed: Mask
    size: int
    usual_length: float
    matches: list[Match]
    times: Ids
    """In seconds."""
    lengths: Scores
    asks: Mask
    """It ends on a question."""
    digests: Mask
    sittings: Ids
    """The first of a run of observations from one session, with no long pause among them."""
    before: Ids
    after: Ids
    """Those next to it in its sitting, or 0."""

    def bm25(self) -> Scores:
        total = np.zeros(len(self.allowed), np.float32)
        for match in self.matches:
            total[match.ids] += match.scores
        return total

    def having_all(self) -> Ids:
        ids, *others = sorted((match.ids for match in self.matches), key=len)
        for other in others:
            ids = ids[at(other, np.searchsorted(other, ids)) == ids]
        return ids

    def scores(self, ids: Ids) -> Scores:
        """A row for each term, and a column for each of the observations."""
        table = np.zeros((len(self.matches), len(ids)), np.float32)
        for row, match in zip(table, self.matches, strict=True):
            if len(match.ids):
                places = np.searchsorted(match.ids, ids)
                row[:] = at(match.scores, places) * (at(match.ids, places) == ids)
        return table


class Catalogue:
    def __init__(self) -> None:
        self._turn = threading.Lock()
        self._seq, self._end = -1, 1
        self._postings, self._has_old_terms = Postings(0, 0), False
        self._erased: deque[tuple[int, int]] = deque()
        self._numbers: dict[Label, int] = {}
        self._session_numbers: dict[str, int] = {}
        self._sizes, self._totals = np.zeros(1), np.zeros(1)
        """By label: how many are live, and their length."""
        self._labels, self._sittings, self._before, self._after = (np.zeros(1, np.int32) for _ in range(4))
        self._times, self._lengths, self._asks = np.zeros(1, np.int64), np.zeros(1, np.float32), np.zeros(1, bool)
        self._digests = np.zeros(1, bool)
        self._last_of = np.zeros(1, np.int32)
        """By session."""

    def reindexed(self) -> None:
        """For a change of the keyword index that the change log does not show."""
        self._has_old_terms = True

    def erase(self, tx: Connection, id: int) -> None:
        """The log has no id for an observation that is gone."""
        entry = tx.value(_LATEST), id
        tx.after_commit(lambda: self._erased.append(entry))

    def view(self, db: Connection, reach: Reach, terms: Iterable[str]) -> View:
        """Of what is live today, whatever the reach's date."""
        with self._turn:
            self._catch_up(db, seq := db.value(_LATEST))
            covered = np.array([False, *(reach.covers(*label) for label in self._numbers)])
            allowed, size = covered.take(self._labels[: self._end]), int(self._sizes @ covered)
            usual = max(float(self._totals @ covered), 1) / max(size, 1)
            facts = self._times, self._lengths, self._asks, self._digests, self._sittings, self._before, self._after
        return View(allowed, size, usual, [self._match(db, term, seq, allowed, size, usual) for term in terms], *facts)

    def prefetch(self, db: Connection, term: str) -> float:
        """Returns the share of the cache that it takes."""
        with self._turn:
            self._catch_up(db, seq := db.value(_LATEST))
            return self._postings.of(db, term, seq).size() / self._postings.room

    def _match(self, db: Connection, term: str, seq: int, allowed: Mask, size: int, usual_length: float) -> Match:
        with self._turn:  # For one term at a time, so that a long query does not hold up a hook.
            posting = self._postings.of(db, term, seq)
        kept = np.flatnonzero(at(allowed, posting.ids))
        ids, counts = posting.ids.take(kept).astype(np.intp), posting.counts.take(kept).astype(np.float32)
        rarity = bm25.rarity(len(ids), size)
        return Match(ids, rarity * bm25.worth(counts, self._lengths.take(ids) / usual_length), rarity)

    def _catch_up(self, db: Connection, seq: int) -> None:
        if seq > self._seq:
            since = f"{_CHANGED} WHERE seq > {self._seq}" if self._seq >= 0 else "observation"
            rows = db.execute(f"SELECT {_FACTS} FROM {since} ORDER BY id")
            while some := rows.fetchmany(_ROWS_AT_A_TIME):
                self._take_in(some)
            if self._seq < 0 or seq - self._seq > MOST_RECENT:
                self._postings = Postings(seq, self._end)
            else:
                self._postings.follow(_changes(db, self._seq), seq)
            self._seq = seq
        if self._has_old_terms:
            self._postings, self._has_old_terms = Postings(self._seq, self._end), False
        while self._erased and self._erased[0][0] <= self._seq:
            if (id := self._erased.popleft()[1]) < self._end:
                self._tally(np.array([id]), -1)
                self._labels[id] = 0

    def _take_in(self, rows: Sequence[Sequence[Any]]) -> None:
        """In the order of their ids."""
        given, projects, scopes, types, orgs, live, session_ids, times, lengths, asks, digests = zip(*rows, strict=True)
        ids = np.array(given)
        is_new, self._end = ids >= self._end - 1, max(self._end, given[-1] + 2)
        for name in ("_labels", "_sittings", "_before", "_after", "_times", "_lengths", "_asks", "_digests"):
            setattr(self, name, with_room(getattr(self, name), self._end))
        labels = [_number(self._numbers, label) for label in zip(projects, scopes, types, orgs, strict=True)]
        self._tally(ids, -1)
        self._labels[ids], self._times[ids] = np.multiply(labels, live), times
        self._lengths[ids], self._asks[ids], self._digests[ids] = lengths, asks, digests
        self._tally(ids, 1)
        sessions = np.array([_number(self._session_numbers, id) for id in session_ids])
        self._last_of = with_room(self._last_of, len(self._session_numbers) + 1)
        self._chain(ids[is_new], sessions[is_new])

    def _tally(self, ids: Ids, sign: int) -> None:
        count, labels = len(self._numbers) + 1, self._labels[ids]
        self._sizes, self._totals = (
            np.pad(held, (0, count - len(held))) + sign * np.bincount(labels, weights, count)
            for held, weights in ((self._sizes, None), (self._totals, self._lengths[ids]))
        )

    def _chain(self, ids: Ids, sessions: Ids) -> None:
        order = np.argsort(sessions, kind="stable")
        ids, sessions = ids[order], sessions[order]
        is_first = np.diff(sessions, prepend=-1) != 0
        before = np.where(is_first, self._last_of[sessions], np.roll(ids, 1))
        before *= np.abs(self._times[ids] - self._times[before]) <= _LONGEST_PAUSE_SECONDS
        starts = np.maximum.accumulate(np.where(is_first | (before == 0), np.arange(len(ids)), 0))
        self._sittings[ids] = np.where(before > 0, self._sittings[before], ids)[starts]
        self._before[ids], self._after[before[before > 0]] = before, ids[before > 0]
        np.maximum.at(self._last_of, sessions, ids)


def _changes(db: Connection, since: int) -> list[Change]:
    sql = f"""SELECT seq, id, coalesce(keyword.title, ''), coalesce(keyword.content, '')
              FROM {_CHANGED} LEFT JOIN keyword ON keyword.rowid = id WHERE seq > ?"""
    return [Change(seq, id, bm25.counted(title, content)) for seq, id, title, content in db.execute(sql, (since,))]


def _number(numbers: dict[Any, int], key: object) -> int:
    return numbers.get(key) or numbers.setdefault(key, len(numbers) + 1)
