"""What a transport asks of the store. Each step is a short transaction, so saves and hooks get their turn."""

from collections import Counter
from collections.abc import Collection

from cortex_client import protocol as p
from cortex_client.errors import CortexError
from cortexd.core import audit
from cortexd.core.approvals import Approvals
from cortexd.core.database import Connection, Database, batches
from cortexd.core.feature import Caller
from cortexd.core.text import one_line
from cortexd.sharing import incoming, log, outgoing, shares
from cortexd.sharing.changes import TEXT, Arrival, Change, Count
from cortexd.sharing.incoming import Taken
from cortexd.sharing.replica import Kinds, Replica
from cortexd.store import observations
from cortexd.store.observations import Record

_TAKEN_AT_A_TIME = 250
# A hosted repository shows the diff of a file up to about this size.
_MOST_SENT, _MOST_SENT_BYTES = 500, 300_000
_MOST_LISTED = 10_000


class Exchange:
    def __init__(self, db: Database, kinds: Kinds, approvals: Approvals) -> None:
        self._db, self._kinds, self._approvals = db, kinds, approvals

    async def follow(self, project: str) -> None:
        """Turn what has happened here into changes."""
        while await self._db.read(shares.is_behind, project):
            await self._db.write(lambda tx: outgoing.follow(Replica(tx, project, self._kinds)))

    async def unsent(self, project: str, places: Collection[str]) -> dict[int, Change]:
        """As many as go into one file or push, by their ids."""
        return await self._db.read(log.unsent, project, places, _MOST_SENT, _MOST_SENT_BYTES)

    async def take(self, project: str, arrivals: list[Arrival]) -> Taken:
        def take(tx: Connection, some: list[Arrival]) -> Taken:
            if project not in shares.projects(tx):
                raise CortexError(f"{project} is no longer shared", "conflict")
            return incoming.take(Replica(tx, project, self._kinds), some)

        taken = [await self._db.write(take, some) for some in batches(arrivals, _TAKEN_AT_A_TIME)]
        faults = {name: fault for one in taken for name, fault in one.faults.items()}
        return Taken(sum(one.new for one in taken), faults)

    async def preview(self, project: str) -> p.Preview:
        return await self._db.read(lambda db: _preview(Replica(db, project, self._kinds)))

    def note(self, tx: Connection, caller: Caller, action: str, project: str, place: str) -> None:
        self._approvals.note(tx, audit.actor(caller), action, "sharing", "", (project, place))


def _preview(replica: Replica) -> p.Preview:
    db, listed, numbers = replica.tx, list[p.Leaving](), Counter[str]()
    shared = set()
    sql = "SELECT id FROM observation WHERE project = ? AND state != 'deleted' ORDER BY id"
    for some in batches(db.column(sql, replica.project), _TAKEN_AT_A_TIME):
        for record in observations.several(db, some):
            item = log.item_of(db, replica.project, record.uid)
            if not (replica.covers(record) and (item or outgoing.may_start(replica, record))):
                continue
            shared.add(record.id)
            numbers["counts"] += sum(isinstance(says, Count) for says, _ in outgoing.own_facts(replica, record))
            if not item or _has_own_words(replica, item, record):
                numbers[f"{record.kind}s"] += 1
                listed += [p.Leaving(record.id, record.kind, one_line(record.title, 100))][: _MOST_LISTED - len(listed)]
    ends = db.execute("SELECT from_id, to_id FROM edge WHERE made_by != ?", (observations.TEAMMATE,))
    numbers["edges"] = sum(one in shared and other in shared for one, other in ends)
    return p.Preview({name: numbers[name] for name in ("notes", "lessons", "playbooks", "edges", "counts")}, listed)


def _has_own_words(replica: Replica, item: log.Item, record: Record) -> bool:
    says = replica.text_of(record) if replica.may_leave(record) else None
    return TEXT in log.own(replica.tx, item) or bool(says and says.digest() != item.digest)
