"""Search by meaning: the model's life, the embedding queue, and the vectors on disk and in memory."""

import asyncio
import contextlib
import functools
import logging
from pathlib import Path

import anyio.to_thread
import numpy as np

from cortex_client.protocol import ModelStatus
from cortexd.core.database import Connection, Database
from cortexd.core.feature import Result
from cortexd.core.log import describe
from cortexd.core.queue import Queue
from cortexd.search import embedder
from cortexd.search.embedder import Embedder, Vector
from cortexd.search.vectors import Vectors
from cortexd.store import observations
from cortexd.store.observations import Record
from cortexd.store.reach import Reach

_log = logging.getLogger(__name__)

_BATCH = 16
_RETRY_SECONDS = 300
_LOADING_SECONDS = 5
_ON_DISK = np.dtype("<f2")
_SIZE = embedder.DIMENSIONS * _ON_DISK.itemsize


class Semantic:
    def __init__(self, db: Database, enabled: bool, folder: Path | None = None) -> None:
        self.status = ModelStatus(embedder.NAME, "loading" if enabled else "off", None)
        self.vectors = Vectors(embedder.DIMENSIONS)
        self.queue = Queue(db, "embeddings", self._embed, _BATCH)
        self.queue.paused = None if enabled else "search.vector is off"
        self._db, self._enabled, self._folder = db, enabled, folder
        self._model: Embedder
        self._settled = asyncio.Event()

    def add(self, tx: Connection, id: int) -> None:
        if self._enabled:
            self.queue.put(tx, id)

    def remove(self, tx: Connection, id: int, *, keep_stored: bool = False) -> None:
        """What is archived or deleted keeps its vector on disk, for searches of earlier dates."""
        if not keep_stored:
            tx.run("DELETE FROM vector WHERE observation_id = ?", id)
        tx.after_commit(lambda: self.vectors.discard(id))

    def embed(self, query: str) -> Vector | None:
        return self._model.embed(query) if self.status.state == "ready" else None

    def embed_record(self, record: Record) -> Vector:
        return self._model.embed(f"{record.title}\n{record.content}")

    def nearest_put_away(self, db: Connection, query: Vector, reach: Reach, limit: int) -> dict[int, float]:
        condition, values = reach.observations()
        sql = f"""SELECT id, data FROM observation CROSS JOIN vector ON observation_id = id
                  WHERE state IN ('archived', 'deleted') AND {condition} AND model = ? AND length(data) = ?"""
        rows = db.execute(sql, (*values, embedder.NAME, _SIZE))
        cosines = [(float(np.frombuffer(data, _ON_DISK).astype(np.float32) @ query), id) for id, data in rows]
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
            await self._db.write(self._load_vectors)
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

    def _load_vectors(self, tx: Connection) -> None:
        """Runs as a write so that no edit slips in between. Whatever lacks a sound vector is queued."""
        sql = """SELECT id, data FROM observation
                 LEFT JOIN vector ON observation_id = id AND model = ? AND length(data) = ? WHERE +state = 'live'"""
        missing = []
        for id, data in tx.execute(sql, (embedder.NAME, _SIZE)):
            if data:
                self.vectors.put(id, np.frombuffer(data, _ON_DISK).astype(np.float32))
            else:
                missing.append(id)
        self.queue.put(tx, *missing)

    async def _embed(self, keys: list[str]) -> None:
        records = await self._db.read(_live, [int(key) for key in keys])
        vectors = await asyncio.to_thread(lambda: [self.embed_record(record) for record in records])
        await self._db.write(self._store, records, vectors)

    def _store(self, tx: Connection, embedded: list[Record], vectors: list[Vector]) -> None:
        current = {record.id: record for record in _live(tx, [record.id for record in embedded])}
        for record, vector in zip(embedded, vectors, strict=True):
            # One that was edited meanwhile is in the queue again.
            if (latest := current.get(record.id)) and (latest.title, latest.content) == (record.title, record.content):
                data = vector.astype(_ON_DISK).tobytes()
                tx.run("REPLACE INTO vector VALUES (?, ?, ?)", record.id, embedder.NAME, data)
                tx.after_commit(functools.partial(self.vectors.put, record.id, vector))


def _live(db: Connection, ids: list[int]) -> list[Record]:
    return [record for record in observations.several(db, ids) if record.state == "live"]
