"""The playbooks feature: mines a project again whenever one of its tasks has ended, and lists what it has."""

import asyncio
from collections import Counter

import msgspec

from cortex_client import protocol as p
from cortex_client.errors import CortexError
from cortexd.core import audit
from cortexd.core.approvals import Approvals, require_terminal
from cortexd.core.database import Connection, Database, marks, now
from cortexd.core.feature import Caller, Feature
from cortexd.core.queue import Queue
from cortexd.core.tables import Derived
from cortexd.core.text import derived_uid
from cortexd.graph import staleness
from cortexd.history import digests
from cortexd.memory.admission import Merit
from cortexd.memory.writer import Writer
from cortexd.outcomes import traces, verdicts
from cortexd.outcomes.feature import Outcomes
from cortexd.outcomes.traces import Trace
from cortexd.playbooks import mining, wording
from cortexd.playbooks.keeping import Keeper
from cortexd.playbooks.mining import Key, Mined, Solved
from cortexd.store import counts, names, observations, sessions
from cortexd.store.counts import Counted
from cortexd.store.observations import BY_ADMISSION, TEAMMATE, Record
from cortexd.store.reach import Reach

_MOST_TASKS = 1000
_PROVEN_SESSIONS = 3
_PROVEN_CONFIDENCE = 0.7


class Library:
    def __init__(self, db: Database, writer: Writer, outcomes: Outcomes, queue: Approvals) -> None:
        self._db, self._writer, self._keeper = db, writer, Keeper(queue, self._put)
        self._queue = Queue(db, "playbooks", self._refresh, batch=1)
        self._turn = asyncio.Lock()
        outcomes.on_new_outcomes(self._queue)

    def feature(self) -> Feature:
        return Feature(
            {p.ApprovePlaybook: self.approve},
            tasks={"playbooks": self._queue.run},
            queues=[self._queue],
            tables=[Derived("playbook")],
            turn=self._turn,
        )

    async def approve(self, request: p.ApprovePlaybook, caller: Caller) -> p.Playbook:
        def approve(tx: Connection) -> p.Playbook:
            record = observations.live(tx, request.id)
            if not several(tx, [record.id]):
                raise CortexError(f"#{record.id} is no playbook; `cortexctl playbooks` lists them", "not_found")
            self._keeper.set_approved(tx, record, not request.withdraw, audit.actor(caller))
            self.mine_again(tx, record.project or "")
            return several(tx, [record.id])[0]

        require_terminal(caller)
        return await self._db.write(approve)

    def mine_again(self, tx: Connection, project: str) -> None:
        self._queue.put(tx, project)

    def witness(self, tx: Connection, record: Record, what: str, caller: Caller) -> None:
        if record.kind == "digest" and record.project:
            self.mine_again(tx, record.project)

    async def _refresh(self, projects: list[str]) -> None:
        for project in projects:
            async with self._turn:
                await self._db.write(self._store, project, await self._db.read(_mined, project))

    def _store(self, tx: Connection, project: str, methods: list[Mined]) -> None:
        if (project := names.find(tx, project) or "") == "":
            return
        found = {uid_of(tx, project, Key(method.kind, method.anchor, method.command)): method for method in methods}
        sql = """SELECT id FROM observation WHERE kind = 'playbook' AND project = ? AND state = 'live' AND NOT pinned
                 AND author IS NULL AND id NOT IN (SELECT observation_id FROM playbook WHERE is_approved)"""
        for record in observations.several(tx, tx.column(sql, project)):
            if record.uid not in found:  # Its evidence may come back, and then it has its id and verdicts still.
                self._writer.archive(tx, record, now(), BY_ADMISSION)
        for uid, method in found.items():
            self.offer(tx, uid, project, method)

    def offer(self, tx: Connection, uid: str, project: str | None, method: Mined) -> None:
        if not self._keeper.holds_back(tx, uid, method):
            self._put(tx, uid, project, method)

    def _put(self, tx: Connection, uid: str, project: str | None, method: Mined) -> None:
        old = observations.with_uid(tx, uid)
        record = Record(
            uid=uid,
            kind="playbook",
            type="playbook",
            project=project,
            session_id=sessions.shared_id(project) if method.author else method.source_sessions[0],
            source=TEAMMATE if method.author else "tool",
            author=method.author,
            created_at=min(old.created_at, method.last_seen) if old else method.last_seen,
            updated_at=method.last_seen,
            title=wording.title(method),
            content=wording.text(method),
        )
        merit = Merit(0.8, _confidence(method.total(), method.setbacks), "most such tasks have failed")
        self._writer.derive(tx, record, merit)
        sql = """INSERT INTO playbook (observation_id, body) SELECT id, ? FROM observation WHERE uid = ?
                 ON CONFLICT DO UPDATE SET body = excluded.body"""
        tx.run(sql, msgspec.msgpack.encode(method), uid)


