"""Search by meaning: the model's life, the embedding queue, and the vectors on disk and in memory."""

import asyncio
import contextlib
import functools
import itertools
import logging
import sys
from pathlib import Path
from typing import NamedTuple

import anyio.to_thread
import numpy as np

from cortex_client.protocol import ModelStatus
from cortexd.core.database import Connection, Database
from cortexd.core.feature import Result
from cortexd.core.log import describe
from cortexd.core.queue import Queue
from cortexd.search import embedder, passages, stored
from cortexd.search.embedder import Embedder, Vector
from cortexd.search.vectors import Vectors
from cortexd.store import observations
from cortexd.store.observations import Record
from cortexd.store.reach import Reach

_log = logging.getLogger(__name__)

_BATCH = 16
_RETRY_SECONDS = 300
_LOADING_SECONDS = 5
# Beyond each observation's first. With the default model, a fresh save waits about half a second for these.
_PASSAGES_A_TURN = 32
# Ends the key of a job that goes on after the passages that are stored.
_MORE = "+"


class _Part(NamedTuple):
    """The passages of an observation that are embedded in one turn, after so many that are done."""

    record: Record
    done: int
    texts: list[str]
    has_more: bool


class Semantic:
    def __init__(self, db: Database, enabled: bool, folder: Path | None = None) -> None:
        self.status = ModelStatus(embedder.NAME, "loading" if enabled else "off", None)
        self.vectors = Vectors(embedder.DIMENSIONS)
        self.queue = Queue(db, "embeddings", self._embed, _BATCH)
        self.queue.paused = None if enabled else "search.vector is off"
        self._db, self._enabled, self._folder = db, enabled, folder
        self._model: Embedder
        self._stored = stored.Stored(embedder.NAME, embedder.DIMENSIONS)
        self._settled = asyncio.Event()

    def add(self, tx: Connection, id: int) -> None:
        if self._enabled:
            self.queue.put(tx, id)

    def remove(self, tx: Connection, id: int, *, keep_stored: bool = False) -> None:
        """What is archived or deleted keeps its vector on disk, for searches of earlier dates."""
        if not keep_stored:
            stored.delete(tx, id)
        tx.after_commit(lambda: self.vectors.discard(id))

    def embed(self, query: str) -> Vector | None:
        return self._model.embed(query) if self.status.state == "ready" else None

    def embed_record(self, record: Record) -> Vector:
        return self._model.embed(f"{record.title}\n{record.content}")

    def nearest_put_away(self, db: Connection, query: Vector, reach: Reach, limit: int) -> dict[int, float]:
        cosines = [(float((matrix @ query).max()), id) for id, matrix in self._stored.put_away(db, reach)]
        return {id: cosine for cosine, id in sorted(cosines)[-limit:]}

    async def check(self, project: str | None) -> Result:
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self.settled(), _LOADING_SECONDS)
        if self.status.state == "unavailable":
            offline = "Connect to the network, or copy the model to a folder and name that in search.model_folder."
            remedy = f"{'Mend the folder.' if self._folder else offline} It is tried again every five minutes."
            return "warning", f"Search uses keywords only: {self.status.error}", remedy
        return "ok", f"{embedder.NAME} is {self.status.state}.", ""

    async def settled(self) -> None:
        """Wait until the model is ready, or known not to be."""
        await self._settled.wait()

    async def run(self) -> None:
        try:
            if not self._enabled:
                return
            await self._load_model()
            await self._load_vectors()
            self.status.state, self.status.error, self.queue.paused = "ready", None, None
        finally:
            self._settled.set()
        await self.queue.run()

    async def _load_model(self) -> None:
        """Being offline is no fault of the daemon's: keywords answer meanwhile."""
        while True:
            try:
                self._model = await anyio.to_thread.run_sync(Embedder, self._folder, abandon_on_cancel=True)
                return
            except Exception as error:
                self.status.state, self.status.error = "unavailable", describe(error)
                self.queue.paused = "the embedding model is unavailable"
                _log.warning(
                    "searching by keywords only, since %s cannot be loaded: %s", embedder.NAME, self.status.error
                )
            self._settled.set()
            await asyncio.sleep(_RETRY_SECONDS)

    async def _load_vectors(self) -> None:
        self.vectors = Vectors(self._stored.dimensions, 2 * await self._db.read(self._stored.count_passages))
        below = sys.maxsize
        while below := await self._db.write(self._load_block, below):
            pass

    def _load_block(self, tx: Connection, below: int) -> int:
        """Runs as a write so that no edit slips in between. Whatever lacks a sound vector is queued."""
        block = self._stored.block(tx, below)
        if block.ids:
            self.vectors.put_many(np.array(block.ids), np.array(block.counts), block.passages)
        self.queue.put_last(tx, *block.missing)
        return block.rest_below

    async def _embed(self, keys: list[str]) -> None:
        parts = await self._db.read(self._plan, keys)
        made = [[await asyncio.to_thread(self._model.embed, text) for text in part.texts] for part in parts]
        await self._db.write(self._store, parts, made)

    def _plan(self, db: Connection, keys: list[str]) -> list[_Part]:
        begun = {int(key) for key in keys if not key.endswith(_MORE)}
        parts, spare = [], _PASSAGES_A_TURN
        for record in _live(db, list({int(key.removesuffix(_MORE)) for key in keys})):
            done = 0 if record.id in begun else len(self._stored.of(db, record.id))
            wanted, texts = spare + (not done), []
            if wanted:
                cut = passages.split(record.title, record.content, self._model.fits)
                texts = list(itertools.islice(cut, done, done + wanted + 1))
            parts.append(part := _Part(record, done, texts[:wanted], not wanted or len(texts) > wanted))
            spare -= len(part.texts) - (not done)
        return parts

    def _store(self, tx: Connection, parts: list[_Part], made: list[list[Vector]]) -> None:
        current = {one.id: (one.title, one.content) for one in _live(tx, [part.record.id for part in parts])}
        for (record, done, _, has_more), vectors in zip(parts, made, strict=True):
            earlier = self._stored.of(tx, record.id)[:done]
            # One that was edited meanwhile is in the queue again.
            if current.get(record.id) != (record.title, record.content) or len(earlier) < done:
                continue
            if vectors:
                self._stored.put(tx, record.id, matrix := np.vstack([earlier, *vectors]))
                tx.after_commit(functools.partial(self.vectors.put, record.id, matrix))
            if has_more:
                self.queue.put_last(tx, f"{record.id}{_MORE}")


def _live(db: Connection, ids: list[int]) -> list[Record]:
    return [record for record in observations.several(db, ids) if record.state == "live"]
