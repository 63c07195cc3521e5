"""Fetching the postings of common terms ahead of need. In a large store, each takes longer than a search."""

import asyncio
from collections import Counter

from cortexd.core.database import Connection, Database
from cortexd.search import terms
from cortexd.search.catalogue import Catalogue
from cortexd.store import observations

_INTERVAL_SECONDS = 600
# With fewer observations, a term's postings come in under a millisecond.
_LEAST_HAVING = 400
_SAMPLE, _SAMPLED_LENGTH, _LEAST_SEEN = 1000, 2000, 3


class Warming:
    def __init__(self, db: Database, catalogue: Catalogue) -> None:
        self._db, self._catalogue, self._turn = db, catalogue, asyncio.Lock()
        self._last_id = 0

    async def run(self) -> None:
        while True:
            await self.warm()
            await asyncio.sleep(_INTERVAL_SECONDS)

    async def warm(self) -> None:
        async with self._turn:
            if (last_id := await self._db.read(observations.last_id)) == self._last_id:
                return
            spent = 0.0
            for term in await self._db.read(_common, last_id):
                if (spent := spent + await self._db.read(self._catalogue.prefetch, term)) > 3 / 4:
                    break
            self._last_id = last_id


def _common(db: Connection, size: int) -> list[str]:
    """By the newest observations, the commonest first."""
    if size < _LEAST_HAVING * 10:
        return []
    texts = db.column("SELECT substr(content, 1, ?) FROM keyword ORDER BY rowid DESC LIMIT ?", _SAMPLED_LENGTH, _SAMPLE)
    seen = Counter(term for text in texts for term in set(text.split()))
    least = max(_LEAST_HAVING * _SAMPLE / size, _LEAST_SEEN)
    return [term for term, count in seen.most_common() if count >= least and term not in terms.STOP_TERMS]
