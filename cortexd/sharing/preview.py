"""What would leave if a project were shared now. It only reads."""

from collections import Counter
from collections.abc import Iterator

from cortex_client import protocol as p
from cortexd.core.database import batches
from cortexd.core.text import one_line
from cortexd.sharing import log, outgoing
from cortexd.sharing.changes import TEXT, Count, Lesson, State
from cortexd.sharing.replica import Replica
from cortexd.store import observations
from cortexd.store.observations import TEAMMATE, Record

_AT_A_TIME, _MOST_LISTED = 500, 10_000
_COUNTED = ("notes", "lessons", "playbooks", "edges", "counts", "deletions")
# Those that have been said, and those that will be.
_DELETIONS = """SELECT count(*) FROM shared_item AS item
                LEFT JOIN observation ON observation.uid = item.uid LEFT JOIN tombstone ON tombstone.uid = item.uid
                WHERE item.project = ?1 AND NOT is_edge AND (
                    item.id IN (SELECT item_id FROM shared_change WHERE author IS NULL AND digest IN (?2, ?3))
                    OR (item.state = 'live' AND 'deleted' IN (observation.state, collected_state))
                    OR (tombstone.uid NOT NULL AND collected_state IS NULL)
                    OR (is_own AND (scope != 'project' OR observation.project != ?1))
                )"""


def of(replica: Replica) -> p.Preview:
    db, listed, numbers, shared = replica.tx, list[p.Leaving](), Counter[str](), set[int]()
    for record, has_own_words in _shared(replica):
        shared.add(record.id)
        numbers["counts"] += sum(isinstance(says, Count) for says, _ in outgoing.own_facts(replica, record))
        numbers[f"{record.kind}s"] += has_own_words
        if has_own_words and len(listed) < _MOST_LISTED:
            listed.append(p.Leaving(record.id, record.kind, _told(replica, record)))
    ends = db.execute("SELECT from_id, to_id FROM edge WHERE made_by != ?", (TEAMMATE,))
    numbers["edges"] = sum(one in shared and other in shared for one, other in ends)
    ended = State(state="deleted").digest(), State(state="erased").digest()
    numbers["deletions"] = db.value(_DELETIONS, replica.project, *ended)
    return p.Preview({name: numbers[name] for name in _COUNTED}, listed)


def _shared(replica: Replica) -> Iterator[tuple[Record, bool]]:
    db, sql = replica.tx, "SELECT id FROM observation WHERE project = ? AND state != 'deleted' ORDER BY id"
    for some in batches(db.column(sql, replica.project), _AT_A_TIME):
        for record in filter(replica.covers, observations.several(db, some)):
            if item := log.item_of(db, replica.project, record.uid):
                yield record, TEXT in log.own(db, item) or bool(outgoing.new_words(replica, item, record))
            elif outgoing.may_start(replica, record):
                yield record, True


def _told(replica: Replica, record: Record) -> str:
    """A lesson's title lacks its fix, which may quote code."""
    says = replica.text_of(record) if record.type == "lesson" else None
    return one_line(record.title, 150) + (f" -> {one_line(says.prevention, 300)}" if isinstance(says, Lesson) else "")
