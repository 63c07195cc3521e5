"""Sessions and prompts that an agent reports itself, and the views of recent work."""

import dataclasses
import os

from cortex_client import protocol as p
from cortexd.core.database import Connection, Database, now
from cortexd.core.feature import Caller, Feature
from cortexd.core.text import label, required
from cortexd.graph import staleness, truth
from cortexd.memory import listing
from cortexd.memory.writer import Writer
from cortexd.store import names, observations, sessions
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
                p.StartSession: self.start,
                p.EndSession: self.end,
                p.ListSessions: self.sessions,
                p.SavePrompt: self.save_prompt,
                p.ListPrompts: self.prompts,
                p.GetContext: self.context,
                p.GetTimeline: self.timeline,
                p.GetStats: self.stats,
            }
        )

    async def start(self, request: p.StartSession, caller: Caller) -> p.Session:
        id = label("id", required("id", request.id))
        project = await self._projects.for_write(request.project, _working_in(request.directory, caller))

        def start(tx: Connection) -> p.Session:
            sessions.touch(tx, id, project, now(), directory=label("directory", request.directory) or None)
            return sessions.public(tx, id)

        return await self._db.write(start)

    async def end(self, request: p.EndSession, caller: Caller) -> p.Session:
        id = required("id", request.id)
        self._writer.check_size(request.summary)

        def end(tx: Connection) -> p.Session:
            sessions.end(tx, id, now(), request.summary.strip() or None)
            return sessions.public(tx, id)

        return await self._db.write(end)

    async def sessions(self, request: p.ListSessions, caller: Caller) -> list[p.Session]:
        reach = await self._projects.reach(caller, request.project, request.all_projects)
        return await self._db.read(sessions.recent, reach, request.limit, request.offset)

    async def save_prompt(self, request: p.SavePrompt, caller: Caller) -> p.Prompt:
        self._writer.check_size(content := required("content", request.content))
        there = _working_in(request.directory, caller)
        project, at = await self._projects.for_write(request.project, there, request.session_id), now()
        session = label("session_id", request.session_id).strip() or sessions.manual_id(project)
        uid = observations.new_uid()

        def save(tx: Connection) -> int:
            sessions.touch(tx, session, project, at)
            return sessions.add_prompt(tx, uid, session, project, caller.source, content, at)

        return p.Prompt(await self._db.write(save), uid, session, project, content, at)

    async def prompts(self, request: p.ListPrompts, caller: Caller) -> list[p.Prompt]:
        reach = await self._projects.reach(caller, request.project, request.all_projects)
        return await self._db.read(sessions.recent_prompts, reach, request.limit)

    async def context(self, request: p.GetContext, caller: Caller) -> p.Context:
        reach = await self._projects.reach(caller, request.project, request.all_projects, request.scope)
        return await self._db.read(_context, reach, request.older_history)

    async def timeline(self, request: p.GetTimeline, caller: Caller) -> p.Timeline:
        return await self._db.read(_timeline, request)

    async def stats(self, request: p.GetStats, caller: Caller) -> p.Stats:
        return await self._db.read(sessions.stats)


def _working_in(directory: str, caller: Caller) -> Caller:
    folder = os.path.join(caller.folder, directory.strip())
    return dataclasses.replace(caller, folder=folder) if directory.strip() and os.path.isabs(folder) else caller


def _context(db: Connection, reach: Reach, with_older: bool) -> p.Context:
    pinned = listing.pinned(db, reach, _NOTES)
    notes = [note for note in listing.newest(db, reach, "note", _NOTES + len(pinned)) if note not in pinned][:_NOTES]
    ids = [note.id for note in (*pinned, *notes)]
    older = listing.notes_by_year(db, reach, ids) if with_older else {}
    recent, prompts = sessions.recent(db, reach, _SESSIONS), sessions.recent_prompts(db, reach, _PROMPTS)
    doubts = truth.disputed(db, ids, now()), staleness.gone(db, ids)
    return p.Context(recent, prompts, _public(notes), reach.names(), _public(pinned), older, *doubts)


def _timeline(db: Connection, request: p.GetTimeline) -> p.Timeline:
    focus = observations.kept(db, request.observation_id)
    names.expect(db, f"#{focus.id}", focus.project, request.project)
    session = sessions.public(db, focus.session_id)
    counts = (
        min(count if count > 0 else _NEIGHBOURS, session.observation_count) for count in (request.before, request.after)
    )
    before, after = observations.neighbours(db, focus, *counts)
    ids = [note.id for note in (*before, focus, *after)]
    superseded = sorted(truth.superseded(db, ids, now()))
    return p.Timeline(session, _public(before), focus.public(), _public(after), superseded)


def _public(records: list[Record]) -> list[p.Observation]:
    return [record.public() for record in records]
