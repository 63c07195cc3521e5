"""What an agent is told at each moment that a hook reports."""

import asyncio
import contextlib

from msgspec import Struct

from cortex_client.protocol import Lesson
from cortexd.context import brief
from cortexd.core.database import Database
from cortexd.core.queue import backlog, drain
from cortexd.core.redaction import redact
from cortexd.core.text import head_and_tail, plain
from cortexd.history import commands, shell
from cortexd.history.ingest import History
from cortexd.history.model import Status
from cortexd.history.recorder import OUTPUT_LENGTH
from cortexd.history.watcher import Watcher
from cortexd.lessons import attempts, book, wording
from cortexd.lessons.attempts import Attempt
from cortexd.memory.importance import Importance
from cortexd.store import repository, sessions
from cortexd.store.projects import Projects

# A session that ended a moment ago is worth waiting for; a backfill is not.
_CATCH_UP_SECONDS = 0.9
_SMALL_BACKLOG = 20
_MOST_FIXES = 2
_LONGEST_COMMAND = 32_000


class Run(Struct, frozen=True):
    """A shell command that has just ended."""

    command: str
    status: Status
    """`unknown` if the agent's client does not say."""
    output: str


class Advice:
    def __init__(
        self,
        db: Database,
        projects: Projects,
        history: History,
        watcher: Watcher,
        importance: Importance,
        brief_tokens: int,
    ) -> None:
        self._db, self._projects, self._history, self._watcher = db, projects, history, watcher
        self._importance, self._brief_tokens = importance, brief_tokens

    async def at_start(self, session_id: str, folder: str, continued: bool) -> str:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_CATCH_UP_SECONDS):
                await self._watcher.caught_up()
                if await backlog(self._history.queues()) <= _SMALL_BACKLOG:
                    await drain(self._history.queues())
        project = await self.project_of(session_id, folder)
        return await self._db.read(brief.compose, project, session_id if continued else None, self._brief_tokens)

    async def after_run(self, session_id: str, folder: str, run: Run) -> str:
        """The known fix, if the command failed in a known way."""
        attempt = await asyncio.to_thread(_judge, run, folder)
        if not attempt.errors:
            return ""
        project = await self._projects.owner(attempt.suspects[0].folder) or await self.project_of(session_id, folder)
        known = await self._db.read(book.with_signatures, project, [error.signature for error in attempt.errors])
        if not known:
            return ""
        root = await asyncio.to_thread(repository.root_as_written, folder) or folder
        given = _applying(known, attempt, root)[:_MOST_FIXES]
        for lesson in given:
            self._importance.accessed(lesson.id, needed=True)
        return "\n".join(map(_fix, given))

    async def project_of(self, session_id: str, folder: str) -> str:
        """An agent's `cd` into a plain subfolder does not leave the session's project."""
        if owner := await self._projects.owner(folder):
            return owner
        session = await self._db.read(sessions.find, session_id)
        if session and session.project and session.directory and shell.is_inside(folder, session.directory):
            return session.project
        return await self._projects.of(folder, writing=False)


def _judge(run: Run, folder: str) -> Attempt:
    line = shell.parse(redact(run.command), folder) if len(run.command) <= _LONGEST_COMMAND else ()
    if run.status == "ok" and not any(command.masked for command in line):
        return Attempt(line)  # Most commands end so, and then their output holds no failure worth the reading.
    # Cut before it is redacted, to be quick: none of this text is kept or shown.
    output = redact(plain(head_and_tail(run.output, OUTPUT_LENGTH)))
    if run.status != "unknown":
        return attempts.judge(line, run.status, output)
    attempt = attempts.judge(line, "failed", output)
    only_printed = all(map(commands.only_looks, line))
    return attempt if attempt.errors and attempt.errors[0].certain and not only_printed else Attempt(line)


def _applying(known: list[book.Entry], attempt: Attempt, root: str) -> list[book.Entry]:
    """Those for the same program, or for something that any program would miss; in the order of the errors."""
    programs = {commands.program(command) for command in attempt.suspects}
    ran = wording.line(tuple(command for command in attempt.line if not command.piped_into), root)
    return [
        entry
        for error in attempt.errors
        for entry in known
        if entry.signature == error.signature
        and (entry.program in programs or error.kind in ("module", "program"))
        and not (entry.kind == "invocation" and entry.fix == ran)
    ]


def _fix(lesson: Lesson) -> str:
    seen = f"{wording.code(lesson.trigger)} failed with {brief.quoted(lesson.failure, 200)}"
    return f"Cortex knows this error (lesson #{lesson.id}): {seen}. {lesson.prevention} The check passed after that."
