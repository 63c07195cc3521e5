"""Import: all or nothing, and safe to repeat, since each row's uid derives from its origin."""

import os

from msgspec.structs import replace

from cortex_client.errors import CortexError
from cortex_client.protocol import Imported, ImportJson
from cortexd.admin import engram_export
from cortexd.core.database import Connection, Database
from cortexd.core.feature import Caller, Feature
from cortexd.core.offload import offload
from cortexd.core.text import derived_uid
from cortexd.memory import topics
from cortexd.memory.writer import Writer
from cortexd.store import observations, sessions
from cortexd.store.observations import Record
from cortexd.store.reach import normal_scope


class Importer:
    def __init__(self, db: Database, writer: Writer) -> None:
        self._db, self._writer = db, writer

    def feature(self) -> Feature:
        return Feature({ImportJson: self.from_json})

    async def from_json(self, request: ImportJson, caller: Caller) -> Imported:
        export = await offload(engram_export.read, os.path.join(caller.folder, request.path))
        return await self._db.write(self._load, export)

    def _load(self, tx: Connection, export: engram_export.Export) -> Imported:
        counts = Imported(left_out=export.left_out)
        for session in export.sessions:
            is_new = sessions.touch(
                tx, session.id, session.project.strip() or None, session.started_at, directory=session.directory or None
            )
            if is_new or (session.ended_at and not sessions.public(tx, session.id).ended_at):
                sessions.end(tx, session.id, session.ended_at, session.summary or None)
            counts.sessions += is_new
        for index, row in enumerate(export.observations):
            try:
                self._load_note(tx, _note(row), counts)
            except CortexError as error:
                raise CortexError(f"observations[{index}]: {error}; nothing was imported", error.code) from None
        for prompt in export.prompts:
            project = prompt.project.strip() or None
            session_id = prompt.session_id or sessions.manual_id(project)
            uid = derived_uid("engram prompt", prompt.id, session_id, prompt.created_at, prompt.content)
            sessions.touch(tx, session_id, project, prompt.created_at)
            counts.prompts += bool(
                sessions.add_prompt(tx, uid, session_id, project, "agent", prompt.content, prompt.created_at)
            )
        total = len(export.sessions) + len(export.observations) + len(export.prompts)
        counts.known = total - counts.sessions - counts.observations - counts.prompts - counts.updated
        return counts

    def _load_note(self, tx: Connection, note: Record, counts: Imported) -> None:
        held = observations.with_uid(tx, note.uid)
        if held and held.updated_at == note.updated_at and held.text() != note.text():
            # Two texts of one moment are two notes, from stores that numbered their rows alike.
            note = replace(note, uid=derived_uid(note.uid, *note.text()))
            held = observations.with_uid(tx, note.uid)
        if not held and not observations.was_erased(tx, note.uid):
            self._writer.add(tx, note)
            counts.observations += 1
        elif held and held.state == "live" and note.updated_at > held.updated_at:
            self._writer.change(tx, held, replace(note, id=held.id))
            counts.updated += 1


def _note(row: engram_export.Observation) -> Record:
    project = row.project.strip() or None
    return Record(
        uid=derived_uid("engram observation", row.id, row.session_id, row.created_at),
        state="deleted" if row.deleted_at else "live",
        project=project,
        scope="personal" if row.scope == "global" else normal_scope(row.scope),
        type=row.type or "manual",
        topic_key=topics.normal_key(row.topic_key),
        session_id=row.session_id or sessions.manual_id(project),
        source="agent",
        tool_name=row.tool_name or None,
        revision_count=max(row.revision_count, 1),
        duplicate_count=max(row.duplicate_count, 1),
        created_at=row.created_at,
        updated_at=row.updated_at or row.created_at,
        last_seen_at=row.last_seen_at,
        deleted_at=row.deleted_at,
        title=row.title,
        content=row.content,
    )
