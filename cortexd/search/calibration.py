"""Telling models apart, and putting the cosines of any on the scale of the default, which the thresholds assume.

Most models give all texts a large part in common: under e5, unrelated ones have a cosine of 0.75. That part is
measured once, as the mean of some samples, and taken away. docs/embedders.md has what this does for each model tried.
"""

from collections.abc import Awaitable, Callable
from typing import NamedTuple

import numpy as np

from cortex_client.errors import CortexError
from cortexd.core.database import Connection, Database
from cortexd.core.settings import DEFAULT_MODEL
from cortexd.core.text import derived_uid
from cortexd.search.embedder import MARKS, Embedder, Prefixes, Vector, bears, unit
from cortexd.search.embedders.samples import SAMPLES

_ON_DISK = np.dtype("<f4")
_ROWS = len(MARKS) + 2
# The marks are unrelated, so no model that reads them puts them this close.
_THE_SAME = 0.9999


class Calibration(NamedTuple):
    key: str
    """Vectors can be compared only if they have the same."""
    dimensions: int
    query_centre: Vector | None = None
    note_centre: Vector | None = None

    def query(self, vectors: Vector) -> Vector:
        return vectors if self.query_centre is None else unit(vectors - self.query_centre)

    def note(self, vectors: Vector) -> Vector:
        return vectors if self.note_centre is None else unit(vectors - self.note_centre)


async def of(
    db: Database, embedder: Embedder, prefixes: Prefixes, embed: Callable[[list[str]], Awaitable[Vector]]
) -> Calibration:
    marks, setup = embedder.marks, derived_uid(embedder.identity, *prefixes)
    if embedder.identity == DEFAULT_MODEL and not any(prefixes):
        return Calibration(DEFAULT_MODEL, marks.shape[1])
    if marks[0] @ marks[1] > _THE_SAME:
        raise CortexError("the model gives every text the same vector")
    if known := await db.read(_known, setup, marks):
        return known
    queries = await embed([prefixes.query + query for query, _ in SAMPLES])
    notes = await embed([prefixes.document + note for _, note in SAMPLES])
    data = np.vstack([marks, queries.mean(axis=0), notes.mean(axis=0)]).astype(_ON_DISK).tobytes()
    key = derived_uid(setup, data)[:16]
    await db.write(Connection.run, "REPLACE INTO vector_model VALUES (?, ?, ?)", key, setup, data)
    return Calibration(key, marks.shape[1], queries.mean(axis=0), notes.mean(axis=0))


def _known(db: Connection, setup: str, marks: Vector) -> Calibration | None:
    sql = "SELECT key, vectors FROM vector_model WHERE setup = ? AND length(vectors) = ? ORDER BY rowid DESC"
    for key, data in db.execute(sql, (setup, _ROWS * marks.shape[1] * _ON_DISK.itemsize)).fetchall():
        vectors = np.frombuffer(data, _ON_DISK).reshape(_ROWS, -1)
        if bears(vectors[: len(MARKS)], marks):
            return Calibration(key, marks.shape[1], *vectors[len(MARKS) :])
    return None
