"""Vectors in memory: a matrix for each project, scope and type, so that a filter only has to choose matrices."""

import threading
from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from cortexd.search.embedder import DIMENSIONS, Vector
from cortexd.store.reach import Reach

Label = tuple[str | None, str, str]
"""Project, scope and type."""


class _Matrix:
    def __init__(self) -> None:
        self.ids: list[int] = []
        self.row_of: dict[int, int] = {}
        self.rows: Vector = np.empty((4, DIMENSIONS), np.float32)

    def add(self, id: int, vector: Vector) -> None:
        count = len(self.ids)
        if count == len(self.rows):
            self.rows = np.concatenate([self.rows, np.empty((count // 2, DIMENSIONS), np.float32)])
        self.rows[count], self.row_of[id] = vector, count
        self.ids.append(id)

    def remove(self, id: int) -> None:
        """The last row fills the gap."""
        row, last = self.row_of.pop(id), self.ids.pop()
        if last != id:
            self.rows[row], self.ids[row], self.row_of[last] = self.rows[len(self.ids)], last, row


class Vectors:
    def __init__(self) -> None:
        self._matrices: defaultdict[Label, _Matrix] = defaultdict(_Matrix)
        self._home_of: dict[int, _Matrix] = {}
        self._turn = threading.RLock()

    def put(self, id: int, label: Label, vector: Vector) -> None:
        with self._turn:
            self.discard(id)
            self._home_of[id] = self._matrices[label]
            self._home_of[id].add(id, vector)

    def discard(self, id: int) -> None:
        with self._turn:
            if matrix := self._home_of.pop(id, None):
                matrix.remove(id)

    def relabel(self, id: int, label: Label) -> None:
        with self._turn:
            if (home := self._home_of.get(id)) and home is not self._matrices[label]:
                self.put(id, label, home.rows[home.row_of[id]].copy())

    def of(self, ids: list[int]) -> tuple[list[int], Vector]:
        """Those of the observations that have a vector, and a copy of the vectors."""
        with self._turn:
            homes = {id: self._home_of[id] for id in ids if id in self._home_of}
            rows = [home.rows[home.row_of[id]] for id, home in homes.items()]
            return list(homes), np.array(rows, np.float32).reshape(-1, DIMENSIONS)

    def nearest(
        self, query: Vector, reach: Reach, limit: int, also: Iterable[int], among: list[int] | None = None
    ) -> dict[int, float]:
        """The cosines of the nearest observations, and of those in `also` that have a vector."""
        cosines: dict[int, float] = {}
        allowed = None if among is None else np.array(among, np.int64)
        with self._turn:
            for label, matrix in self._matrices.items():
                if matrix.ids and reach.covers(*label):
                    # einsum, because `@` wakes a pool of BLAS threads that then spin.
                    scores = np.einsum("ij,j->i", matrix.rows[: len(matrix.ids)], query)
                    if allowed is not None:
                        scores[~np.isin(matrix.ids, allowed)] = -np.inf
                    best = np.argpartition(-scores, min(limit, len(scores)) - 1)[:limit]
                    cosines.update((matrix.ids[row], float(scores[row])) for row in best if scores[row] > -np.inf)
            found = dict(sorted(cosines.items(), key=lambda pair: -pair[1])[:limit])
            for id in also:
                if home := self._home_of.get(id):
                    found[id] = float(home.rows[home.row_of[id]] @ query)
        return found
