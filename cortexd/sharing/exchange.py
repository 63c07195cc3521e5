"""What a transport asks of the store. Each step is a short transaction, so saves and hooks get their turn."""

import sqlite3
from collections import Counter, deque
from collections.abc import Collection
from typing import NamedTuple

from cortex_client import protocol as p
from cortexd.core import audit
from cortexd.core.approvals import Approvals
from cortexd.core.database import Connection, Database, batches
from cortexd.core.feature import Caller
from cortexd.core.log import describe
from cortexd.core.text import one_line
from cortexd.sharing import incoming, log, outgoing, shares
from cortexd.sharing.changes import TEXT, Arrival, Change, Count
from cortexd.sharing.replica import Kinds, Replica
from cortexd.store import observations

_TAKEN_AT_A_TIME = 150
# A hosted repository shows the diff of a file up to about this size.
_MOST_SENT, _MOST_SENT_BYTES = 500, 300_000
_MOST_LISTED = 10_000


class Taken(NamedTuple):
    new: int
    faults: dict[str, str]
    """By the names of the arrivals that were left."""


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
        """A change that cannot be taken leaves no trace, and keeps no other out."""

        def take(tx: Connection, some: list[Arrival]) -> int:
            return incoming.take(Replica(tx, project, self._kinds), some) if project in shares.projects(tx) else 0

        new, faults, waiting = 0, {}, deque(batches(incoming.in_order(arrivals), _TAKEN_AT_A_TIME))
        while waiting:
            some = waiting.popleft()
            try:
                new += await self._db.write(take, some)
            except Exception as error:  # Any at all, or one row could hold up a whole team for good.
                if isinstance(error.__cause__, sqlite3.Error):  # The store is to blame, as when its disk is full.
                    raise
                if half := len(some) // 2:
                    waiting.extendleft([some[half:], some[:half]])
                else:
                    faults[some[0].name] = f"the change to {some[0].change.uid}: {describe(error)}"
        return Taken(new, faults)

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
            if not item or TEXT in log.own(db, item) or outgoing.new_words(replica, item, record):
                numbers[f"{record.kind}s"] += 1
                listed += [p.Leaving(record.id, record.kind, one_line(record.title, 100))][: _MOST_LISTED - len(listed)]
    ends = db.execute("SELECT from_id, to_id FROM edge WHERE made_by != ?", (observations.TEAMMATE,))
    numbers["edges"] = sum(one in shared and other in shared for one, other in ends)
    return p.Preview({name: numbers[name] for name in ("notes", "lessons", "playbooks", "edges", "counts")}, listed)
