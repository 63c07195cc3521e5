"""Import: one transaction, so all or nothing; and safe to repeat, since each row's uid derives from its origin."""

import functools
import shutil
import sqlite3
import tempfile
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict, replace

from cortex_client.errors import CortexError
from cortex_client.protocol import Imported, ImportEngram, ImportJson, ImportMem0
from cortexd.admin import rows, sources
from cortexd.admin.engram import conversion, shapes
from cortexd.admin.mem0 import memories
from cortexd.core import heap
from cortexd.core.database import Connection, Database
from cortexd.core.feature import Caller, Feature
from cortexd.core.offload import offload
from cortexd.core.tables import Exported, Outcome, insert_new
from cortexd.memory.writer import Writer
from cortexd.search import keywords
from cortexd.store import names, observations

# So many leave the keyword index in a dozen pieces, and a look-up in it then takes twice as long.
_WORTH_COMPACTING = 1000

_Found = sources.Sections | shapes.Source | memories.Source


class NameRow(Struct):
    name: str
    uid: str


_NAMES = Exported(
    "import_name",
    "import_names",
    NameRow,
    """SELECT * FROM import_name
       WHERE :project IS NULL OR uid IN (SELECT uid FROM observation WHERE project = :project) ORDER BY name""",
    lambda tx, row: insert_new(tx, "import_name", asdict(row)),
)
TABLES = (_NAMES,)


class Importer:
    def __init__(self, db: Database, writer: Writer, sections: Sequence[Exported[Any]]) -> None:
        self._db, self._writer, self._sections = db, writer, sections
        # A daemon that was killed during an import may have left a copy of the source, which is not redacted.
        for leftover in db.path.parent.glob(f"{self._scratch_prefix()}*"):
            shutil.rmtree(leftover, ignore_errors=True)

    def feature(self) -> Feature:
        return Feature({ImportJson: self.run, ImportEngram: self.run, ImportMem0: self.run})

    async def run(self, request: ImportJson | ImportEngram | ImportMem0, caller: Caller) -> Imported:
        known = {table.section: table.shape for table in self._sections}
        found: _Found
        try:
            if isinstance(request, ImportJson) and not request.path:
                found = await offload(sources.from_json, "the document", request.document, known)
            else:
                # Made and removed here, since the worker may be ended at any moment.
                with tempfile.TemporaryDirectory(prefix=self._scratch_prefix(), dir=self._db.path.parent) as scratch:
                    places = Path(caller.folder, request.path), Path(scratch)
                    if isinstance(request, ImportMem0):
                        found = await offload(memories.from_path, *places)
                    else:
                        found = await offload(sources.from_path, *places, known)
            if caller.source != "user" and isinstance(found, dict):
                # Its rows say whose words they are, and its lessons are given to agents as instructions.
                raise CortexError("an export of Cortex can be imported only with `cortexctl import`", "bad_file")
            return await self._db.write(self.load, found, caller.report)
        except CortexError as error:
            raise CortexError(f"{error}; nothing was imported", error.code) from None
        finally:
            heap.trim_soon()

    def _scratch_prefix(self) -> str:
        return f"{self._db.path.name}-importing-"

    def load(self, tx: Connection, found: _Found, report: Callable[[int, int], None]) -> Imported:
        left_out, warnings = Counter[str](), list[str]()
        if isinstance(found, shapes.Source):
            left_out, found = found.left_out, conversion.sections(tx, self._writer, found)
        elif isinstance(found, memories.Source):
            left_out, warnings, found = found.left_out, found.warnings, {"observations": found.notes}
        counts, done, total = Imported(left_out=dict(+left_out), warnings=warnings), 0, sum(map(len, found.values()))
        sessions_before = tx.value("SELECT count(*) FROM session")
        project_of = functools.cache(lambda name: names.canonical(tx, name) or None)
        for table in self._sections:
            section = found.get(table.section, [])
            for row in table.in_loading_order(tx, section):
                report(done := done + 1, total)
                placed = row if getattr(row, "project", None) is None else replace(row, project=project_of(row.project))
                try:
                    _tally(tx, counts, table.section, placed, table.load(tx, placed))
                except (CortexError, sqlite3.IntegrityError) as error:
                    cause = rows.fault(table.section, section.index(row), getattr(row, "id", None), error)
                    raise CortexError(cause, "bad_file") from None
        # A row may name a session that its source does not list.
        counts.sessions = tx.value("SELECT count(*) FROM session") - sessions_before
        if counts.observations >= _WORTH_COMPACTING:
            keywords.compact(tx)
        return counts


def _tally(db: Connection, counts: Imported, section: str, row: Any, outcome: Outcome) -> None:
    def count(into: dict[str, int], name: str) -> None:
        into[name] = into.get(name, 0) + 1

    match outcome, section:
        case "unplaced", _:
            count(counts.left_out, f"{section} of observations that the source lacks")
        case "known", _:
            counts.known += 1
        case "updated", _:
            counts.updated += 1
        case _, "observations":
            counts.observations += 1
            counts.renumbered += row.id not in (0, observations.id_of(db, row.uid))
            counts.deleted += row.state == "deleted"
            if row.state == "live":
                count(counts.projects, row.project or "")
            for name, number in (("revisions", len(row.revisions)), ("pins", int(row.pinned))):
                counts.other |= {name: counts.other.get(name, 0) + number} if number else {}
        case _, "prompts":
            counts.prompts += 1
        case _ if section != "sessions":
            count(counts.other, section)
