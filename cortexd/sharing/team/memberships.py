"""The rows that say which hub a project has joined, and how far it has been read."""

from msgspec import Struct

from cortexd.core.database import Connection
from cortexd.sharing import log, shares
from cortexd.sharing.shares import Reading
from cortexd.sharing.team.rows import Row


class Membership(Struct, frozen=True):
    project: str
    url: str
    name: str

    def place(self) -> str:
        return f"{self.url} {self.name}"


def every(db: Connection) -> list[Membership]:
    return db.all(Membership, "SELECT * FROM share_hub ORDER BY project")


def of(db: Connection, project: str) -> Membership | None:
    return db.one(Membership, "SELECT * FROM share_hub WHERE project = ?", project)


def add(tx: Connection, new: Membership) -> None:
    shares.start(tx, new.project)
    tx.run("INSERT INTO share_hub (project, url, name) VALUES (?, ?, ?)", new.project, new.url, new.name)


def remove(tx: Connection, old: Membership) -> None:
    start_over(tx, old)
    tx.run("DELETE FROM share_hub WHERE project = ?", old.project)
    shares.stop_if_unused(tx, old.project)


def last_read(db: Connection, one: Membership) -> tuple[int, str | None]:
    """The number of a row, and when it was written."""
    row = db.execute("SELECT seq, written_at FROM share_hub WHERE project = ?", (one.project,)).fetchone()
    return (row["seq"], row["written_at"]) if row else (0, None)


def note_read(tx: Connection, one: Membership, last: Row, faults: dict[str, str]) -> None:
    sql = "UPDATE share_hub SET (seq, written_at) = (?1, ?2) WHERE project = ?3 AND seq < ?1"
    tx.run(sql, last.seq, last.written_at, one.project)
    for name, fault in faults.items():
        shares.note_reading(tx, one.project, one.place(), Reading(name, fault=fault))


def start_over(tx: Connection, one: Membership) -> None:
    """All is read and sent again, which adds nothing twice."""
    tx.run("UPDATE share_hub SET seq = 0, written_at = NULL WHERE project = ?", one.project)
    log.forget_copies(tx, one.project, one.place())
    shares.drop_readings(tx, one.project, one.place())
