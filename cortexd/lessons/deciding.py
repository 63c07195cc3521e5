"""What people and agents do to lessons: add a rule, edit, approve and forget; and what an approval does to one."""

from datetime import datetime

from msgspec.structs import replace

from cortex_client import protocol as p
from cortex_client.errors import CortexError
from cortexd.core import approvals, audit
from cortexd.core.approvals import Proposal
from cortexd.core.audit import Audit
from cortexd.core.database import Connection, Database, now
from cortexd.core.feature import Caller, Feature
from cortexd.core.text import derived_uid, plain, required
from cortexd.lessons import book, rules, shelf
from cortexd.lessons.book import Row
from cortexd.lessons.shelf import Shelf
from cortexd.store import observations, sessions
from cortexd.store.observations import Record
from cortexd.store.projects import Projects
from cortexd.store.reach import normal_scope

_LONGEST_TEXT = 1000
# So that an agent in a loop cannot bury what the user should see.
_MOST_WAITING = 200


class Decisions:
    def __init__(self, db: Database, projects: Projects, lessons: Shelf, log: Audit) -> None:
        self._db, self._projects, self._shelf, self._log = db, projects, lessons, log
        lessons.approvals.kinds |= dict.fromkeys(shelf.KINDS, approvals.Kind(_stands, self._settle))

    def feature(self) -> Feature:
        return Feature(
            {p.AddLesson: self.add, p.EditLesson: self.edit, p.ApproveLesson: self.approve, p.ForgetLesson: self.forget}
        )

    async def add(self, request: p.AddLesson, caller: Caller) -> p.LessonDetail:
        texts = _checked({"prevention": request.prevention, "trigger": request.trigger, "failure": request.failure})
        project, at = await self._projects.for_write(request.project, caller), now()
        about = "user" if normal_scope(request.scope) == "personal" else "project"
        row = replace(
            Row(
                kind="rule",
                status="proposed",
                about=about,
                trigger="",
                failure="",
                prevention="",
                first_seen=at,
                last_seen=at,
            ),
            **texts,
        )
        return await self._db.write(self._add, project, row, caller)

    async def edit(self, request: p.EditLesson, caller: Caller) -> p.LessonDetail:
        given = {
            name: text for name in ("prevention", "trigger", "failure") if (text := getattr(request, name)) is not None
        }

        def edit(tx: Connection) -> p.LessonDetail:
            record, row = book.held(tx, request.id)
            if not set(given) <= set(shelf.texts(row)):
                raise CortexError("of a learnt lesson, only the prevention can be edited", "invalid")
            if (texts := _checked(shelf.texts(row) | given)) != shelf.texts(row):
                title = f"New words for #{record.id}, which now says: {row.prevention}"
                effect = (
                    "They replace the present ones."
                    if row.status in book.IN_FORCE
                    else shelf.proposal(record, row).effect
                )
                self._ask(tx, Proposal("edit", record.uid, record.project, title, texts, effect), caller)
            return book.detail(tx, record.id)

        return await self._db.write(edit)

    async def approve(self, request: p.ApproveLesson, caller: Caller) -> p.LessonDetail:
        def approve(tx: Connection) -> p.LessonDetail:
            record, row = book.held(tx, request.id)
            if row.retired and row.kind != "rule":
                raise CortexError(f"#{record.id} is retired, since {row.retired}", "conflict")
            if row.status != "approved" or row.retired:
                self._ask(tx, shelf.proposal(record, row), caller)
            return book.detail(tx, record.id)

        approvals.require_terminal(caller)
        return await self._db.write(approve)

    async def forget(self, request: p.ForgetLesson, caller: Caller) -> p.Lesson:
        def forget(tx: Connection) -> p.Lesson:
            (record, row), lesson, actor = book.held(tx, request.id), book.one(tx, request.id), audit.actor(caller)
            self._shelf.writer.delete(tx, record, now())
            self._log.append(tx, actor, "forgot", "lesson", record.uid, None, audit.digest(tx, shelf.texts(row)))
            return lesson

        return await self._db.write(forget)

    def _add(self, tx: Connection, project: str | None, row: Row, caller: Caller) -> p.LessonDetail:
        uid = derived_uid("rule", project, row.about, book.normal_text(row.prevention), row.trigger)
        record = observations.with_uid(tx, uid) if not book.is_put_away(tx, uid) else None
        held = book.row(tx, record.id) if record else None
        if record and held and (held.is_in_force() or (held.status == "rejected" and not caller.at_terminal)):
            return book.detail(tx, record.id)
        if not record:
            source = "user" if caller.at_terminal else "agent"
            own = observations.new_uid() if observations.is_taken(tx, uid) else uid
            record = shelf.draft(own, project, sessions.manual_id(project), source, row)
        self._check_room(tx, caller)
        record = self._shelf.put(tx, record, row, audit.actor(caller))
        self._ask(tx, shelf.proposal(record, row), caller)
        return book.detail(tx, record.id)

    def _ask(self, tx: Connection, proposal: Proposal, caller: Caller) -> None:
        """A person at a terminal approves what they ask for by asking."""
        self._check_room(tx, caller)
        waiting = self._shelf.approvals.propose(tx, proposal, audit.actor(caller))
        if caller.at_terminal:
            self._shelf.approvals.settle(tx, p.Decide(waiting.id, "approve"), caller)

    def _check_room(self, db: Connection, caller: Caller) -> None:
        if not caller.at_terminal and len(self._shelf.approvals.pending(db, True)) > _MOST_WAITING:
            raise CortexError(f"over {_MOST_WAITING} proposals wait already; see `cortexctl approvals`", "too_large")

    def _settle(self, tx: Connection, approval: p.Approval) -> None:
        record, row = book.held(tx, observations.id_of(tx, approval.target) or 0)
        if approval.state == "rejected":
            if approval.kind in ("rule", "fix"):
                self._shelf.put(tx, record, replace(row, status="rejected"))
            return
        new = replace(row, **_checked(approval.texts))
        status = "verified" if (approval.kind, row.status) == ("edit", "verified") else "approved"
        new = replace(new, status=status, edited=row.edited or new != row, retired=row.retired * (row.kind != "rule"))
        self._shelf.put(tx, self._touched(tx, record, now()), new)
        if new.kind == "rule":
            self._retire_opposites(tx, record, new)

    def _touched(self, tx: Connection, record: Record, at: datetime) -> Record:
        return self._shelf.writer.change(tx, record, replace(record, updated_at=at))

    def _retire_opposites(self, tx: Connection, record: Record, row: Row) -> None:
        """With "use yarn" approved, a rule against yarn has had its day."""
        for other in book.with_traits(tx, record.project or "", [rules.key(row.fix)] if row.fix else []):
            if other.id != record.id and (other.trigger, other.project) == (row.fix, record.project):
                held, old = book.held(tx, other.id)
                self._shelf.put(tx, held, replace(old, retired=f"rule #{record.id} says otherwise"))


def _stands(db: Connection, approval: p.Approval) -> bool:
    return not book.is_put_away(db, approval.target)


def _checked(texts: dict[str, str]) -> dict[str, str]:
    """Each on one line, so that it cannot pass for another part of a brief."""
    tidy = {name: " ".join(plain(text).split()) for name, text in texts.items()}
    required("prevention", tidy["prevention"])
    rules.check(tidy.get("trigger", ""))
    for name, text in tidy.items():
        if len(text) > _LONGEST_TEXT:
            raise CortexError(f"{name} has {len(text):,} characters, and the limit is {_LONGEST_TEXT:,}", "too_large")
    return tidy
