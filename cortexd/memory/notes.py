"""Notes: what a user or an agent saves on purpose."""

from datetime import timedelta

from msgspec.structs import asdict, replace

from cortex_client.errors import CortexError
from cortex_client.protocol import (
    Captured,
    CapturePassive,
    Delete,
    Deleted,
    Get,
    ListRevisions,
    Observation,
    Revision,
    Save,
    Saved,
    SaveSummary,
    SuggestTopicKey,
    Update,
)
from cortexd.core.database import Connection, Database, now
from cortexd.core.feature import Caller, Feature
from cortexd.core.text import cut
from cortexd.memory import passive, topics
from cortexd.memory.writer import Writer
from cortexd.store import observations, repository, sessions
from cortexd.store.observations import Record
from cortexd.store.projects import Projects
from cortexd.store.reach import normal_scope

_PASSIVE_TITLE_LENGTH = 60


def required(name: str, text: str) -> str:
    if not text.strip():
        raise CortexError(f"{name} is required", "invalid")
    return text.strip()


class Notes:
    def __init__(self, db: Database, projects: Projects, writer: Writer, dedupe_window: timedelta) -> None:
        self._db, self._projects, self._writer, self._dedupe_window = db, projects, writer, dedupe_window

    def feature(self) -> Feature:
        return Feature(
            {
                Save: self.save,
                SaveSummary: self.save_summary,
                CapturePassive: self.capture,
                Get: self.get,
                ListRevisions: self.revisions,
                Update: self.update,
                Delete: self.delete,
                SuggestTopicKey: self.suggest_topic_key,
            }
        )

    async def save(self, request: Save, caller: Caller) -> Saved:
        return await self._db.write(self._save, await self._draft(request, caller))

    async def save_summary(self, request: SaveSummary, caller: Caller) -> Saved:
        project = await self._projects.for_write(request.project, caller)
        note = Save(
            f"Session summary: {project}", request.content, "session_summary", request.session_id, request.project
        )
        return await self.save(note, caller)

    async def capture(self, request: CapturePassive, caller: Caller) -> Captured:
        self._writer.check_size(request.content)
        whole = await self._draft(
            Save("passive", request.content, "passive", request.session_id, request.project), caller
        )
        items = passive.learnings(request.content)

        def save_new(tx: Connection) -> int:
            if request.session_id.strip() and not sessions.find(tx, whole.session_id):
                raise CortexError(f"session {whole.session_id} has not been started", "not_found")
            saved = 0
            for item in items:
                title = cut(item, _PASSIVE_TITLE_LENGTH)
                note = replace(whole, uid=observations.new_uid(), title=title, content=item, tool_name=request.source)
                if not observations.with_content(tx, note):
                    self._writer.add(tx, note)
                    saved += 1
            return saved

        saved = await self._db.write(save_new)
        return Captured(len(items), saved, len(items) - saved)

    async def get(self, request: Get, caller: Caller) -> Observation:
        return (await self._db.read(observations.live, request.id)).public()

    async def revisions(self, request: ListRevisions, caller: Caller) -> list[Revision]:
        return await self._db.read(lambda db: observations.revisions(db, observations.live(db, request.id).id))

    async def update(self, request: Update, caller: Caller) -> Observation:
        given = {name: value for name, value in asdict(request).items() if name != "id" and value is not None}
        if not given:
            raise CortexError("provide at least one field to update", "invalid")
        changes = {name: _normal(name, value) for name, value in given.items()}
        if changes.keys() & {"title", "content"}:
            changes["source"] = caller.source

        def revise(tx: Connection) -> Record:
            old = observations.live(tx, request.id)
            if old.kind != "note":
                raise CortexError(
                    f"#{old.id} is a {old.kind}, written from transcripts; it can be deleted but not edited"
                )
            return self._writer.change(
                tx, old, replace(old, revision_count=old.revision_count + 1, updated_at=now(), **changes)
            )

        return (await self._db.write(revise)).public()

    async def delete(self, request: Delete, caller: Caller) -> Deleted:
        def remove(tx: Connection) -> bool:
            record, at = observations.find(tx, request.id), now()
            if record and request.hard_delete:
                self._writer.erase(tx, record, at)
            elif record and record.state != "deleted":
                self._writer.change(tx, record, replace(record, state="deleted", deleted_at=at, updated_at=at))
            return record is not None

        found = await self._db.write(remove)
        if request.hard_delete:
            await self._writer.erased()
        return Deleted(found)

    async def suggest_topic_key(self, request: SuggestTopicKey, caller: Caller) -> str:
        if not (request.title + request.content).strip():
            raise CortexError("provide title or content to suggest a topic_key", "invalid")
        return topics.suggest(request.type, request.title, request.content)

    async def _draft(self, request: Save, caller: Caller) -> Record:
        title, content = required("title", request.title), required("content", request.content)
        project, at = await self._projects.for_write(request.project, caller), now()
        return Record(
            project=project,
            scope=normal_scope(request.scope),
            type=request.type.strip() or "manual",
            topic_key=topics.normal_key(request.topic_key),
            session_id=request.session_id.strip() or sessions.manual_id(project),
            source=caller.source,
            # With a project named, the caller's folder may be another repository.
            branch=None if request.project else repository.branch_of(caller.folder),
            created_at=at,
            updated_at=at,
            last_seen_at=at,
            title=title,
            content=content,
        )

    def _save(self, tx: Connection, note: Record) -> Saved:
        """Revise the note with this topic key, or count a recent twin again, or add a note."""
        seen = {"updated_at": note.created_at, "last_seen_at": note.created_at}
        sessions.touch(tx, note.session_id, note.project, note.created_at)
        if note.topic_key and (old := observations.with_topic(tx, note)):
            text = {name: getattr(note, name) for name in ("type", "title", "content", "tool_name", "source", "branch")}
            self._writer.change(tx, old, replace(old, revision_count=old.revision_count + 1, **text, **seen))
            return Saved(old.id, "revised", old.project)
        for twin in observations.with_content(tx, note):
            alike = (twin.title, twin.type, twin.scope) == (note.title, note.type, note.scope)
            if alike and note.created_at - twin.created_at < self._dedupe_window:
                self._writer.change(tx, twin, replace(twin, duplicate_count=twin.duplicate_count + 1, **seen))
                return Saved(twin.id, "duplicate", twin.project)
        return Saved(self._writer.add(tx, note).id, "created", note.project)


def _normal(field: str, value: str) -> str | None:
    match field:
        case "topic_key":
            return topics.normal_key(value)
        case "scope":
            return normal_scope(value)
        case "project":
            return value.strip() or None
        case _:
            return required(field, value)
