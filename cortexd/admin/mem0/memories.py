"""Mem0's memories as notes: from the JSON of `get_all`, a config, or the folder of a local Qdrant."""

import json
from collections import Counter
from datetime import datetime
from pathlib import Path
from typing import Any

from msgspec import Struct

from cortex_client.errors import CortexError
from cortexd.admin import rows
from cortexd.admin.mem0 import stores
from cortexd.core.database import now
from cortexd.core.text import derived_uid, one_line, storable
from cortexd.memory.tables import ObservationRow
from cortexd.search.mem0 import config
from cortexd.search.mem0.messages import UID
from cortexd.store import sessions

_TITLE_LENGTH = 80
# What `get_all` gives unless it is told otherwise, today and before version 2.
_DEFAULT_COUNTS = (20, 100)
_INPUTS = "give the JSON of `get_all`, a config with a vector_store, or the folder of its local Qdrant"


class Source(Struct):
    notes: list[ObservationRow]
    left_out: Counter[str]
    warnings: list[str]


class _Memory(Struct):
    id: str
    memory: str
    created_at: datetime
    updated_at: datetime | None = None
    expiration_date: datetime | None = None
    owner: str = ""
    project: str = ""
    details: str = ""
    is_copy: bool = False


def from_path(path: Path, scratch: Path) -> Source:
    if path.is_dir():
        if not (path / "meta.json").is_file():
            raise CortexError(
                f"{path} has no vector store, which Mem0 keeps in /tmp/qdrant by default; {_INPUTS}", "bad_file"
            )
        local = config.Config(config.Part("qdrant", {"path": str(path)}))
        return _source(path, stores.read(path, local, scratch, every_collection=True))
    rows.check_regular(path)
    data, document = rows.file_bytes(path), None
    try:
        document = json.loads(data)
    except (ValueError, RecursionError) as error:
        if data.lstrip()[:1] in (b"{", b"[") and b"vector_store" not in data:  # Not a config in YAML either.
            raise CortexError(f"{path} is not JSON, or is cut short: {error}", "bad_file") from None
    if isinstance(document, list):
        return _listing(path, {"results": document})
    if isinstance(document, dict) and "results" in document:
        return _listing(path, document)
    try:
        named = config.parsed(path, data)
    except CortexError as error:
        raise CortexError(f"{error}; {_INPUTS}", "bad_file") from None
    return _source(path, stores.read(path, named, scratch))


def _listing(path: Path, document: dict[str, Any]) -> Source:
    source = _source(path, found := rows.listed(path, "results", document["results"]))
    if isinstance(total := document.get("count"), int):
        source.left_out["memories on pages that the file lacks"] = total - len(found)
    elif len(found) in _DEFAULT_COUNTS:
        cause = f"The file has exactly {len(found)} memories, which is where `get_all` stops by default"
        source.warnings.append(f"{cause}. If there are more, give it a larger top_k, or import from the config.")
    return source


def _source(path: Path, found: list[dict[str, Any]]) -> Source:
    source, at = Source([], Counter(), []), now()
    for memory in rows.checked(path, "results", map(_flat, found), _Memory):
        if memory.is_copy:
            source.left_out["copies that Cortex wrote to Mem0"] += 1
        elif memory.expiration_date and memory.expiration_date.date() < at.date():
            source.left_out["memories that have expired"] += 1
        elif not memory.memory.strip():
            source.left_out["memories with no text"] += 1
        else:
            source.notes.append(_note(memory))
    source.notes.sort(key=lambda note: note.created_at)
    return source


def _flat(row: dict[str, Any]) -> dict[str, Any]:
    """Metadata becomes lines of text first, since a secret is often known only by its name."""
    metadata = given if isinstance(given := row.get("metadata") or {}, dict) else {"metadata": given}
    project = named.strip() if isinstance(named := metadata.get("project"), str) else ""
    others = {key: value for key, value in metadata.items() if key != "project" or not project}
    others |= {key: row[key] for key in ("categories", "agent_id", "run_id") if row.get(key)}
    details = "\n".join(f"{key}: {_written(value)}" for key, value in others.items() if value not in (None, ""))
    return row | {
        "id": str(row["id"]) if row.get("id") not in (None, "") else None,
        "memory": storable(text) if isinstance(text := row.get("memory"), str) else text,
        "created_at": row.get("created_at") or row.get("updated_at"),
        "owner": storable(str(row.get("user_id") or row.get("agent_id") or "").strip()),
        "project": storable(project),
        "details": storable(details),
        "is_copy": UID in metadata,
    }


def _written(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def _note(memory: _Memory) -> ObservationRow:
    """Mem0 has no projects. Unless its metadata names one, a memory is found from all, and filed under its owner."""
    project = memory.project or memory.owner or None
    return ObservationRow(
        uid=derived_uid("mem0 memory", memory.id),
        project=project,
        scope="project" if memory.project else "personal",
        type="manual",
        session_id=sessions.manual_id(project),
        source="agent",
        created_at=memory.created_at,
        updated_at=max(memory.updated_at or memory.created_at, memory.created_at),
        title=one_line(memory.memory, _TITLE_LENGTH),
        content=f"{memory.memory}\n\n{memory.details}".strip(),
    )
