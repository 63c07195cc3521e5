"""What an agent is told at each moment that a hook reports."""

import asyncio
from collections import OrderedDict
from dataclasses import dataclass, field
from datetime import datetime

from msgspec import Struct

from cortexd.context import answers, brief, guard, phrases
from cortexd.core.database import Connection, Database
from cortexd.core.settings import Settings
from cortexd.history import shell
from cortexd.history.model import Step
from cortexd.lessons import events, study
from cortexd.lessons.running import Running
from cortexd.memory.importance import Importance
from cortexd.store import sessions
from cortexd.store.projects import Projects

_MOST_THREADS = 100


class Moment(Struct, frozen=True):
    session_id: str
    thread: str
    folder: str
    at: datetime
    transcript: str = ""


class Said(Struct, frozen=True):
    text: str = ""
    stops: bool = False
    signatures: frozenset[str] = frozenset()
    """Of the errors that it speaks of."""


@dataclass
class _Thread:
    running: Running
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    stopped_by: set[int] = field(default_factory=set)
    repairs_told: set[int] = field(default_factory=set)
    """A linter repeats its report until all of it is mended, and one example is enough."""
    warned_of: frozenset[str] = frozenset()
    """Before its latest command."""


class Advice:
    def __init__(self, db: Database, projects: Projects, importance: Importance, options: Settings) -> None:
        self._db, self._projects, self._importance, self._options = db, projects, importance, options
        self._threads: OrderedDict[str, _Thread] = OrderedDict()

    async def at_start(self, moment: Moment, occasion: brief.Occasion) -> Said:
        project = await self._project_of(moment)
        text, told = await self._db.read(
            brief.compose, project, moment.session_id, occasion, self._options.brief.tokens
        )
        self._note(moment, "briefed", [line.lesson_id for line in told])
        return Said(text, signatures=frozenset(signature for line in told for signature in line.signatures))

    async def before(self, moment: Moment, command: str) -> Said:
        """`command` is redacted. A line that cannot be read has no commands, so nothing is said of it."""
        thread, line, root_of = self._thread(moment), shell.parse(command, moment.folder), events.roots(moment.folder)
        projects = await self._projects_of(moment, {command.folder for command in line})
        async with thread.turn:
            if thread.running.is_watching():
                await asyncio.to_thread(thread.running.catch_up, moment.transcript, moment.at, root_of)
            found = await self._db.read(
                guard.concerns,
                line,
                projects,
                root_of,
                thread.running,
                moment.thread,
                thread.stopped_by,
                self._options.guard,
            )
            stops = any(concern.stops for concern in found)
            thread.stopped_by |= {concern.lesson_id for concern in found if concern.stops}
            thread.warned_of = frozenset(concern.signature for concern in found if not stops)
        self._note(moment, "stopped" if stops else "warned", [concern.lesson_id for concern in found])
        texts = [concern.text for concern in found]
        return Said(
            phrases.stop(texts) if stops else "\n".join(texts), stops, frozenset(one.signature for one in found)
        )

    async def after(self, moment: Moment, step: Step) -> Said:
        """The known fix, if the step failed in a known way."""
        thread, root_of, project = self._thread(moment), events.roots(moment.folder), await self._project_of(moment)

        def take_in() -> events.Event:
            thread.running.catch_up(moment.transcript, moment.at, root_of)
            event = thread.running.add(step, project, root_of)
            thread.running.catch_up(moment.transcript, moment.at, root_of)
            return event

        async with thread.turn:
            event = await asyncio.to_thread(take_in)
            fixes = list(thread.running.fixes)
        if entered := thread.running.entered_again(step):
            return Said(phrases.entered_before(entered))
        if not (found := answers.errors_of(event)):
            return Said()
        folder = next((command.folder for command in event.attempt.suspects), moment.folder)
        project = (await self._projects_of(moment, {folder}))[folder] or project
        given = await self._db.read(answers.fixes, project, event, found, fixes, root_of)
        given = [lesson for lesson in given if lesson.id not in thread.repairs_told]
        thread.repairs_told |= {lesson.id for lesson in given if lesson.kind == "repair" and found[0].kind == "lint"}
        self._note(moment, "answered", [lesson.id for lesson in given])
        texts = (phrases.answer(lesson, project, lesson.signature in thread.warned_of) for lesson in given)
        return Said("\n".join(texts), signatures=frozenset(lesson.signature for lesson in given))

    def _thread(self, moment: Moment) -> _Thread:
        if moment.thread not in self._threads:
            self._threads[moment.thread] = _Thread(Running(moment.session_id))
            if len(self._threads) > _MOST_THREADS:
                self._threads.popitem(last=False)
        self._threads.move_to_end(moment.thread)
        return self._threads[moment.thread]

    async def _project_of(self, moment: Moment) -> str:
        """An agent's `cd` into a plain subfolder does not leave the session's project."""
        if owner := await self._projects.owner(moment.folder):
            return owner
        session = await self._db.read(sessions.find, moment.session_id)
        if session and session.project and session.directory and shell.is_inside(moment.folder, session.directory):
            return session.project
        return await self._projects.of(moment.folder, writing=False)

    async def _projects_of(self, moment: Moment, folders: set[str]) -> dict[str, str | None]:
        home = await self._project_of(moment)
        owners = {folder: await self._projects.owner(folder) for folder in folders - {moment.folder}}
        return {folder: study.project_of(folder, owners.get(folder), home, moment.folder) for folder in folders}

    def _note(self, moment: Moment, what: str, ids: list[int]) -> None:
        def note(tx: Connection) -> None:
            for id in filter(None, ids):
                sql = "INSERT OR IGNORE INTO event SELECT id, ?, ?, ? FROM observation WHERE id = ?"
                tx.run(sql, moment.thread, what, moment.at, id)
                if what != "briefed":
                    self._importance.needed(tx, id)

        if any(ids):
            self._db.write_soon(note)
