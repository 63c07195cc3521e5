"""Vectors on disk: a row for each observation, with its passages' vectors in float16 and the model that made them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from cortexd.core.database import Connection
from cortexd.search.arrays import Ids
from cortexd.search.embedder import Vector
from cortexd.store.reach import Reach

_ON_DISK = np.dtype("<f2")
# A block ends at whichever comes first. It then takes a few milliseconds, and a few megabytes.
_BLOCK_IDS, _BLOCK_BYTES = 1000, 1 << 18


class Block(NamedTuple):
    ids: list[int]
    counts: Ids
    passages: Vector
    missing: list[int]
    rest_below: int
    """The next block is of the ids below this; 0 after the last."""


class Stored(NamedTuple):
    """The rows of one model. Those of another, and damaged ones, are as if they were not there."""

    model: str
    dimensions: int

    def of(self, db: Connection, id: int) -> Vector:
        data = db.value(f"SELECT data FROM vector WHERE observation_id = ? AND {self._is_sound()}", id, self.model)
        return self._matrix(data or b"")

    def put(self, tx: Connection, id: int, passages: Vector) -> None:
        tx.run("REPLACE INTO vector VALUES (?, ?, ?)", id, self.model, passages.astype(_ON_DISK).tobytes())

    def count_passages(self, db: Connection) -> int:
        return int(db.value("SELECT total(length(data)) FROM vector WHERE model = ?", self.model)) // self._size()

    def block(self, db: Connection, below: int) -> Block:
        """Of the live observations, the newest first."""
        sql = f"""SELECT id, state = 'live', data FROM observation
                  LEFT JOIN vector ON observation_id = id AND {self._is_sound()} WHERE id < ? ORDER BY id DESC"""
        ids, blobs, missing, size, rest_below = [], [], [], 0, 0
        cursor = db.execute(sql, (self.model, below))
        for seen, (id, is_live, data) in enumerate(cursor, 1):
            if is_live and data:
                ids.append(id)
                blobs.append(data)
                size += len(data)
            elif is_live:
                missing.append(id)
            if seen >= _BLOCK_IDS or size >= _BLOCK_BYTES:
                rest_below = id
                break
        cursor.close()
        counts = np.fromiter(map(len, blobs), np.intp) // self._size()
        return Block(ids, counts, self._matrix(b"".join(blobs)), missing, rest_below)

    def put_away(self, db: Connection, reach: Reach) -> Iterator[tuple[int, Vector]]:
        condition, values = reach.observations()
        sql = f"""SELECT id, data FROM observation CROSS JOIN vector ON observation_id = id
                  WHERE state IN ('archived', 'deleted') AND {condition} AND {self._is_sound()}"""
        return ((id, self._matrix(data)) for id, data in db.execute(sql, (*values, self.model)))

    def _size(self) -> int:
        return self.dimensions * _ON_DISK.itemsize

    def _is_sound(self) -> str:
        return f"model = ? AND typeof(data) = 'blob' AND length(data) > 0 AND length(data) % {self._size()} = 0"

    def _matrix(self, data: bytes) -> Vector:
        return np.frombuffer(data, _ON_DISK).astype(np.float32).reshape(-1, self.dimensions)


def delete(tx: Connection, id: int) -> None:
    tx.run("DELETE FROM vector WHERE observation_id = ?", id)
