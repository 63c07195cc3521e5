"""A repository's `.engram` folder: a manifest, and chunks that are replayed in its order."""

import gzip
import re
import zlib
from pathlib import Path
from typing import Any

from cortex_client.errors import CortexError
from cortexd.admin import rows
from cortexd.admin.engram import shapes

MAX_CHUNK_BYTES = 512 << 20
_SECTIONS = {"session": "sessions", "observation": "observations", "prompt": "prompts", "relation": "relations"}


def read(manifest: Path) -> shapes.Source:
    document = rows.document(manifest, rows.file_bytes(manifest))
    if "chunks" not in document:
        raise CortexError(f"{manifest} is not Engram's manifest: it lists no chunks", "bad_file")
    listed = rows.listed(manifest, "chunks", document["chunks"])
    ids = {str(entry.get("id")): str(entry.get("created_by") or "") for entry in listed}
    replay, folder = _Replay(), manifest.with_name("chunks")
    for id, author in ids.items():
        if not re.fullmatch(r"[\w-]+", id):
            raise CortexError(f"{manifest}: {id[:60]!r} is not a chunk's id", "bad_file")
        replay.author = author
        replay.apply(file := folder / f"{id}.jsonl.gz", rows.document(file, _unpacked(file)))
    source = shapes.source(manifest.parent, {name: list(held.values()) for name, held in replay.held.items()})
    unlisted = [file for file in folder.glob("*.jsonl.gz") if file.name.removesuffix(".jsonl.gz") not in ids]
    source.left_out["chunks that the manifest does not list"] = len(unlisted)
    return source


def _unpacked(file: Path) -> bytes:
    try:
        with gzip.open(file) as packed:
            data = packed.read(MAX_CHUNK_BYTES + 1)
    except FileNotFoundError:
        raise CortexError(f"{file} is in the manifest but missing; pull it, or take it out", "bad_file") from None
    except (OSError, EOFError, zlib.error) as error:
        raise CortexError(f"{file} is damaged or cut short: {error}", "bad_file") from None
    if len(data) > MAX_CHUNK_BYTES:
        raise CortexError(f"{file} unpacks to more than the limit of 512 MiB", "too_large")
    return data


class _Replay:
    def __init__(self) -> None:
        self.held: dict[str, dict[str, dict[str, Any]]] = {name: {} for name in (*_SECTIONS.values(), "erasures")}
        self.author = ""
        """Of the chunk in hand."""

    def apply(self, file: Path, chunk: dict[str, Any]) -> None:
        if not chunk.keys() & {"mutations", *_SECTIONS.values()}:
            raise CortexError(f"{file} is not one of Engram's chunks", "bad_file")
        for section in _SECTIONS.values():
            for row in rows.listed(file, section, chunk.get(section)):
                self._put(section, _key(section, row), row)
        for mutation in rows.listed(file, "mutations", chunk.get("mutations")):
            if name := _SECTIONS.get(str(mutation.get("entity"))):
                payload = rows.document(f"{file}: a mutation's payload", str(mutation.get("payload") or "{}").encode())
                self._mutate(name, str(mutation.get("entity_key")), payload, mutation)

    def _put(self, section: str, key: str, row: dict[str, Any]) -> None:
        earlier = self.held[section].get(key, {})
        self.held[section][key] = later = earlier | row
        if section == "observations":
            self.held["erasures"].pop(key, None)
            later["deleted_at"] = row.get("deleted_at")
            text = {name: earlier.get(name) for name in ("title", "content")}
            is_changed = text != {name: later.get(name) for name in text}
            later["created_by"] = self.author if is_changed else earlier.get("created_by")
            if earlier and is_changed:
                replaced_at = later.get("updated_at") or later.get("created_at")
                later["versions"] = [*earlier.get("versions", []), text | {"created_at": replaced_at}]

    def _mutate(self, section: str, key: str, payload: dict[str, Any], mutation: dict[str, Any]) -> None:
        at, held = payload.get("deleted_at") or mutation.get("occurred_at"), self.held[section]
        if mutation.get("op") != "delete":
            times = {"updated_at": at} if key in held else {"created_at": at, "started_at": at}
            self._put(section, key, times | payload)
        elif section == "relations" and key in held:
            held[key]["superseded_at"] = at
        elif section == "observations" and key in held and not payload.get("hard_delete"):
            held[key] |= {"deleted_at": at, "updated_at": at}
        else:
            erased = held.pop(key, {})
            if section == "observations":
                self.held["erasures"][key] = erased | {"entity_key": key, "deleted_at": at}


def _key(section: str, row: dict[str, Any]) -> str:
    """Ids belong to the writer's machine, so a row without a sync id is known by more than its id."""
    if section == "sessions":
        return str(row.get("id"))
    return str(row.get("sync_id") or [row.get(name) for name in ("id", "session_id", "created_at", "content")])
