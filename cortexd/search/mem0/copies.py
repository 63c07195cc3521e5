"""Cortex's copies in Mem0, as Mem0's process works on them.

Mem0 makes up each memory's id. They are listed as it opens, and not kept in the store, so the two cannot disagree.
"""

import contextlib
import functools
import sqlite3
import statistics
from pathlib import Path
from typing import Any

from cortexd.search.mem0 import library
from cortexd.search.mem0.messages import AGENT, STAMP, UID, Ask, Labels, Open, Put, Result, Text

# In characters. Some embedders refuse a long text, where others read its start.
_MOST_EMBEDDED = 8000
_UNRELATED_RESULTS = 10


class Unused:
    """In place of the clients that Mem0 builds whether or not it calls them, and that want a key."""

    def __init__(self, config: object) -> None:
        pass


class _NoHistory:
    """Mem0's own would keep every deleted text."""

    def add_history(self, *arguments: object, **named: object) -> None:
        pass


class _Embedder:
    """Gives Mem0 the vector that came with a text, or else asks the user's embedder, once for each query."""

    def __init__(self, own: Any) -> None:
        self.given: list[float] | None = None
        self.own = functools.lru_cache(4)(lambda text, action: own.embed(text[:_MOST_EMBEDDED], action))

    def embed(self, text: str, memory_action: str | None = None) -> list[float]:
        return self.given or self.own(text, memory_action)

    def embed_batch(self, texts: list[str], memory_action: str | None = None) -> list[list[float]]:
        return [self.embed(text, memory_action) for text in texts]


class Copies:
    def __init__(self, request: Open) -> None:
        self._memory, self._folder, self._marks = _opened(request), request.config.folder(), request.marks
        self._embedder = self._memory.embedding_model = _Embedder(self._memory.embedding_model)
        self._memory.db = _NoHistory()
        self._owner = {"user_id": request.user_id, "agent_id": AGENT}
        self._held: dict[str, dict[str, Labels]] = {}
        """By uid and then by Mem0's id, the metadata. Empty where a write has failed, and may yet have been made."""
        for id, metadata in self._listed({}):
            self._held.setdefault(metadata[UID], {})[id] = metadata
        self.check()

    def check(self) -> None:
        """Raises an error unless the embedder and the vector store answer. Also measures what is unrelated."""
        self._embedder.own.cache_clear()
        scores = [found["score"] for mark in self._marks for found in self._search(mark, {}, _UNRELATED_RESULTS)]
        self._floor, self._measured_on = min(statistics.median(scores or [0]), 0.99), len(self._held)

    def stamps(self) -> dict[str, str]:
        """Empty for one that is held twice, or may be."""
        stamps = {uid: [metadata.get(STAMP, "") for metadata in held.values()] for uid, held in self._held.items()}
        return {uid: found[0] if len(found) == 1 else "" for uid, found in stamps.items()}

    def put(self, request: Put) -> None:
        self.remove(request.uid)
        self._held[request.uid], self._embedder.given = {}, request.text.vector
        (added,) = self._memory.add(request.text.text, **self._owner, metadata=request.metadata, infer=False)["results"]
        self._held[request.uid] = {added["id"]: request.metadata}
        if len(self._held) > 2 * self._measured_on:
            self.check()

    def remove(self, uid: str) -> None:
        if uid in self._held:
            for id in self._held[uid] or [id for id, metadata in self._listed({UID: uid}) if metadata[UID] == uid]:
                if self._memory.get(id):
                    self._memory.delete(id)
            del self._held[uid]

    def scrub(self) -> None:
        """Local Qdrant keeps its points in SQLite files, where a deleted row stays until its page is used again."""
        if (
            self._folder
            and (file := self._folder / f"collection/{self._memory.collection_name}/storage.sqlite").exists()
        ):
            with contextlib.closing(sqlite3.connect(file)) as db:
                db.execute("VACUUM")

    def ask(self, request: Ask) -> list[Result]:
        """A search for each place, since equality is the one filter that all vector stores have."""
        results = {}
        for place in filter(self._has_any, request.places):
            for found in self._search(request.query, place, request.limit):
                if UID in (metadata := found.get("metadata") or {}):
                    closeness = (found["score"] - self._floor) / (1 - self._floor)
                    results[metadata[UID]] = Result(metadata[UID], metadata.get(STAMP, ""), found["score"], closeness)
        return sorted(results.values(), key=lambda result: -result.score)[: request.limit]

    def _has_any(self, labels: Labels) -> bool:
        return any(labels.items() <= metadata.items() for held in self._held.values() for metadata in held.values())

    def _search(self, query: Text, labels: Labels, limit: int) -> list[dict[str, Any]]:
        self._embedder.given, filters = query.vector, {"user_id": self._owner["user_id"], **labels}
        return list(self._memory.search(query.text, filters=filters, top_k=limit, threshold=0)["results"])

    def _listed(self, labels: Labels) -> list[tuple[str, Labels]]:
        """Only this store's copies, even from a vector store that ignores the filter."""
        filters = {"user_id": self._owner["user_id"], **labels}
        found = library.whole(
            lambda most: self._memory.get_all(filters=filters, top_k=most, show_expired=True)["results"]
        )
        own = [one for one in found if one.get("user_id") == filters["user_id"]]
        return [(one["id"], one["metadata"]) for one in own if UID in (one.get("metadata") or {})]


def _opened(request: Open) -> Any:
    library.load(Path(request.folder))
    from mem0 import Memory
    from mem0.utils.factory import EmbedderFactory, LlmFactory

    store, embedder = request.config.vector_store, request.config.embedder
    LlmFactory.register_provider("openai", unused := f"{__name__}.{Unused.__name__}")
    if not embedder:
        EmbedderFactory.provider_to_class["openai"] = unused
    return Memory.from_config(
        {
            "vector_store": {"provider": store.provider, "config": dict(store.config or {})},
            "embedder": {"provider": embedder.provider or "openai", "config": embedder.config or {}}
            if embedder
            else {},
            "history_db_path": ":memory:",
        }
    )
