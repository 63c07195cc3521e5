"""Engram's rows as the sections of an export of Cortex's own, so that one loader takes both."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec.structs import replace

from cortexd.admin.engram import identity, shapes
from cortexd.core.database import Connection
from cortexd.core.text import MAX_LABEL_BYTES, cut, derived_uid
from cortexd.graph import edges
from cortexd.graph.tables import EdgeRow
from cortexd.memory import topics
from cortexd.memory.tables import ObservationRow
from cortexd.memory.writer import Writer
from cortexd.store import observations, sessions
from cortexd.store.observations import EarlierText
from cortexd.store.reach import normal_scope
from cortexd.store.tables import AliasRow, PromptRow, SessionRow, TombstoneRow

_SHORTENED_TITLE = 200
_MADE_BY = {"human": "user", "user": "user", "system": "tool"}


def sections(tx: Connection, writer: Writer, source: shapes.Source) -> dict[str, list[Any]]:
    notes = [_note(row) for row in source.observations]
    uids = identity.assign(tx, source.observations, [*notes])
    notes = [_with_pin(tx, writer, replace(note, uid=uid)) for note, uid in zip(notes, uids, strict=True)]
    by_sync_id = {row.sync_id: uid for row, uid in reversed(list(zip(source.observations, uids, strict=True)))}

    def uid_of(sync_id: str) -> str:
        return (sync_id and (by_sync_id.get(sync_id) or identity.named(tx, sync_id))) or ""

    relations = [*source.relations, *_successions(source)]
    return {
        "aliases": [AliasRow(alias.alias_key.strip(), alias.project) for alias in source.aliases if alias.project],
        "sessions": [_session(row) for row in source.sessions],
        "prompts": list(_prompts(tx, source.prompts)),
        "tombstones": [TombstoneRow(_origin(one), one.deleted_at) for one in source.erasures if one.created_at],
        "observations": [*notes, *_erased(tx, source.erasures)],
        "edges": [_edge(row, uid_of(row.source_id), uid_of(row.target_id)) for row in relations],
    }


def _session(row: shapes.Session) -> SessionRow:
    return SessionRow(
        id=row.id,
        project=row.project.strip() or None,
        directory=row.directory or None,
        started_at=row.started_at,
        active_at=row.started_at,
        ended_at=row.ended_at,
        summary=row.summary or None,
    )


def _prompts(db: Connection, rows: list[shapes.Prompt]) -> Iterator[PromptRow]:
    """A prompt is never edited, so its text and time name it, with a count for those that are alike."""
    alike: Counter[str] = Counter()
    for row in rows:
        project = row.project.strip() or None
        session_id = row.session_id or sessions.manual_id(project)
        alike[origin := derived_uid("engram prompt", session_id, row.created_at, row.content)] += 1
        uid = db.value("SELECT uid FROM prompt WHERE uid = ?", row.sync_id) or derived_uid(origin, alike[origin])
        yield PromptRow(
            uid=uid,
            session_id=session_id,
            project=project,
            source="agent",
            content=row.content,
            created_at=row.created_at,
        )


def _note(row: shapes.Observation) -> ObservationRow:
    project, type = row.project.strip() or None, row.type or "manual"
    title, content = row.title, row.content
    if len(title.encode()) > MAX_LABEL_BYTES:  # Engram has no limit on titles.
        title, content = cut(title, _SHORTENED_TITLE), f"{title}\n\n{content}"
    return ObservationRow(
        id=row.id,
        uid="",
        state="deleted" if row.deleted_at else "live",
        project=project,
        scope="personal" if normal_scope(row.scope) == "personal" else "project",
        org=row.org.strip() or None,
        type=type,
        topic_key=topics.normal_key(row.topic_key),
        pinned=row.pinned,
        session_id=row.session_id or sessions.manual_id(project),
        source="agent",
        tool_name=row.tool_name or None,
        revision_count=max(row.revision_count, 1),
        duplicate_count=max(row.duplicate_count, 1),
        created_at=row.created_at,
        updated_at=max(row.updated_at or row.created_at, row.deleted_at or row.created_at),
        last_seen_at=row.last_seen_at,
        review_after=row.review_after,
        deleted_at=row.deleted_at,
        title=title,
        content=content,
        revisions=[EarlierText(type, old.title or title, old.content, old.created_at) for old in row.versions],
    )


def _with_pin(tx: Connection, writer: Writer, note: ObservationRow) -> ObservationRow:
    """Chunks carry no pins, so one may arrive after its note. It counts once, and a later unpinning holds."""
    is_news = note.pinned and identity.remember(tx, derived_uid("pin", note.uid), note.uid)
    if is_news and (held := observations.with_uid(tx, note.uid)):
        writer.change(tx, held, replace(held, pinned=True))
    return note


def _erased(db: Connection, erasures: list[shapes.Erasure]) -> Iterator[ObservationRow]:
    """What an earlier import brought, and Engram has erased since, is soft-deleted: an import destroys nothing."""
    for erasure in erasures:
        uid = identity.named(db, erasure.entity_key) or identity.named(db, _origin(erasure))
        if held := observations.with_uid(db, uid or ""):
            row = msgspec.convert(held, ObservationRow, from_attributes=True)
            yield replace(row, state="deleted", deleted_at=erasure.deleted_at, updated_at=erasure.deleted_at)


def _origin(erasure: shapes.Erasure) -> str:
    return identity.origin(erasure.id, erasure.session_id, erasure.created_at)


def _successions(source: shapes.Source) -> Iterator[shapes.Relation]:
    """Those that only a column of the older observation records."""
    related = {(row.source_id, row.target_id) for row in source.relations if row.relation == "supersedes"}
    for row in source.observations:
        if (later := row.superseded_by_sync_id) and (later, row.sync_id) not in related:
            name = f"rel-{derived_uid(later, row.sync_id)[:16]}"
            yield shapes.Relation(
                name, row.deleted_at or row.updated_at or row.created_at, later, row.sync_id, "supersedes"
            )


def _edge(row: shapes.Relation, from_uid: str, to_uid: str) -> EdgeRow:
    verdict = row.relation if row.relation in edges.VERDICTS else edges.PENDING
    since = row.created_at if verdict == edges.PENDING else row.updated_at or row.created_at
    never_held = verdict == "not_conflict" or row.judgment_status in ("ignored", "orphaned")
    return EdgeRow(
        uid=derived_uid("engram relation", row.sync_id, verdict, from_uid, since),
        from_observation=from_uid,
        to_observation=to_uid,
        relation_type=edges.VERDICTS.get(verdict, "contradicts"),
        verdict=verdict,
        confidence=min(max(0.0, row.confidence), 1.0),
        valid_from=since,
        invalid_at=since if never_held else row.superseded_at and max(row.superseded_at, since),
        judgment_id=row.sync_id,
        made_by=_MADE_BY.get(row.marked_by_kind, "agent" if row.marked_by_kind else "tool"),
        source=row.marked_by_model or row.marked_by_actor or None,
        reasoning=row.reason or None,
        evidence=row.evidence or None,
    )
