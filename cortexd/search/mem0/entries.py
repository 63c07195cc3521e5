"""What Mem0 should hold of an observation, and the labels by which a search finds it there."""

from typing import NamedTuple

from cortexd.core.database import Connection, marks
from cortexd.core.text import derived_uid
from cortexd.search.candidates import Opinion
from cortexd.search.embedder import Vector, unit
from cortexd.search.mem0.messages import STAMP, UID, Labels, Put, Result, Text
from cortexd.search.stored import Stored
from cortexd.store.observations import Record
from cortexd.store.reach import Reach

Embedding = Stored | str
"""Cortex's own vectors, or a name for the embedder that Mem0 was given."""


class Entry(NamedTuple):
    record: Record
    passages: Vector | None
    stamp: str

    def put(self) -> Put:
        """A memory has one vector, so that of a long text is the mean of its passages."""
        vector = None if self.passages is None else unit(self.passages.sum(axis=0)).tolist()
        metadata = labels(self.record) | {UID: self.record.uid, STAMP: self.stamp}
        return Put(self.record.uid, Text(f"{self.record.title}\n{self.record.content}", vector), metadata)


def of(db: Connection, embedding: Embedding, uids: list[str]) -> dict[str, Entry]:
    """For those that are live, and do not wait for their vector."""
    entries = {}
    for record in db.all(Record, f"SELECT * FROM observation WHERE uid IN ({marks(uids)})", *uids):
        passages = embedding.of(db, record.id) if isinstance(embedding, Stored) else None
        if record.state == "live" and (count := 1 if passages is None else len(passages)):
            stamp = derived_uid(record.title, record.content, *labels(record).values(), embedding, count)
            entries[record.uid] = Entry(record, passages, stamp)
    return entries


def current(db: Connection, embedding: Embedding, results: list[Result]) -> dict[int, Opinion]:
    """By id, those whose copy is not behind its row."""
    found = of(db, embedding, [result.uid for result in results])
    kept = [one for one in results if one.uid in found and found[one.uid].stamp == one.stamp]
    return {found[one.uid].record.id: Opinion(one.score, one.closeness) for one in kept}


def labels(record: Record) -> Labels:
    shared = "yes" if record.project is None or record.scope == "personal" else "no"
    own = {"kind": record.kind, "type": record.type, "scope": record.scope, "shared": shared}
    return own | {"project": record.project or "", "org": record.org or ""}


def places(reach: Reach) -> list[Labels]:
    wanted = {name: value for name in ("scope", "type", "org") if (value := getattr(reach, name))}
    if reach.projects is None:
        return [wanted]
    return [wanted | {"project": name} for name in reach.projects] + [wanted | {"shared": "yes"}] * reach.with_shared
