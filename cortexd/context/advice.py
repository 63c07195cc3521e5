"""What an agent is told at each moment that a hook reports."""

import asyncio
from collections import OrderedDict
from dataclasses import dataclass, field
from datetime import datetime

from msgspec import Struct

from cortexd.context import answers, brief, guard, phrases
from cortexd.context.places import Places
from cortexd.context.worth import Line
from cortexd.core.database import Connection, Database
from cortexd.core.settings import Settings
from cortexd.history import shell
from cortexd.history.model import Step
from cortexd.lessons import errors
from cortexd.lessons.book import Known
from cortexd.lessons.running import Running
from cortexd.memory.importance import Importance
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
    examples_given: set[int] = field(default_factory=set)
    """A linter repeats its report until all of it is mended, and one example is enough."""
    warned_of: frozenset[str] = frozenset()
    """Before its latest command."""


class Advice:
    def __init__(self, db: Database, projects: Projects, importance: Importance, options: Settings) -> None:
        self._db, self._projects, self._importance, self._options = db, projects, importance, options
        self._threads: OrderedDict[str, _Thread] = OrderedDict()

    async def at_start(self, moment: Moment, occasion: brief.Occasion) -> Said:
        def compose(db: Connection) -> tuple[str, list[Line]]:
            project = self._places(db, moment).home
            return brief.compose(db, project, moment.session_id, occasion, self._options.brief.tokens)

        text, told = await self._db.read(compose)
        self._note(moment, "briefed", [line.lesson_id for line in told])
        return Said(text, signatures=frozenset(signature for line in told for signature in line.signatures))

    async def before(self, moment: Moment, command: str) -> Said:
        """`command` is redacted. A line that cannot be read has no commands, so nothing is said of it."""
        thread = self._thread(moment)

        def look(db: Connection) -> list[guard.Concern]:
            places, line = self._places(db, moment), shell.parse(command, moment.folder)
            thread.running.catch_up(moment.transcript, moment.at, places.root_of)
            return guard.concerns(
                db, line, places, thread.running, moment.thread, thread.stopped_by, self._options.guard
            )

        async with thread.turn:
            found = await self._db.read(look)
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
        thread = self._thread(moment)

        def look(db: Connection) -> tuple[str, tuple[shell.Command, ...], list[Known]]:
            places = self._places(db, moment)
            event = thread.running.take_in(step, moment.transcript, places.home, places.root_of)
            project = (
                places.project_of(next((one.folder for one in event.attempt.suspects), moment.folder)) or places.home
            )
            known = answers.fixes(db, project, event, list(thread.running.fixes), places.root_of)
            return project, event.attempt.suspects, known

        async with thread.turn:
            project, failed, known = await self._db.read(look)
            given = [lesson for lesson in known if lesson.id not in thread.examples_given]
            thread.examples_given |= {lesson.id for lesson in given if errors.is_of_a_rule(lesson.signature)}
            if entered := thread.running.entered_again(step):
                return Said(phrases.entered_before(entered))
        self._note(moment, "answered", [lesson.id for lesson in given])
        texts = (phrases.answer(lesson, project, failed, lesson.signature in thread.warned_of) for lesson in given)
        return Said("\n".join(texts), signatures=frozenset(lesson.signature for lesson in given))

    def _places(self, db: Connection, moment: Moment) -> Places:
        return Places(db, self._projects, moment.session_id, moment.folder)

    def _thread(self, moment: Moment) -> _Thread:
        if moment.thread not in self._threads:
            self._threads[moment.thread] = _Thread(Running(moment.session_id))
            if len(self._threads) > _MOST_THREADS:
                self._threads.popitem(last=False)
        self._threads.move_to_end(moment.thread)
        return self._threads[moment.thread]

    def _note(self, moment: Moment, what: str, ids: list[int]) -> None:
        def note(tx: Connection) -> None:
            for id in filter(None, ids):
                sql = "INSERT OR IGNORE INTO event SELECT id, ?, ?, ? FROM observation WHERE id = ?"
                tx.run(sql, moment.thread, what, moment.at, id)
                if what != "briefed":
                    self._importance.needed(tx, id)

        if any(ids):
            asyncio.get_running_loop().call_soon(self._db.write_soon, note)  # Once the answer has left.
