"""The search feature: keeps both indexes in step with the rows, and answers queries."""

import asyncio
import contextlib

from cortex_client.errors import CortexError
from cortex_client.protocol import Found, Hit, Search
from cortexd.core import settings
from cortexd.core.database import Connection, Database
from cortexd.core.feature import Caller, Feature
from cortexd.core.queue import Queue, drain
from cortexd.core.text import cut
from cortexd.search import keywords, ranking, terms
from cortexd.search.semantic import Semantic
from cortexd.store import observations
from cortexd.store.observations import Record
from cortexd.store.projects import Projects
from cortexd.store.reach import Reach

MAX_QUERY_BYTES = 16 << 10
_CANDIDATES = 100
_SNIPPET_LENGTH = 300
# A model that is in the cache loads within this time; a download takes longer, and keywords answer meanwhile.
_MODEL_WAIT_SECONDS = 3.0


class Index:
    def __init__(self, db: Database, projects: Projects, options: settings.Search) -> None:
        self._db, self._projects, self._options = db, projects, options
        self._semantic = Semantic(db, options.vector)
        self._scrubs = Queue(db, "erasures", self._scrub, batch=1)
        self._patient_until = asyncio.get_running_loop().time() + _MODEL_WAIT_SECONDS

    def feature(self) -> Feature:
        return Feature(
            operations={Search: self.search},
            tasks={"embeddings": self._semantic.run, "erasures": self._scrubs.run},
            queues=[self._semantic.queue, self._scrubs],
            models=lambda: [self._semantic.status],
            catch_up=self._semantic.settled,
        )

    def add(self, tx: Connection, record: Record) -> None:
        keywords.add(tx, record)
        self._semantic.add(tx, record.id)

    def remove(self, tx: Connection, id: int) -> None:
        keywords.remove(tx, id)
        self._semantic.remove(tx, id)

    def scrub_later(self, tx: Connection) -> None:
        """Have what was removed overwritten in the files too."""
        self._scrubs.put(tx, "files")

    async def scrubbed(self) -> None:
        await drain([self._scrubs])

    async def search(self, request: Search, caller: Caller) -> Found:
        if len(request.query.encode()) > MAX_QUERY_BYTES:
            raise CortexError("the query is over the limit of 16 KiB", "too_large")
        if request.limit > (most := self._options.max_limit):
            raise CortexError(f"limit is {request.limit}, and search.max_limit is {most}", "invalid")
        limit = request.limit if request.limit > 0 else min(self._options.default_limit, most)
        reach = await self._projects.reach(caller, request.project, request.all_projects, request.scope, request.type)
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout_at(self._patient_until):
                await self._semantic.settled()
        keywords_only = self._semantic.status.state != "ready"
        return Found(await self._db.read(self._hits, request.query, reach, limit), reach.names(), keywords_only)

    def _hits(self, db: Connection, query: str, reach: Reach, limit: int) -> list[Hit]:
        if not (asked := terms.asked(query)):
            return []
        depth = max(limit, _CANDIDATES)
        bm25 = keywords.best(db, asked, reach, depth)
        vector = self._semantic.embed_query(query)
        cosines = {} if vector is None else self._semantic.vectors.nearest(vector, reach, depth, also=bm25)
        shared = keywords.shared_terms(db, asked, list(bm25 | cosines))
        candidates = [
            ranking.Candidate(id, session_id, created_at, bm25.get(id, 0.0), shared[id], cosines.get(id))
            for id, session_id, created_at in observations.origins(db, list(shared))
        ]
        scores = dict(ranking.rank(candidates, len(asked))[:limit])
        records = {record.id: record for record in observations.several(db, list(scores))}
        return [_hit(records[id], score) for id, score in scores.items()]

    async def _scrub(self, _: list[str]) -> None:
        await self._db.write(keywords.compact)
        await self._db.empty_journal()


def _hit(record: Record, score: float) -> Hit:
    snippet = cut(record.content, _SNIPPET_LENGTH)
    return Hit(
        record.id,
        record.title,
        snippet,
        record.type,
        record.project,
        round(score, 4),
        record.kind,
        record.scope,
        record.created_at,
    )
