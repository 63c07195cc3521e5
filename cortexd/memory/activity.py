"""Sessions and prompts that an agent reports itself, and the views of recent work."""

from cortex_client.protocol import (
    Context,
    EndSession,
    GetContext,
    GetStats,
    GetTimeline,
    Observation,
    Prompt,
    SavePrompt,
    Session,
    StartSession,
    Stats,
    Timeline,
)
from cortexd.core.database import Connection, Database, now
from cortexd.core.feature import Caller, Feature
from cortexd.memory.notes import required
from cortexd.memory.writer import Writer
from cortexd.store import observations, sessions
from cortexd.store.observations import Record
from cortexd.store.projects import Projects
from cortexd.store.reach import Reach

# Engram's counts.
_SESSIONS, _PROMPTS, _NOTES, _NEIGHBOURS = 5, 10, 20, 5


class Activity:
    def __init__(self, db: Database, projects: Projects, writer: Writer) -> None:
        self._db, self._projects, self._writer = db, projects, writer

    def feature(self) -> Feature:
        return Feature(
            {
                StartSession: self.start,
                EndSession: self.end,
                SavePrompt: self.save_prompt,
                GetContext: self.context,
                GetTimeline: self.timeline,
                GetStats: self.stats,
            }
        )

    async def start(self, request: StartSession, caller: Caller) -> Session:
        id, project = required("id", request.id), await self._projects.for_write(request.project, caller)

        def start(tx: Connection) -> Session:
            sessions.touch(tx, id, project, now(), directory=request.directory or None)
            return sessions.public(tx, id)

        return await self._db.write(start)

    async def end(self, request: EndSession, caller: Caller) -> Session | None:
        id = required("id", request.id)
        self._writer.check_size(request.summary)

        def end(tx: Connection) -> Session | None:
            sessions.end(tx, id, now(), request.summary.strip() or None)
            return sessions.find(tx, id) and sessions.public(tx, id)

        return await self._db.write(end)

    async def save_prompt(self, request: SavePrompt, caller: Caller) -> Prompt:
        self._writer.check_size(content := required("content", request.content))
        project, at = await self._projects.for_write(request.project, caller), now()
        session = request.session_id.strip() or sessions.manual_id(project)

        def save(tx: Connection) -> int:
            sessions.touch(tx, session, project, at)
            return sessions.add_prompt(tx, observations.new_uid(), session, project, caller.source, content, at)

        return Prompt(await self._db.write(save), session, project, content, at)

    async def context(self, request: GetContext, caller: Caller) -> Context:
        reach = await self._projects.reach(caller, request.project, request.all_projects, request.scope)
        return await self._db.read(_context, reach)

    async def timeline(self, request: GetTimeline, caller: Caller) -> Timeline:
        return await self._db.read(_timeline, request)

    async def stats(self, request: GetStats, caller: Caller) -> Stats:
        return await self._db.read(sessions.stats)


def _context(db: Connection, reach: Reach) -> Context:
    notes = _public(observations.newest(db, reach, "note", _NOTES))
    return Context(
        sessions.recent(db, reach, _SESSIONS), sessions.recent_prompts(db, reach, _PROMPTS), notes, reach.names()
    )


def _timeline(db: Connection, request: GetTimeline) -> Timeline:
    focus = observations.live(db, request.observation_id)
    session = sessions.public(db, focus.session_id)
    counts = (
        min(count if count > 0 else _NEIGHBOURS, session.observation_count) for count in (request.before, request.after)
    )
    before, after = observations.neighbours(db, focus, *counts)
    return Timeline(session, _public(before), focus.public(), _public(after))


def _public(records: list[Record]) -> list[Observation]:
    return [record.public() for record in records]
