"""Looking through the steps of one session. There is no index, so ingest pays nothing and nothing outlives a step."""

from collections import Counter

import numpy as np

from cortex_client.protocol import ListSteps, SessionStep
from cortexd.core.database import Connection, Database
from cortexd.core.feature import Caller, Feature
from cortexd.core.offload import offload
from cortexd.history.model import Step
from cortexd.search import bm25, tallies, terms
from cortexd.search.finder import check_size
from cortexd.store import sessions

_PAGE = 100


def feature(db: Database) -> Feature:
    async def listed(request: ListSteps, caller: Caller) -> list[SessionStep]:
        check_size("query", request.query)
        numbered = list(enumerate(await db.read(_ids, request.session), 1))[request.start - 1 :]
        if request.query.strip():
            asked, tallied = terms.asked(request.query), dict[int, tallies.Tally]()
            for at in range(0, len(numbered), _PAGE):
                page = await db.read(_steps, numbered[at : at + _PAGE])
                texts = {step.number: f"{step.tool} {step.action} {step.output}" for step in page}
                tallied |= await offload(tallies.of, texts, asked)
            numbered = [numbered[number - request.start] for number in _best(tallied)]
        return await db.read(_steps, numbered[: request.limit])

    return Feature({ListSteps: listed})


def _best(tallied: dict[int, tallies.Tally]) -> list[int]:
    """The numbers of the steps that have any of the terms, best first."""
    usual = sum(one.length for one in tallied.values()) / max(len(tallied), 1)
    having = Counter(term for one in tallied.values() for term in one.counts)

    def score(one: tallies.Tally) -> float:
        worth = bm25.worth(np.fromiter(one.counts.values(), np.float32), np.array([one.length / usual], np.float32))
        return float(worth @ [bm25.rarity(having[term], len(tallied)) for term in one.counts])

    return sorted((number for number, one in tallied.items() if one.counts), key=lambda number: -score(tallied[number]))


def _ids(db: Connection, session: str) -> list[int]:
    return db.column("SELECT id FROM step WHERE session_id = ? ORDER BY id", sessions.named(db, session.strip()))


def _steps(db: Connection, numbered: list[tuple[int, int]]) -> list[SessionStep]:
    """In the order given, without those that have just been deleted."""
    found = ((number, db.one(Step, "SELECT * FROM step WHERE id = ?", id)) for number, id in numbered)
    return [
        SessionStep(number, step.at, step.tool, step.status, step.exit_code, step.action, step.output)
        for number, step in found
        if step
    ]
