"""Notes. Their session, branch, pin and place in the archive stay with each store."""

from collections.abc import Iterable
from datetime import datetime

from msgspec.structs import replace

from cortexd.core.database import Connection
from cortexd.core.text import required
from cortexd.memory import topics
from cortexd.memory.lifecycle import review_date
from cortexd.memory.writer import Writer
from cortexd.sharing.changes import Note
from cortexd.sharing.kinds.kind import Fact, Words
from cortexd.store import sessions
from cortexd.store.observations import BY_A_MODEL, INSIGHT, TEAMMATE, EarlierText, Record


class Notes:
    def __init__(self, writer: Writer) -> None:
        self._writer = writer

    def may_leave(self, db: Connection, record: Record) -> bool:
        """What a model or the review has drawn from sessions may retell their prompts."""
        return record.source != BY_A_MODEL and not (record.captured and record.type == INSIGHT)

    def body(self, db: Connection, record: Record) -> Note:
        return Note(**{name: getattr(record, name) for name in Note.__struct_fields__})

    def facts(self, db: Connection, record: Record) -> Iterable[Fact]:
        return ()

    def shared_uid(self, record: Record, says: Note) -> str:
        return record.uid

    def own_uid(self, db: Connection, project: str, shared_uid: str, says: Note) -> str:
        return shared_uid

    def put(self, tx: Connection, project: str, uid: str, held: Record | None, words: Words[Note]) -> None:
        note = words.says
        new = Record(
            uid=uid,
            project=project,
            org=note.org,
            type=required("type", note.type),
            topic_key=topics.normal_key(note.topic_key or ""),
            session_id=sessions.shared_id(project),
            source=TEAMMATE,
            author=words.author,
            created_at=min(note.created_at, words.at),
            updated_at=words.at,
            review_after=review_date(note.type, words.at),
            title=note.title,
            content=note.content,
        )
        if not held:
            self._writer.add(tx, new)
            return
        changed = replace(held, org=new.org, topic_key=new.topic_key)
        if held.text() != new.text():
            taken = {name: getattr(new, name) for name in ("type", "title", "content", "review_after")}
            later = {"updated_at": max(held.updated_at, words.at), "revision_count": held.revision_count + 1}
            changed = replace(changed.worded_by(TEAMMATE, words.author), captured=False, **taken, **later)
        if changed != held:
            self._writer.change(tx, held, changed)

    def earlier(self, words: Words[Note], replaced_at: datetime) -> EarlierText:
        note = words.says
        self._writer.check_size(note.content)
        return EarlierText(note.type, note.title, note.content, replaced_at)
