"""Looking through the steps of one session. There is no index, so ingest pays nothing and nothing outlives a step."""

from cortex_client.protocol import ListSteps, SessionStep
from cortexd.core.database import Connection, Database
from cortexd.core.feature import Caller, Feature
from cortexd.core.offload import offload
from cortexd.history.model import Step
from cortexd.search import scanning, terms
from cortexd.search.finder import check_size
from cortexd.store import sessions

_PAGE = 100


def feature(db: Database) -> Feature:
    async def listed(request: ListSteps, caller: Caller) -> list[SessionStep]:
        check_size("query", request.query)
        numbered = list(enumerate(await db.read(_ids, request.session), 1))[request.start - 1 :]
        if request.query.strip():
            asked, tallies = terms.asked(request.query), dict[int, scanning.Tally]()
            for at in range(0, len(numbered), _PAGE):
                page = await db.read(_steps, numbered[at : at + _PAGE])
                texts = {step.number: f"{step.tool} {step.action} {step.output}" for step in page}
                tallies |= await offload(scanning.tally, texts, asked)
            numbered = [numbered[number - request.start] for number in scanning.best(tallies)]
        return await db.read(_steps, numbered[: request.limit])

    return Feature({ListSteps: listed})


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
