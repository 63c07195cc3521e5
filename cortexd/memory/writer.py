"""The one way to write an observation: its row, its revisions and the search indexes change together."""

from datetime import datetime

from msgspec.structs import replace

from cortex_client.errors import CortexError
from cortexd.core.database import Connection
from cortexd.search.index import Index
from cortexd.store import observations, sessions
from cortexd.store.observations import Record

MAX_LABEL_BYTES = 4 << 10


class Writer:
    def __init__(self, index: Index, max_bytes: int) -> None:
        self._index, self._max_bytes = index, max_bytes

    def check_size(self, content: str) -> None:
        if (size := len(content.encode())) > self._max_bytes:
            limit = f"{self._max_bytes:,} (memory.max_observation_length)"
            raise CortexError(f"content has {size:,} bytes, and the limit is {limit}", "too_large")

    def add(self, tx: Connection, record: Record) -> Record:
        self._check(record)
        sessions.touch(tx, record.session_id, record.project, record.created_at)
        record = observations.insert(tx, record)
        if record.state == "live":
            self._index.add(tx, record)
        return record

    def change(self, tx: Connection, old: Record, new: Record) -> Record:
        """Store the next state of an observation. A note's earlier text becomes a revision."""
        if new.text() != old.text():
            self._check(new)
            if old.kind == "note":
                observations.keep_revision(tx, old, new.updated_at)
        observations.update(tx, new)
        if _searchable(new) != _searchable(old):
            self._index.remove(tx, old.id)
            if new.state == "live":
                self._index.add(tx, new)
        return new

    def derive(self, tx: Connection, record: Record) -> Record | None:
        """Store the current text of a lesson or digest, unless someone has deleted it."""
        if observations.was_erased(tx, record.uid):
            return None
        if not (old := observations.with_uid(tx, record.uid)):
            return self.add(tx, record)
        if old.state != "live":
            return None
        new = replace(record, id=old.id)
        return old if new == old else self.change(tx, old, new)

    def erase(self, tx: Connection, record: Record, at: datetime) -> None:
        self._index.remove(tx, record.id)
        observations.erase(tx, record, at)
        self._index.scrub_later(tx)

    async def erased(self) -> None:
        """Wait until erased text has left the files."""
        await self._index.scrubbed()

    def _check(self, record: Record) -> None:
        if record.kind == "note":
            self.check_size(record.content)
        for name in ("title", "type", "project", "session_id", "tool_name"):
            if len((getattr(record, name) or "").encode()) > MAX_LABEL_BYTES:
                raise CortexError(f"{name} is over the limit of 4 KiB", "too_large")


def _searchable(record: Record) -> tuple[object, ...]:
    return *record.text(), record.topic_key, record.project, record.scope, record.state
