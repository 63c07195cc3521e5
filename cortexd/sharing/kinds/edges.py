"""Edges between shared observations.

An edge only ever ends, or turns from a succession into a conflict. So every change to one is applied, in any order, and
a store that ends up with more than any one of them says sends that in turn.
"""

import msgspec

from cortexd.core.database import Connection
from cortexd.core.text import derived_uid, label
from cortexd.graph import edges, tables
from cortexd.graph.tables import EdgeRow
from cortexd.sharing import log
from cortexd.sharing.changes import TEXT, Edge
from cortexd.sharing.log import Item
from cortexd.store import observations
from cortexd.store.observations import TEAMMATE

_SHARED = """SELECT edge.*, own.shared_uid AS from_uid, other.shared_uid AS to_uid FROM edge
             CROSS JOIN observation AS origin ON origin.id = from_id
             CROSS JOIN observation AS target ON target.id = to_id
             CROSS JOIN shared_item AS own ON own.uid = origin.uid AND own.project = ?1
             CROSS JOIN shared_item AS other ON other.uid = target.uid AND other.project = ?1 WHERE edge.uid = ?2"""
_REMARKS = ("verdict", "judgment_id", "source", "reasoning", "evidence")


def body(db: Connection, project: str, uid: str) -> Edge | None:
    """If both of its ends are shared."""
    return db.one(Edge, _SHARED, project, uid)


def exists(db: Connection, uid: str) -> bool:
    return bool(edges.id_of(db, uid))


def touching(db: Connection, id: int) -> list[str]:
    return db.column("SELECT uid FROM edge WHERE from_id = ?1 UNION SELECT uid FROM edge WHERE to_id = ?1", id)


def put(tx: Connection, project: str, item: Item) -> None:
    """Or have it wait for an end that has not arrived."""
    item.is_edge = True
    for entry in log.entries(tx, item, TEXT):
        if not isinstance(edge := entry.says(), Edge):
            continue
        ends = {uid: log.item(tx, project, uid) for uid in (edge.from_uid, edge.to_uid)}
        if any(end and end.is_erased() for end in ends.values()):
            log.close(tx, item)
            return
        own = {uid: end.uid for uid, end in ends.items() if end and end.uid and observations.id_of(tx, end.uid)}
        if awaited := next((uid for uid in ends if uid not in own), None):
            item.awaited_uid = awaited
            break
        item.uid, item.awaited_uid = item.uid or _own_uid(tx, project, item.shared_uid, edge), None
        _apply(tx, item.uid, edge, own[edge.from_uid], own[edge.to_uid])
    log.save(tx, item)


def take_back(tx: Connection, uid: str) -> None:
    """A flag that has turned out to have no cause."""
    if id := edges.id_of(tx, uid):
        edges.remove(tx, id)


def _own_uid(db: Connection, project: str, shared_uid: str, edge: Edge) -> str:
    """The store may have it from the same import. Any other edge of that uid is not a teammate's to change."""
    if not exists(db, shared_uid):
        return shared_uid
    held = body(db, project, shared_uid)
    is_same = held and (held.from_uid, held.to_uid) == (edge.from_uid, edge.to_uid)
    return shared_uid if is_same else derived_uid(project, shared_uid)


def _apply(tx: Connection, uid: str, edge: Edge, from_uid: str, to_uid: str) -> None:
    for name in _REMARKS:
        label(name, getattr(edge, name) or "")
    own = {"uid": uid, "from_observation": from_uid, "to_observation": to_uid, "made_by": TEAMMATE}
    tables.load(tx, msgspec.convert(msgspec.structs.asdict(edge) | own, EdgeRow))
    if edge.relation_type == "contradicts":
        edges.dispute(tx, uid)
