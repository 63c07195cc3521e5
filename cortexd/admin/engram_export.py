"""The file that `engram export` writes, read and redacted. Versions 0.1.0 and 0.2.0 share these fields."""

import json
from datetime import datetime
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from cortex_client.errors import CortexError
from cortexd.core.database import in_utc
from cortexd.core.redaction import redact_fields

Row = TypeVar("Row", bound=Struct)


class Session(Struct):
    id: str
    started_at: datetime
    project: str = ""
    directory: str = ""
    ended_at: datetime | None = None
    summary: str = ""


class Observation(Struct):
    created_at: datetime
    id: int = 0
    session_id: str = ""
    type: str = ""
    title: str = ""
    content: str = ""
    tool_name: str = ""
    project: str = ""
    scope: str = ""
    topic_key: str = ""
    revision_count: int = 1
    duplicate_count: int = 1
    updated_at: datetime | None = None
    last_seen_at: datetime | None = None
    deleted_at: datetime | None = None


class Prompt(Struct):
    created_at: datetime
    content: str
    id: int = 0
    session_id: str = ""
    project: str = ""


class Export(Struct):
    sessions: list[Session]
    observations: list[Observation]
    prompts: list[Prompt]
    left_out: dict[str, int]


def read(path: str) -> Export:
    try:
        document = json.loads(Path(path).read_bytes())
    except OSError as error:
        raise CortexError(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise CortexError(f"{path} is not JSON, or is cut short: {error}") from None
    if not isinstance(document, dict) or "observations" not in document:
        raise CortexError(f"{path} is not an Engram export: it has no observations")
    sessions, observations = (
        _rows(path, document, "sessions", Session),
        _rows(path, document, "observations", Observation),
    )
    pins = sum(bool(row.get("pinned")) for row in document["observations"] or [])
    left_out = {"relations": len(_listed(path, document, "relations")), "pins": pins}
    return Export(
        sessions, observations, _rows(path, document, "prompts", Prompt), {k: n for k, n in left_out.items() if n}
    )


def _listed(path: str, document: dict[str, Any], name: str) -> list[dict[str, Any]]:
    rows = document.get(name) or []
    if not isinstance(rows, list) or not all(isinstance(row, dict) for row in rows):
        raise CortexError(f"{path}: {name} is not a list of objects; nothing was imported")
    return rows


def _rows(path: str, document: dict[str, Any], name: str, shape: type[Row]) -> list[Row]:
    rows = []
    for index, row in enumerate(_listed(path, document, name)):
        try:
            given = {
                key: value for key, value in row.items() if key in shape.__struct_fields__ and value not in (None, "")
            }
            times = {key: _time(key, value) for key, value in given.items() if key.endswith("_at")}
            rows.append(redact_fields(msgspec.convert(given | times, shape, strict=False)))
        except ValueError as error:
            raise CortexError(f"{path}: {name}[{index}]: {error}; nothing was imported") from None
    return rows


def _time(key: str, value: object) -> datetime:
    try:
        return in_utc(datetime.fromisoformat(str(value).strip().upper()))
    except (ValueError, OverflowError):
        raise ValueError(f"{key} is {str(value)[:40]!r}, and not a date such as 2026-01-31 09:30:00") from None
