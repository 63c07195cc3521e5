"""Which projects are shared, how far each has been followed, and what could not be read."""

from msgspec import Struct

from cortexd.core.database import Connection
from cortexd.core.tables import Local, Table
from cortexd.store import counts, names

_LOCAL = "share share_checkout share_hub share_reading share_said share_copy shared_item shared_change"
TABLES: tuple[Table, ...] = (counts.TABLE, *map(Local, _LOCAL.split()))


class Reading(Struct, frozen=True):
    name: str
    stamp: str = ""
    fault: str = ""


def start(tx: Connection, project: str) -> None:
    names.ensure(tx, project)
    tx.insert("share", {"project": project}, "DO NOTHING")


def stop_if_unused(tx: Connection, project: str) -> None:
    """Its items stay, so that it takes up where it left off if it is shared again."""
    ways = "SELECT project FROM share_checkout UNION ALL SELECT project FROM share_hub"
    tx.run(f"DELETE FROM share WHERE project = ? AND project NOT IN ({ways})", project)


def is_behind(db: Connection, project: str) -> bool:
    return bool(db.value("SELECT seq < (SELECT max(seq) FROM change) FROM share WHERE project = ?", project))


def readings(db: Connection, project: str, place: str) -> dict[str, Reading]:
    sql = "SELECT * FROM share_reading WHERE project = ? AND place = ? ORDER BY name"
    return {one.name: one for one in db.all(Reading, sql, project, place)}


def note_reading(tx: Connection, project: str, place: str, reading: Reading) -> None:
    """Unless its sharing has been stopped meanwhile."""
    sql = "INSERT INTO share_reading SELECT project, ?, ?, ?, ? FROM share WHERE project = ?"
    tx.run(sql, place, reading.name, reading.stamp, reading.fault, project)


def drop_readings(tx: Connection, project: str, place: str, names: list[str] | None = None) -> None:
    sql = "DELETE FROM share_reading WHERE project = ? AND place = ? AND name = coalesce(?, name)"
    tx.executemany(sql, ((project, place, name) for name in ([None] if names is None else names)))


def faults(db: Connection, project: str, place: str) -> dict[str, str]:
    sql = "SELECT name, fault FROM share_reading WHERE project = ? AND place = ? AND fault != '' ORDER BY rowid"
    return dict(db.execute(sql, (project, place)).fetchall())
