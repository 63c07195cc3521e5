"""Answering a query: gather candidates, rank them, follow the graph, and add the boosts."""

import asyncio
import contextlib
from collections.abc import Callable, Mapping
from datetime import datetime

import numpy as np
from msgspec.structs import asdict, replace

from cortex_client import protocol as p
from cortex_client import times
from cortex_client.errors import CortexError
from cortexd.core import settings
from cortexd.core.database import Connection, Database, now
from cortexd.core.feature import Caller, Feature
from cortexd.core.text import cut
from cortexd.graph import staleness, truth
from cortexd.search import keywords, links, past, prompts, ranking, terms
from cortexd.search.embedder import Vector
from cortexd.search.index import Index
from cortexd.search.ranking import Candidate, Ranked
from cortexd.store import observations
from cortexd.store.observations import Record
from cortexd.store.projects import Projects
from cortexd.store.reach import Reach

Boost = Callable[[Connection, list[int], datetime], Mapping[int, float]]
"""For some observations, the share by which each one's score rises or falls."""

MAX_QUERY_BYTES = 16 << 10
_CANDIDATES = 100
# Boosts are small, so they are worked out only for this many times the limit.
_BOOSTED_DEPTH = 3
# Earlier texts have no stored vector. This many are embedded for one search, at about 20 ms each.
_MOST_EMBEDDED = 12
_SNIPPET_LENGTH = 300
# A model that is in the cache loads within this time; a download takes longer, and keywords answer meanwhile.
_MODEL_WAIT_SECONDS = 3.0


