"""Edges in an export."""

from datetime import datetime
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from cortex_client.errors import CortexError
from cortex_client.protocol import Edge
from cortex_client.protocol.graph import RELATIONS
from cortexd.core.database import Connection
from cortexd.core.tables import Derived, Exported, Outcome, Table
from cortexd.graph import edges, truth
from cortexd.graph.edges import Draft
from cortexd.store import observations


class EdgeRow(Struct, kw_only=True):
    uid: str
    from_observation: str
    to_observation: str
    relation_type: str
    verdict: str | None = None
    weight: Annotated[float, Meta(ge=0, le=10)] = 1.0
    confidence: Annotated[float, Meta(ge=0, le=1)] = 1.0
    valid_from: datetime
    invalid_at: datetime | None = None
    judgment_id: str
    made_by: str
    source: str | None = None
    reasoning: str | None = None
    evidence: str | None = None


def load(tx: Connection, row: EdgeRow) -> Outcome:
    """Of the edges of one judgment the latest holds, in whatever order they arrive. None that has ended reopens."""
    if row.relation_type not in RELATIONS:
        raise CortexError(f"relation_type must be one of {', '.join(RELATIONS)}")
    if id := edges.id_of(tx, row.uid):
        held = edges.get(tx, id)
        return "updated" if row.invalid_at and edges.withdraw(tx, id, row.invalid_at) != held else "known"
    fields = msgspec.structs.asdict(row)
    uids = fields.pop("from_observation"), fields.pop("to_observation")
    from_id, to_id = (observations.id_of(tx, uid) for uid in uids)
    if not (from_id and to_id) or from_id == to_id:
        return "known" if any(observations.was_erased(tx, uid) for uid in uids) else "unplaced"
    draft = Draft(from_id=from_id, to_id=to_id, **fields)
    for other in edges.of_judgment(tx, row.judgment_id):
        if _order(draft) < _order(other):
            ends = min(draft.invalid_at or other.valid_from, other.valid_from)
            draft = msgspec.structs.replace(draft, invalid_at=max(ends, draft.valid_from))
        elif not other.invalid_at:
            edges.withdraw(tx, other.id, draft.valid_from)
    if truth.closes_a_circle(tx, draft):
        draft = msgspec.structs.replace(draft, relation_type="contradicts")
    edges.add(tx, draft)
    return "added"


def _order(edge: Edge | Draft) -> tuple[bool, datetime]:
    """An answer comes after its flag, even one that says it has held since before."""
    return edge.verdict != edges.PENDING, edge.valid_from


_SELECT = """SELECT edge.*, own.uid AS from_observation, other.uid AS to_observation FROM edge
             JOIN observation AS own ON own.id = from_id JOIN observation AS other ON other.id = to_id
             WHERE :project IS NULL OR (own.project = :project AND other.project = :project) ORDER BY edge.id"""

TABLES: tuple[Table, ...] = (Exported("edge", "edges", EdgeRow, _SELECT, load), Derived("mention"))
