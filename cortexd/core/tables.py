"""What becomes of each table in an export. Every table is declared by the package that owns it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Generic, Literal, TypeVar

import msgspec
from msgspec import Struct

from cortexd.core.database import Connection

Row = TypeVar("Row", bound=Struct)
Outcome = Literal["added", "updated", "known", "unplaced"]
"""`unplaced`: it refers to an observation that neither the file nor the store has."""


@dataclass(frozen=True)
class Derived:
    """Built again from other tables."""

    table: str


@dataclass(frozen=True)
class Local:
    """Means something only in this store, or on this machine."""

    table: str


@dataclass(frozen=True)
class Exported(Generic[Row]):
    """A section of the export. Sections are loaded in the order in which the features declare them."""

    table: str
    section: str
    shape: type[Row]
    """A row in the file. It names observations by uid, since ids differ between stores."""
    select: str
    """Gives the shape's fields. `:project` is the one that was asked for, or NULL for the whole store."""
    load: Callable[[Connection, Row], Outcome]
    nested: tuple[str, ...] = ()
    """Other tables that travel inside these rows, each as a column of JSON under its plural."""
    in_loading_order: Callable[[Connection, list[Row]], list[Row]] = lambda db, rows: rows

    def count(self, db: Connection, project: str | None) -> int:
        return int(db.execute(f"SELECT count(*) FROM ({self.select})", {"project": project}).fetchone()[0])

    def dump(self, db: Connection, project: str | None) -> Iterator[Row]:
        for found in db.execute(self.select, {"project": project}):
            row = dict(found)
            row |= {f"{table}s": msgspec.json.decode(row[f"{table}s"]) for table in self.nested}
            yield msgspec.convert(row, self.shape, strict=False)


Table = Derived | Local | Exported[Any]

CORE: tuple[Table, ...] = (Local("job"), Local("schedule"))


def insert_new(tx: Connection, table: str, row: dict[str, Any]) -> Outcome:
    return "added" if tx.insert(table, row, "DO NOTHING") else "known"
