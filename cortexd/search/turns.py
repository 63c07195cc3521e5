"""A turn of the embedding queue. Each observation gets its first passage, and a long one comes back for the rest."""

import itertools
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from cortexd.core.database import Connection
from cortexd.search import passages
from cortexd.search.embedder import Vector
from cortexd.search.stored import Stored
from cortexd.store import observations
from cortexd.store.observations import Record

# Beyond each observation's first. With the default model, a fresh save waits about half a second for these.
_PASSAGES_A_TURN = 32
# Ends the key of a job that goes on after the passages that are stored.
_MORE = "+"


class Part(NamedTuple):
    """The passages of an observation that are embedded in this turn, after so many that are done."""

    record: Record
    done: int
    texts: list[str]
    has_more: bool

    def next_job(self) -> str:
        return f"{self.record.id}{_MORE}"


def plan(db: Connection, stored: Stored, keys: list[str], fits: Callable[[str], bool]) -> list[Part]:
    begun = {int(key) for key in keys if not key.endswith(_MORE)}
    parts, spare = [], _PASSAGES_A_TURN
    for record in _live(db, list(dict.fromkeys(int(key.removesuffix(_MORE)) for key in keys))):
        done = 0 if record.id in begun else len(stored.of(db, record.id))
        wanted, texts = spare + (not done), []
        if wanted:
            texts = list(itertools.islice(passages.split(record.title, record.content, fits), done, done + wanted + 1))
        parts.append(part := Part(record, done, texts[:wanted], not wanted or len(texts) > wanted))
        spare -= len(part.texts) - (not done)
    return parts


def whole(db: Connection, stored: Stored, parts: list[Part], made: Vector) -> Iterator[tuple[Part, Vector]]:
    """Each part with all that its observation has so far. One that was edited meanwhile is in the queue again."""
    current = {one.id: (one.title, one.content) for one in _live(db, [part.record.id for part in parts])}
    for part, end in zip(parts, itertools.accumulate(len(part.texts) for part in parts), strict=True):
        earlier = stored.of(db, part.record.id)[: part.done]
        if current.get(part.record.id) == (part.record.title, part.record.content) and len(earlier) == part.done:
            yield part, np.vstack([earlier, made[end - len(part.texts) : end]])


def _live(db: Connection, ids: list[int]) -> list[Record]:
    return [record for record in observations.several(db, ids) if record.state == "live"]
