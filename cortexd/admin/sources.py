"""What a path to import turns out to be, read and redacted. It runs in the worker process."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from msgspec import Struct

from cortex_client.errors import CortexError
from cortexd.admin import rows
from cortexd.admin.engram import database, shapes, sync_folder
from cortexd.admin.exporting import FORMAT, VERSION

Sections = dict[str, list[Any]]
Shapes = Mapping[str, type[Struct]]

_IN_A_FOLDER = ("engram.db", "manifest.json", ".engram/engram.db", ".engram/manifest.json")


def from_path(path: Path, scratch: Path, known: Shapes) -> Sections | shapes.Source:
    """A file is told by its content, so the wrong one of the two options does no harm."""
    if path.is_dir():
        if not (inside := next((path / name for name in _IN_A_FOLDER if (path / name).is_file()), None)):
            raise CortexError(f"{path} is not Engram's folder: it has neither engram.db nor manifest.json", "bad_file")
        path = inside
    rows.check_regular(path)
    if rows.file_bytes(path, len(database.MAGIC)) == database.MAGIC:
        return database.read(path, scratch)
    if path.name == "manifest.json":
        return sync_folder.read(path)
    if path.suffix.lower() in (".db", ".sqlite", ".sqlite3"):
        raise CortexError(f"{path} is not a SQLite database, so it is not Engram's", "bad_file")
    return from_json(str(path), rows.file_bytes(path), known)


def from_json(origin: str, data: bytes, known: Shapes) -> Sections | shapes.Source:
    document = rows.document(origin, data)
    if document.get("format") != FORMAT:
        if "observations" not in document:
            raise CortexError(f"{origin} is not an export of Cortex or Engram: it has no observations", "bad_file")
        return shapes.source(origin, document)
    if str(document.get("version")) not in map(str, range(1, VERSION + 1)):
        raise CortexError(
            f"{origin} has version {document.get('version')!r:.40}; upgrade Cortex to read it", "bad_file"
        )
    if unknown := [name for name, value in document.items() if value and isinstance(value, list) and name not in known]:
        raise CortexError(f"{origin} has {unknown[0]!r:.40}, unknown to this Cortex; upgrade it", "bad_file")
    return {
        name: rows.checked(origin, name, rows.listed(origin, name, document.pop(name, None)), shape)
        for name, shape in known.items()
    }