class Finder:
    def __init__(
        self,
        db: Database,
        projects: Projects,
        index: Index,
        options: settings.Search,
        boosts: Mapping[str, Boost],
        on_shown: Callable[[list[int]], None],
    ) -> None:
        """`on_shown` is given the hits that go to an agent."""
        self._db, self._projects, self._semantic, self._options, self._boosts = (
            db,
            projects,
            index.semantic,
            options,
            boosts,
        )
        self._catalogue = index.catalogue
        self._on_shown = on_shown
        self._patient_until = asyncio.get_running_loop().time() + _MODEL_WAIT_SECONDS

    def feature(self) -> Feature:
        return Feature(
            {
                p.Search: self.search,
                p.SearchHybrid: self.search_by_another_name,
                p.SearchTemporal: self.search_by_another_name,
                p.SearchPrompts: self.search_prompts,
            }
        )

    async def search(self, request: p.Search, caller: Caller) -> p.Found:
        check_size("query", request.query)
        if request.limit > (most := self._options.max_limit):
            raise CortexError(f"limit is {request.limit}, and search.max_limit is {most}", "invalid")
        limit = request.limit if request.limit > 0 else min(self._options.default_limit, most)
        reach = await self._projects.reach(caller, request.project, request.all_projects, request.scope, request.type)
        reach = replace(reach, org=request.org.strip(), as_of=times.as_of(request.as_of) if request.as_of else None)
        await self.ready()
        if (keywords_only := self._semantic.status.state != "ready") and not self._options.fts5:
            raise CortexError("search.fts5 is off, and the embedding model is not ready; see `cortexctl status`")
        hits = await self._db.read(self._hits, request, reach, limit)
        if hits and caller.source == "agent" and not reach.as_of:
            self._on_shown([hit.id for hit in hits])
        return p.Found(hits, reach.names(), keywords_only, reach.as_of)

    async def ready(self) -> None:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout_at(self._patient_until):
                await self._semantic.settled()

    async def search_by_another_name(self, request: p.SearchHybrid | p.SearchTemporal, caller: Caller) -> p.Found:
        if isinstance(request, p.SearchTemporal):
            times.as_of(request.as_of)  # An empty one would mean today.
        return await self.search(p.Search(**asdict(request)), caller)

    async def search_prompts(self, request: p.SearchPrompts, caller: Caller) -> list[p.Prompt]:
        check_size("query", request.query)
        reach = await self._projects.reach(caller, request.project, request.all_projects)
        while await self._db.read(prompts.is_behind):
            await self._db.write(prompts.index_some)
        return await self._db.read(prompts.best, terms.asked(request.query), reach, request.limit)

    def _hits(self, db: Connection, request: p.Search, reach: Reach, limit: int) -> list[p.Hit]:
        if not (asked := terms.asked(request.query)):
            return []
        at = reach.as_of or now()
        candidates = self._candidates(db, request, asked, reach, max(limit, _CANDIDATES))
        needs_all = request.match_mode == "all"
        fitting = [one for one in candidates if one.shared_terms == len(asked) or not needs_all]
        ranked = links.follow(
            db, ranking.rank(fitting, len(asked), self._options), reach, at, 0 if needs_all else limit
        )
        if not reach.as_of:  # Boosts come from use up to today, which says nothing of an earlier date.
            ranked = self._boosted(db, ranked[: _BOOSTED_DEPTH * limit], at)
        records = {record.id: record for record in observations.several(db, [hit.id for hit in ranked[:limit]])}
        return [_hit(db, records[hit.id], hit, reach.as_of, request.in_full) for hit in ranked[:limit]]

    def _candidates(
        self, db: Connection, request: p.Search, asked: list[str], reach: Reach, depth: int
    ) -> list[Candidate]:
        match = keywords.joined(asked, "AND" if request.match_mode == "all" else "OR")
        view = self._catalogue.view(db, reach, asked)
        is_plain = request.match_mode == "any" and not reach.as_of
        bm25 = (
            {} if not self._options.fts5 else view.best(depth) if is_plain else keywords.best(db, match, reach, depth)
        )
        vector, cosines = self._semantic.embed(request.query), {}
        if vector is not None:
            allowed = (
                view.allowed & (view.times[: len(view.allowed)] <= reach.as_of.timestamp())
                if reach.as_of
                else view.allowed
            )
            near = observations.in_reach(db, reach, self._semantic.vectors.nearest(vector, allowed, depth)[0].tolist())
            cosines = self._semantic.vectors.cosines(vector, np.array([*near, *bm25], np.intp))
            cosines |= self._semantic.nearest_put_away(db, vector, reach, depth) if reach.as_of else {}
        if reach.as_of:
            ids = list(bm25 | cosines | keywords.best(db, match, reach, depth, "past_keyword"))
            return self._as_they_were(db, ids, cosines, asked, vector, reach.as_of)
        shared = keywords.shared_terms(db, asked, list(bm25 | cosines))
        return [
            Candidate(id, session_id, created_at, bm25.get(id, 0.0), shared[id], cosines.get(id))
            for id, session_id, created_at in observations.origins(db, list(shared))
        ]

    def _as_they_were(
        self,
        db: Connection,
        ids: list[int],
        cosines: dict[int, float],
        asked: list[str],
        vector: Vector | None,
        at: datetime,
    ) -> list[Candidate]:
        """Each is scored by its text of that time. `cosines` are of today's texts, and hold for the unchanged."""
        today = observations.several(db, ids)
        texts = [observations.as_of(db, record, at) for record in today]
        words, cosines = past.scores(db, asked, texts), dict(cosines)
        changed = [then for then, record in zip(texts, today, strict=True) if then != record or then.id not in cosines]
        changed.sort(key=lambda then: (words[then.id][1], cosines.get(then.id, 0.0)), reverse=True)
        for place, then in enumerate(changed):
            cosines.pop(then.id, None)
            if vector is not None and place < _MOST_EMBEDDED:
                cosines[then.id] = float(self._semantic.embed_record(then) @ vector)
        return [Candidate(t.id, t.session_id, t.created_at, *words[t.id], cosines.get(t.id)) for t in texts]

    def _boosted(self, db: Connection, hits: list[Ranked], at: datetime) -> list[Ranked]:
        shares = {reason: boost(db, [hit.id for hit in hits], at) for reason, boost in self._boosts.items()}
        return ranking.best_first(
            ranking.boosted(hit, {reason: by_id.get(hit.id, 0.0) for reason, by_id in shares.items()}) for hit in hits
        )


def check_size(name: str, text: str) -> None:
    if len(text.encode()) > MAX_QUERY_BYTES:
        raise CortexError(f"the {name} is over the limit of 16 KiB", "too_large")


def _hit(db: Connection, today: Record, ranked: Ranked, as_of: datetime | None, in_full: bool) -> p.Hit:
    record = observations.as_of(db, today, as_of) if as_of else today
    return p.Hit(
        record.id,
        record.title,
        cut(record.content, _SNIPPET_LENGTH),
        record.type,
        record.project,
        round(ranked.score(), 4),
        record.kind,
        record.scope,
        record.created_at,
        why={part: round(share, 4) for part, share in ranked.parts.items() if round(share, 4)},
        linked_from=ranked.linked_from,
        standing=truth.standing(db, record.id, as_of or now()),
        since=_fate(db, record, today) if as_of else None,
        observation=record.public() if in_full else None,
        stale=[] if as_of else staleness.gone(db, [record.id]).get(record.id, []),
    )


def _fate(db: Connection, then: Record, today: Record) -> str | None:
    if today.state != "live":
        return today.state
    if truth.superseded(db, [today.id], now()):
        return "superseded"
    return "revised" if then.text() != today.text() else None
