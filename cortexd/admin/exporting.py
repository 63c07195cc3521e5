"""Export: one JSON document, with a section for each table that is declared as exported and a line for each row."""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from typing import IO, Any

import msgspec

from cortex_client.protocol import Export, Prompt
from cortexd.admin.engram import objects
from cortexd.core.database import Connection, Database, now
from cortexd.core.feature import Caller, Feature
from cortexd.core.tables import Exported
from cortexd.store import names
from cortexd.store.tables import OF_PROJECT

FORMAT, VERSION = "cortex", 1
_PIECE_BYTES = 1 << 20
_REPORT_EVERY = 500


class Exporter:
    def __init__(self, db: Database, sections: Sequence[Exported[Any]]) -> None:
        self._db, self._sections = db, {table.section: table for table in sections}

    def feature(self) -> Feature:
        return Feature({Export: self.export})

    async def export(self, request: Export, caller: Caller) -> dict[str, int]:
        """Through a nameless file, so that a slow reader holds neither a snapshot nor much memory."""
        await self._db.settled()
        with tempfile.TemporaryFile(dir=self._db.path.parent) as spool:
            counts = await self._db.read(self._write, request, spool, caller)
            spool.seek(0)
            while piece := spool.read(_PIECE_BYTES):
                await caller.output(piece)
        return counts

    def _write(self, db: Connection, request: Export, file: IO[bytes], caller: Caller) -> dict[str, int]:
        project = names.one_or_all(db, request.project)
        head: dict[str, object]
        sections: dict[str, Iterable[object]]
        if request.format == "engram":
            head = {"version": objects.VERSION, "exported_at": objects.time(now())}
            sections = self._engrams(db, project)
        else:
            head = {"format": FORMAT, "version": VERSION, "exported_at": now()}
            sections = {name: table.dump(db, project) for name, table in self._sections.items()}
        total = sum(table.count(db, project) for name, table in self._sections.items() if name in sections)
        counts = dict.fromkeys(sections, 0)
        file.write(msgspec.json.encode(head)[:-1])
        for name, rows in sections.items():
            file.write(f',\n"{name}":['.encode())
            for row in rows:
                file.write((b",\n" if counts[name] else b"\n") + msgspec.json.encode(row))
                counts[name] += 1
                if counts[name] % _REPORT_EVERY == 0:
                    caller.report(sum(counts.values()), total)
            file.write(b"\n]" if counts[name] else b"]")
        file.write(b"}\n")
        return counts

    def _engrams(self, db: Connection, project: str | None) -> dict[str, Iterable[object]]:
        def prompts() -> Iterator[objects.Prompt]:
            for row in db.execute(f"SELECT * FROM prompt WHERE {OF_PROJECT} ORDER BY id", {"project": project}):
                yield objects.prompt(msgspec.convert(dict(row), Prompt))

        notes = (row for row in self._sections["observations"].dump(db, project) if row.kind == "note")
        return {
            "sessions": map(objects.session, self._sections["sessions"].dump(db, project)),
            "observations": map(objects.observation, notes),
            "prompts": prompts(),
        }
