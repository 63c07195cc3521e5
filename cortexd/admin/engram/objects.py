"""Sessions, notes and prompts as the JSON objects of Engram's export and HTTP routes."""

from datetime import UTC, datetime
from typing import Any

import msgspec
from msgspec import Struct

VERSION = "0.1.0"


class Session(Struct, omit_defaults=True, kw_only=True):
    id: str
    project: str
    directory: str
    started_at: str
    ended_at: str | None = None
    summary: str | None = None
    observation_count: int | None = None


class Observation(Struct, omit_defaults=True, kw_only=True):
    id: int
    sync_id: str
    session_id: str
    type: str
    title: str
    content: str
    tool_name: str | None = None
    project: str | None = None
    scope: str
    org: str | None = None
    topic_key: str | None = None
    pinned: bool = False
    revision_count: int
    duplicate_count: int
    last_seen_at: str | None = None
    review_after: str | None = None
    created_at: str
    updated_at: str
    deleted_at: str | None = None
    rank: float | None = None
    """In a search: negative, and the lowest first."""
    is_focus: bool | None = None
    superseded: bool = False
    """Not in Engram's object, and absent unless true."""


class Prompt(Struct, omit_defaults=True, kw_only=True):
    id: int
    sync_id: str
    session_id: str
    content: str
    project: str | None = None
    created_at: str


class Document(Struct):
    version: str
    exported_at: str
    sessions: list[Session]
    observations: list[Observation]
    prompts: list[Prompt]


def time(moment: datetime) -> str:
    return moment.astimezone(UTC).replace(tzinfo=None).isoformat(" ", "seconds")


def session(row: Any) -> Session:
    return msgspec.convert(_fields(row) | {"project": row.project or "", "directory": row.directory or ""}, Session)


def observation(row: Any, **more: object) -> Observation:
    return msgspec.convert(_fields(row) | more, Observation)


def prompt(row: Any) -> Prompt:
    return msgspec.convert(_fields(row), Prompt)


def _fields(row: Struct) -> dict[str, object]:
    fields = msgspec.structs.asdict(row)
    return {name: time(value) if isinstance(value, datetime) else value for name, value in fields.items()} | {
        "sync_id": fields.get("uid")
    }