def listed(db: Connection, reach: Reach) -> list[p.Playbook]:
    condition, values = reach.observations()
    ids = db.column(f"SELECT id FROM observation WHERE kind = 'playbook' AND {condition}", *values)
    return sorted(several(db, ids), key=lambda one: (-one.confidence, -one.sessions, one.id))


def drawing_on(db: Connection, session_ids: set[str]) -> list[int]:
    rows = db.execute("""SELECT observation_id, body FROM playbook
                         UNION ALL SELECT observation_id, proposed FROM playbook WHERE proposed NOT NULL""")
    return [id for id, body in rows if session_ids & set(msgspec.msgpack.decode(body, type=Mined).source_sessions)]


def method_of(db: Connection, id: int) -> Mined | None:
    body = db.value("SELECT body FROM playbook WHERE observation_id = ?", id)
    return msgspec.msgpack.decode(body, type=Mined) if body else None


def by_occasion(method: Mined) -> dict[str, Counted]:
    """This store's own sessions."""
    met = dict.fromkeys(map(derived_uid, method.source_sessions), Counted("met", method.last_seen))
    return dict.fromkeys(method.setback_uids, Counted("setback", method.last_seen)) | met


def several(db: Connection, ids: list[int]) -> list[p.Playbook]:
    sql = f"""SELECT id, uid, project, title, content, body, is_approved
              FROM playbook JOIN observation ON id = observation_id WHERE id IN ({marks(ids)})"""
    found, judged, gone = [], verdicts.counts(db, ids), staleness.gone(db, ids)
    theirs = counts.of(db, ids, "session")
    for id, uid, project, title, content, body, is_approved in db.execute(sql, ids):
        method, own = msgspec.msgpack.decode(body, type=Mined), judged.get(id, {})
        ended = Counter(one.what for one in (theirs[id] | by_occasion(method)).values())
        successes, setbacks = max(ended["met"], method.total()), max(ended["setback"], method.setbacks)
        confidence = _confidence(successes, setbacks + own.get("harmed", 0))
        is_vouched_for = bool(is_approved or not method.author)
        found.append(
            p.Playbook(
                **{name: getattr(method, name) for name in p.Method.__struct_fields__ if name != "setbacks"},
                setbacks=setbacks,
                id=id,
                uid=uid,
                project=project,
                title=title,
                text=content,
                author=method.author,
                approved=bool(is_approved),
                stale=gone.get(id, []),
                sessions=successes,
                confidence=confidence,
                reuse_count=own.get("followed", 0) + own.get("helped", 0),
                proven=is_vouched_for and successes >= _PROVEN_SESSIONS and confidence >= _PROVEN_CONFIDENCE,
            )
        )
    return found


def _confidence(successes: int, setbacks: int) -> float:
    """By Laplace's rule. A session that it helped is among its sources by then, and is not counted twice."""
    return round((successes + 1) / (successes + setbacks + 2), 2)


def _mined(db: Connection, project: str) -> list[Mined]:
    sql = """SELECT session_id, task.ended_at, kind, outcome, trace FROM task JOIN session ON session.id = session_id
             WHERE project = ? AND outcome != 'unknown' AND steps > 0 ORDER BY task.ended_at DESC, uid LIMIT ?"""
    tasks = [
        msgspec.convert(dict(row) | {"trace": _quotable(db, row["session_id"], traces.decoded(row["trace"]))}, Solved)
        for row in db.execute(sql, (project, _MOST_TASKS))
    ]
    return list(mining.methods(tasks, lambda key: observations.is_taken(db, uid_of(db, project, key))))


def _quotable(db: Connection, session_id: str, trace: Trace) -> Trace:
    """Whoever deletes a session's digest wants to hear its words no more."""
    digest = observations.with_uid(db, uid := digests.uid_of(session_id))
    is_deleted = digest.state == "deleted" if digest else observations.was_erased(db, uid)
    return msgspec.structs.replace(trace, headline="") if is_deleted else trace


def uid_of(db: Connection, project: str, key: Key) -> str:
    """Under the name that the project had when it was first mined."""
    uids = [derived_uid("playbook", name, *key) for name in (project, *names.former(db, project))]
    return next((uid for uid in uids if observations.is_taken(db, uid)), uids[0])
