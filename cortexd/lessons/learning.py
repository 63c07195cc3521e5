"""The lessons feature: studies each thread as it grows, and says what it has learnt."""

import asyncio

from cortex_client.protocol import Evidence, GetEvidence, Lesson, ListLessons
from cortexd.core.database import Connection, Database
from cortexd.core.feature import Caller, Feature
from cortexd.core.offload import offload
from cortexd.core.queue import Queue
from cortexd.history import shell, steps
from cortexd.history.ingest import History
from cortexd.history.model import Step
from cortexd.lessons import book, recoveries, tables, wording
from cortexd.lessons.recoveries import Recovery
from cortexd.lessons.wording import Wording
from cortexd.memory.writer import Writer
from cortexd.store import repository, sessions
from cortexd.store.projects import Projects

_STEPS_AT_A_TIME = 500
_TEMPORARY = ("/tmp/", "/private/", "/var/folders/", "/var/tmp/")


class Lessons:
    def __init__(self, db: Database, projects: Projects, writer: Writer, history: History) -> None:
        self._db, self._projects, self._writer = db, projects, writer
        self._queue = Queue(db, "lessons", self._study, batch=8)
        history.on_new_steps(self._queue)

    def feature(self) -> Feature:
        return Feature(
            {ListLessons: self.listed, GetEvidence: self.evidence},
            tasks={"lessons": self._queue.run},
            queues=[self._queue],
            tables=tables.TABLES,
        )

    async def listed(self, request: ListLessons, caller: Caller) -> list[Lesson]:
        return await self._db.read(
            book.listed, await self._projects.reach(caller, request.project, request.all_projects)
        )

    async def evidence(self, request: GetEvidence, caller: Caller) -> list[Evidence]:
        return await self._db.read(book.evidence, request.id)

    async def _study(self, threads: list[str]) -> None:
        for thread in threads:
            while True:
                earlier, new, position = await self._db.read(_unstudied, thread)
                if not new:
                    break
                found = await offload(recoveries.find, earlier, new)
                placed = [lesson for recovery in found if (lesson := await self._placed(recovery))]
                await self._db.write(self._record, thread, position, placed)

    async def _placed(self, recovery: Recovery) -> tuple[str, Recovery, Wording] | None:
        """A lesson belongs to the repository that the command ran in, or else to its session's project."""
        folder, fixed_in = recovery.trigger[-1].folder, recovery.fix[-1].folder
        session = await self._db.read(sessions.find, recovery.failure.session_id)
        owner = await self._projects.owner(folder)
        if owner and owner != await self._projects.owner(fixed_in):
            return None  # That the command passes in another repository fixes nothing.
        if not session or not (project := owner or session.project):
            return None
        if not owner and _is_scratch(folder, session.directory or ""):
            return None
        root = await asyncio.to_thread(repository.root_as_written, folder)
        return project, recovery, wording.of(recovery, root or session.directory or "")

    def _record(self, tx: Connection, thread: str, position: int, lessons: list[tuple[str, Recovery, Wording]]) -> None:
        for lesson in lessons:
            book.record(tx, self._writer, *lesson)
        tx.run("REPLACE INTO studied_thread VALUES (?, ?)", thread, position)


def _is_scratch(folder: str, session_folder: str) -> bool:
    return f"{folder}/".startswith(_TEMPORARY) and not shell.is_inside(folder, session_folder)


def _unstudied(db: Connection, thread: str) -> tuple[list[Step], list[Step], int]:
    position = db.value("SELECT last_step FROM studied_thread WHERE thread = ?", thread) or 0
    return steps.up_to(db, thread, position, recoveries.LOOK_BACK), *steps.after(db, thread, position, _STEPS_AT_A_TIME)
