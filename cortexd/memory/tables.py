"""Observations in an export, each with its earlier texts, and how one from elsewhere meets what the store holds."""

import functools
from typing import Literal

import msgspec
from msgspec.structs import replace

from cortex_client.protocol.arguments import LARGEST_ID
from cortexd.core.database import Connection
from cortexd.core.feature import Feature
from cortexd.core.tables import Exported, Outcome
from cortexd.memory.writer import Writer
from cortexd.store import observations
from cortexd.store.observations import EarlierText, Record
from cortexd.store.tables import OF_PROJECT

_SELECT = f"""SELECT *, (
                  SELECT json_group_array(
                      json_object('type', type, 'title', title, 'content', content, 'replaced_at', replaced_at)
                  ) FROM (SELECT * FROM revision WHERE observation_id = observation.id ORDER BY number)
              ) AS revisions FROM observation WHERE {OF_PROJECT} ORDER BY id"""


class ObservationRow(Record, kw_only=True, frozen=True):
    uid: str
    state: Literal["live", "archived", "deleted"] = "live"
    kind: Literal["note", "lesson", "playbook", "digest", "document"] = "note"
    scope: Literal["project", "personal"] = "project"
    revisions: list[EarlierText] = msgspec.field(default_factory=list)


def feature(writer: Writer) -> Feature:
    load = functools.partial(_load, writer)
    table = Exported("observation", "observations", ObservationRow, _SELECT, load, ("revision",), _keeping_ids)
    return Feature(tables=[table])


def _load(writer: Writer, tx: Connection, row: ObservationRow) -> Outcome:
    """The later text wins and the other is kept as a revision. What was deleted here stays deleted."""
    record = _consistent(msgspec.convert(row, Record, from_attributes=True))
    if not (held := observations.with_uid(tx, row.uid)):
        if observations.was_erased(tx, row.uid):
            return "known"
        stored = writer.add(tx, record)
        if row.revisions:
            writer.set_history(tx, stored, row.revisions)
        return "added"
    if held.state == "deleted":
        return "known"
    own = observations.earlier_texts(tx, held.id)
    is_later = record.updated_at > held.updated_at
    stored = writer.change(tx, held, _updated(held, record)) if is_later else held
    history = _history(own, row.revisions, held, record) if held.kind == "note" else own
    if history != own or is_later:
        writer.set_history(tx, stored, history)
    return "updated" if history != own or is_later else "known"


def _history(own: list[EarlierText], theirs: list[EarlierText], held: Record, arriving: Record) -> list[EarlierText]:
    """The earlier texts of both, and the text that has lost, each once."""
    loser, winner = (held, arriving) if arriving.updated_at > held.updated_at else (arriving, held)
    texts = {old.text() for old in own}
    history = own + [old for old in theirs if old.text() not in texts and old.replaced_at <= winner.updated_at]
    # A store that has gone back to an earlier text has it twice, and rightly.
    kept = {winner.text(), *(old.text() for old in history if loser is arriving or old not in own)}
    if loser.text() not in kept and loser.updated_at < winner.updated_at:
        ends = (old.replaced_at for old in history if old.replaced_at > loser.updated_at)
        history.append(EarlierText(*loser.text(), min(ends, default=winner.updated_at)))
    return history


def _keeping_ids(db: Connection, rows: list[ObservationRow]) -> list[ObservationRow]:
    """Those whose id is free come first, or one that needs a new id would take the next one's, and so on."""
    last, first_with_id = observations.last_id(db), {row.id: row for row in reversed(rows)}
    return sorted(rows, key=lambda row: row.id if row.id > last and first_with_id[row.id] is row else LARGEST_ID)


def _updated(held: Record, later: Record) -> Record:
    """Pins and the archive are this store's own."""
    new = replace(later, id=held.id, kind=held.kind, session_id=held.session_id, pinned=held.pinned)
    if held.kind == "lesson":  # Where it holds is part of what the user may have approved.
        new = replace(new, project=held.project, scope=held.scope)
    put_away = {"archived_at": held.archived_at, "archived_by": held.archived_by}
    return replace(new, state="deleted" if later.state == "deleted" else held.state, **put_away)


def _consistent(record: Record) -> Record:
    """A search of an earlier date goes by the times, so they must agree with the state."""
    deleted_at = (record.deleted_at or record.updated_at) if record.state == "deleted" else None
    archived_at = {"live": None, "archived": record.archived_at or record.updated_at, "deleted": record.archived_at}
    return replace(record, deleted_at=deleted_at, archived_at=archived_at[record.state])
