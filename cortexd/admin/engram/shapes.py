"""Engram's rows, in every generation: a field that an older one lacks has a default."""

from collections import Counter
from datetime import datetime
from typing import Any

import msgspec
from msgspec import Struct

from cortexd.admin import rows


class Session(Struct):
    id: str
    started_at: datetime
    project: str = ""
    directory: str = ""
    ended_at: datetime | None = None
    summary: str = ""


class Version(Struct):
    """An earlier text, and when it was replaced."""

    created_at: datetime
    title: str = ""
    content: str = ""


class Observation(Struct):
    created_at: datetime
    id: int = 0
    sync_id: str = ""
    session_id: str = ""
    type: str = ""
    title: str = ""
    content: str = ""
    tool_name: str = ""
    project: str = ""
    scope: str = ""
    org: str = ""
    topic_key: str = ""
    pinned: bool = False
    revision_count: int = 1
    duplicate_count: int = 1
    superseded_by_sync_id: str = ""
    updated_at: datetime | None = None
    last_seen_at: datetime | None = None
    review_after: datetime | None = None
    deleted_at: datetime | None = None
    versions: list[Version] = []
    created_by: str = ""
    """Who wrote the last chunk that had its text."""


class Prompt(Struct):
    created_at: datetime
    content: str = ""
    sync_id: str = ""
    session_id: str = ""
    project: str = ""


class Relation(Struct):
    sync_id: str
    created_at: datetime
    source_id: str = ""
    target_id: str = ""
    relation: str = "pending"
    judgment_status: str = ""
    reason: str = ""
    evidence: str = ""
    confidence: float = 1.0
    marked_by_actor: str = ""
    marked_by_kind: str = ""
    marked_by_model: str = ""
    updated_at: datetime | None = None
    superseded_at: datetime | None = None


class Erasure(Struct):
    """An observation that Engram has deleted for good."""

    entity_key: str
    deleted_at: datetime
    id: int = 0
    session_id: str = ""
    created_at: datetime | None = None


class Alias(Struct):
    alias_key: str
    project: str


class Source(Struct):
    sessions: list[Session]
    observations: list[Observation]
    prompts: list[Prompt]
    relations: list[Relation]
    erasures: list[Erasure]
    aliases: list[Alias]
    left_out: Counter[str] = msgspec.field(default_factory=Counter)


def source(origin: object, sections: dict[str, Any]) -> Source:
    """From an export, or from what has been gathered in the shape of one."""

    def section(name: str, shape: type[rows.Row]) -> list[rows.Row]:
        return rows.checked(origin, name, rows.listed(origin, name, sections.get(name)), shape)

    return Source(
        section("sessions", Session),
        section("observations", Observation),
        section("prompts", Prompt),
        section("relations", Relation),
        section("erasures", Erasure),
        section("aliases", Alias),
    )
