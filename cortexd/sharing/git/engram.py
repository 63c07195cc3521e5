"""The `.engram` folder of teammates who still use Engram, which is only read."""

import os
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
from cortexd.store import names, observations
from cortexd.store.observations import TEAMMATE
from cortexd.store.reach import normal_scope

FOLDER = ".engram"
MANIFEST = f"{FOLDER}/manifest.json"


def stamp(worktree: Path) -> str:
    """Empty if there is none. A chunk may be checked out a moment after the manifest."""
    found = [*worktree.glob(MANIFEST), *sorted(worktree.glob(f"{FOLDER}/chunks/*.jsonl.gz"))]
    return derived_uid(*map(files.stamp, found)) if found else ""


def read(worktree: Path) -> shapes.Source:
    """It runs in the worker process."""
    if odd := [file for file in worktree.glob(f"{FOLDER}/**/*.*") if file.is_symlink()]:
        raise CortexError(f"{odd[0]} is a link, and must be a regular file", "bad_file")
    return sync_folder.read(worktree / MANIFEST)


def load(tx: Connection, writer: Writer, importer: Importer, project: str, source: shapes.Source) -> dict[str, int]:
    """Counts the new and changed notes of each project. Engram's prompts and personal notes are left out."""
    places = _places(tx, project, {row.project for row in source.observations})
    rows = [row for row in source.observations if normal_scope(row.scope) == "project" and row.project in places]
    sections = conversion.sections(tx, writer, shapes.Source([], rows, [], source.relations, source.erasures, []))
    notes, erased = sections["observations"][: len(rows)], sections["observations"][len(rows) :]
    theirs = [
        replace(note.worded_by(TEAMMATE, changes.known_as(row.created_by)), project=places[row.project])
        for note, row in zip(notes, rows, strict=True)
    ]
    sections["observations"] = [one for one in theirs + erased if _is_in_reach(tx, one.uid, {*places.values()})]
    done = importer.load(tx, sections, lambda done, total: None)
    return done.projects | {project: done.projects.get(project, 0) + done.deleted + done.updated}


def _places(db: Connection, project: str, named: set[str]) -> dict[str, str]:
    """Engram names a project after its writer's folder or remote, and with `--all` sends other projects too.

    Those keep their names, unless the user has a project of that name.
    """
    sql = """SELECT 1 FROM checkout WHERE project = ?1 UNION ALL SELECT 1 FROM share WHERE project = ?1
             UNION ALL SELECT 1 FROM observation WHERE project = ?1 AND author IS NULL LIMIT 1"""
    remotes = db.column("SELECT remote FROM checkout WHERE project = ? AND remote NOT NULL", project)
    own = {names.folded(os.path.basename(remote).removesuffix(".git")) for remote in remotes} | {""}
    places = {}
    for name in named:
        if (found := names.canonical(db, name)) == project or not db.value(sql, found):
            is_this = names.folded(name.strip()) in own or len(named - {""}) == 1
            places[name] = project if is_this or not found else found
    return places


def _is_in_reach(db: Connection, uid: str, projects: set[str]) -> bool:
    """Not one that the user has moved, or made personal."""
    held = observations.with_uid(db, uid)
    return not held or (held.scope == "project" and held.project in projects)
