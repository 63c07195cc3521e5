"""The `.engram` folder of teammates who still use Engram, which is only read."""

from pathlib import Path

from msgspec.structs import replace

from cortex_client.errors import CortexError
from cortexd.admin.engram import conversion, shapes, sync_folder
from cortexd.admin.importing import Importer
from cortexd.core.database import Connection
from cortexd.core.text import derived_uid
from cortexd.memory.writer import Writer
from cortexd.sharing import changes
from cortexd.sharing.git import files
from cortexd.store import names
from cortexd.store.observations import TEAMMATE
from cortexd.store.reach import normal_scope

FOLDER = ".engram"


def stamp(worktree: Path) -> str:
    """Empty if there is none. A chunk may be checked out a moment after the manifest."""
    found = [*worktree.glob(f"{FOLDER}/manifest.json"), *sorted(worktree.glob(f"{FOLDER}/chunks/*.jsonl.gz"))]
    return derived_uid(*map(files.stamp, found)) if found else ""


def read(worktree: Path) -> shapes.Source:
    """It runs in the worker process."""
    if odd := [file for file in worktree.glob(f"{FOLDER}/**/*.*") if file.is_symlink()]:
        raise CortexError(f"{odd[0]} is a link, and must be a regular file", "bad_file")
    return sync_folder.read(worktree / FOLDER / "manifest.json")


def load(tx: Connection, writer: Writer, importer: Importer, project: str, source: shapes.Source) -> int:
    """Engram also sends prompts, personal notes and, with `--all`, other projects. Those are left where they are."""
    others = set(
        tx.column(
            "SELECT project FROM checkout WHERE project != ? UNION SELECT project FROM share WHERE project != ?",
            project,
            project,
        )
    )
    named = {name: names.canonical(tx, name) or project for name in {row.project for row in source.observations}}
    rows = [
        row for row in source.observations if normal_scope(row.scope) == "project" and named[row.project] not in others
    ]
    sections = conversion.sections(tx, writer, shapes.Source([], rows, [], source.relations, source.erasures, []))
    notes = sections["observations"]
    for place, row in enumerate(rows):
        theirs = notes[place].worded_by(TEAMMATE, changes.known_as(row.created_by))
        notes[place] = replace(theirs, project=named[row.project])
    done = importer.load(tx, sections, lambda done, total: None)
    return done.observations + done.updated
