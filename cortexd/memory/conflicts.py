"""Flags a likely contradiction as a note is saved. A flag is an edge that waits for a verdict: both notes stay."""

from collections.abc import Iterator
from datetime import datetime
from itertools import islice

from cortex_client.protocol import Standing
from cortexd.core.database import Connection
from cortexd.graph import edges, truth
from cortexd.memory import claims, clashes
from cortexd.memory.claims import Statement
from cortexd.search import keywords, terms
from cortexd.store import observations
from cortexd.store.observations import Record
from cortexd.store.reach import Reach

# Reading a note is slow beside the rest of a save, so only those that share the most words are read.
_CONSIDERED, _COMPARED = 20, 4
_MOST_FLAGS = 3
_CONFIDENCE = 0.5
_SOURCE = "cortex"
# These record what happened, and two things that happened do not contradict each other.
_EVENTS = ("session_summary", "tool_use", "file_change", "command", "file_read", "search")


def flag(tx: Connection, note: Record, at: datetime) -> list[Standing]:
    """The note's open flags, after those that its text no longer gives cause for have been taken back."""
    for flagged in _flags(tx, note.id, at):
        (edge, *_) = edges.of_judgment(tx, flagged.judgment_id)
        if edge.source == _SOURCE and not between(note, observations.known(tx, flagged.id)):
            edges.remove(tx, edge.id)
    unjudged = (pair for pair in _clashing(tx, note, at) if not edges.between(tx, note.id, pair[0].id))
    for other, cause in islice(unjudged, _MOST_FLAGS):
        draft = edges.Draft(
            from_id=note.id,
            to_id=other.id,
            relation_type="contradicts",
            verdict=edges.PENDING,
            confidence=_CONFIDENCE,
            valid_from=at,
            made_by="tool",
            source=_SOURCE,
            reasoning=cause,
        )
        edges.add(tx, draft)
    return _flags(tx, note.id, at)


def between(one: Record, other: Record) -> str | None:
    """Why two notes seem to contradict each other, if they do."""
    old, new = sorted((one, other), key=lambda note: note.updated_at)
    return None if new.type in _EVENTS else _against(claims.read(new.title, new.content), old)


def _against(new: Statement, old: Record) -> str | None:
    """A fix can outdate a rule, but is not outdated itself."""
    return None if old.type in (*_EVENTS, "bugfix") else clashes.reason(new, claims.read(old.title, old.content))


def _flags(db: Connection, id: int, at: datetime) -> list[Standing]:
    return [other for other in truth.standing(db, id, at) if other.relation == "may_conflict"]


def _clashing(db: Connection, note: Record, at: datetime) -> Iterator[tuple[Record, str]]:
    if note.type in _EVENTS:
        return
    new = claims.read(note.title, note.content)
    reach = Reach((note.project,) if note.project else (), with_shared=True, org=note.org or "")
    if not (ids := keywords.newest(db, list(clashes.search_terms(new)), reach, _CONSIDERED)):
        return
    current = list(set(ids) - truth.superseded(db, ids, at) - {note.id})
    shared = keywords.shared_terms(db, [*new.terms, *terms.telling(" ".join(new.rivals()))], current)
    closest = sorted(shared, key=lambda id: (shared[id], id))[-_COMPARED:]
    for other in reversed(observations.several(db, closest)):
        if other.kind == "note" and (cause := _against(new, other)):
            yield other, cause
