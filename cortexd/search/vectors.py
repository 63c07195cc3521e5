"""Vectors in memory, a row for each passage of an observation: as int8, and as one bit for each dimension.

Among many, the bits pick a short list, and only that is compared exactly.
"""

import threading

import numpy as np
from numpy.typing import NDArray

from cortexd.search.arrays import Ids, Mask, at, top, with_room
from cortexd.search.embedder import Vector

# Of 25,000 notes, it held 95% of the ten nearest.
_SHORT_LIST = 500
# With more rows than this many short lists, the list grows with them.
_LONGEST_SIEVE = 100
_BLOCK = 512


class Vectors:
    def __init__(self, dimensions: int, room: int = 0) -> None:
        """With `room` for the rows that are to come, they are not copied as they grow."""
        self.dimensions = dimensions
        self._turn = threading.Lock()
        self._size = self._unused = 0
        self._rows, self._scales = np.zeros((room, dimensions), np.int8), np.zeros(0, np.float32)
        self._owners = np.zeros(0, np.intp)
        """0 for a row that is no longer used."""
        self._first, self._count = np.zeros(1, np.int32), np.zeros(1, np.int32)
        """By id."""
        self._bits = [np.zeros(0, np.uint64) for _ in range(0, dimensions, 64)]
        self._pivot, self._pivot_of, self._with_bits = np.zeros(dimensions, np.float32), 0, 0

    def put(self, id: int, passages: Vector) -> None:
        """A unit vector, or a matrix of them."""
        passages = passages.reshape(-1, self.dimensions)
        self.put_many(np.array([id]), np.array([len(passages)]), passages)

    def put_many(self, ids: Ids, counts: Ids, passages: Vector) -> None:
        """For distinct observations, each of which has so many of the rows, in their order."""
        scales = np.maximum(np.abs(passages).max(axis=1), 1e-9) / 127
        with self._turn:
            for id in ids[at(self._count, ids) > 0]:
                self._discard(id)
            start, end, past = self._size, self._size + len(passages), int(ids.max()) + 2
            self._rows, self._scales = with_room(self._rows, end), with_room(self._scales, end)
            self._owners, self._size = with_room(self._owners, end), end
            self._first, self._count = with_room(self._first, past), with_room(self._count, past)
            self._rows[start:end], self._scales[start:end] = np.rint(passages / scales[:, None]), scales
            self._owners[start:end] = np.repeat(ids, counts)
            self._first[ids], self._count[ids] = start + np.cumsum(counts) - counts, counts

    def discard(self, id: int) -> None:
        with self._turn:
            if id < len(self._count):
                self._discard(id)

    def of(self, ids: list[int]) -> tuple[list[int], Vector]:
        """Those of the observations that have vectors, and for each the unit mean of its passages."""
        having, starts, passages = self.passages(np.array(ids, np.intp))
        sums = np.add.reduceat(passages, starts) if len(starts) else passages
        return np.array(ids, np.intp)[having].tolist(), sums / np.linalg.norm(sums, axis=1, keepdims=True)

    def cosines(self, query: Vector, ids: Ids) -> dict[int, float]:
        """For those of the observations that have vectors, that of the nearest passage."""
        having, starts, passages = self.passages(ids)
        best = np.maximum.reduceat(passages @ query, starts) if len(starts) else starts
        return dict(zip(ids[having].tolist(), best.tolist(), strict=True))

    def passages(self, ids: Ids) -> tuple[Mask, Ids, Vector]:
        """Which of the observations have vectors, where each of those starts in the matrix, and the matrix."""
        with self._turn:
            counts = at(self._count, ids)
            ids, counts, having = ids[counts > 0], counts[counts > 0], counts > 0
            starts = np.cumsum(counts, dtype=np.intp) - counts
            return having, starts, self._floats(np.repeat(self._first[ids] - starts, counts) + np.arange(counts.sum()))

    def nearest(self, query: Vector, allowed: Mask, limit: int) -> Ids:
        """The nearest of the observations that are allowed, the very nearest first."""
        with self._turn:
            rows = np.flatnonzero(at(allowed, self._owners[: self._size]))
            if len(rows) > (listed := max(_SHORT_LIST, len(rows) // _LONGEST_SIEVE, 4 * limit)):
                rows = rows[top(self._agreement(query).take(rows), listed)]
            scores = np.zeros(len(rows), np.float32)
            for start in range(0, len(rows), _BLOCK):
                block = rows[start : start + _BLOCK]
                scores[start : start + _BLOCK] = self._rows[block].astype(np.float32) @ query
            owners = self._owners[rows[np.argsort(-scores * self._scales[rows])]]
        return owners[np.sort(np.unique(owners, return_index=True)[1])[:limit]]

    def _floats(self, rows: Ids) -> Vector:
        floats: Vector = self._rows[rows].astype(np.float32)
        floats *= self._scales[rows, None]
        return floats

    def _agreement(self, query: Vector) -> NDArray[np.int16]:
        """For each row, in how many dimensions it lies on the query's side of the pivot."""
        if self._size > 2 * self._pivot_of:
            self._pivot = self._floats(np.arange(0, self._size, self._size // _SHORT_LIST + 1)).mean(axis=0)
            self._pivot_of, self._with_bits = self._size, 0
        self._bits = [with_room(column, self._size) for column in self._bits]
        for start in range(self._with_bits, self._size, _BLOCK):
            words = self._words(self._floats(np.arange(start, min(start + _BLOCK, self._size))))
            for column, word in zip(self._bits, words.T, strict=True):
                column[start : start + len(word)] = word
        self._with_bits, agreement = self._size, np.zeros(self._size, np.int16)
        for column, word in zip(self._bits, ~self._words(query[None])[0], strict=True):
            agreement += np.bitwise_count(column[: self._size] ^ word)
        return agreement

    def _words(self, vectors: Vector) -> NDArray[np.uint64]:
        sides = np.zeros((len(vectors), 64 * len(self._bits)), bool)
        sides[:, : self.dimensions] = vectors > self._pivot
        return np.packbits(sides, axis=1).view(np.uint64)

    def _discard(self, id: int) -> None:
        first, count = int(self._first[id]), int(self._count[id])
        self._owners[first : first + count], self._count[id] = 0, 0
        self._unused += count
        if self._unused > self._size // 2 + _SHORT_LIST:
            used = np.flatnonzero(self._owners[: self._size])
            self._rows, self._scales, self._owners = self._rows[used], self._scales[used], self._owners[used]
            self._size, self._unused, self._with_bits = len(used), 0, 0
            ids, firsts = np.unique(self._owners, return_index=True)
            self._first[ids] = firsts
