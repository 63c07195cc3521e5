"""`cortexctl migrate`, run as a process of its own: a daemon brings the store to the latest format as it starts."""

import contextlib
import os
import sqlite3
from pathlib import Path

from cortex_client import launch
from cortex_client.errors import CortexError
from cortex_client.protocol import Format
from cortexd.core import migration, settings
from cortexd.core.database import Connection, now


def run(home: Path, action: str) -> Format:
    path, backup = settings.load(home, os.environ).database.file(home), None
    if action != "up" and not path.exists():
        return Format(str(path), 0, migration.latest(), None)
    try:
        if action != "status":
            for folder in (home, path.parent):
                folder.mkdir(parents=True, exist_ok=True)
            if launch.take_lock(str(home)) is None:  # Held until this process ends.
                raise CortexError("a client has started the daemon again; close the agents and try once more")
        with contextlib.closing(Connection(path)) as db:
            if action == "up":
                migration.up(db)
            elif action == "down":
                backup = _backed_up(db, home) if migration.down_takes(migration.current(db)) else None
                migration.down(db)
            version = migration.current(db)
    except (OSError, sqlite3.Error) as error:
        raise CortexError(f"cannot migrate {path}: {error}") from None
    return Format(str(path), version, migration.latest(), migration.down_takes(version), backup)


def _backed_up(db: Connection, home: Path) -> str:
    (folder := home / "backups").mkdir(exist_ok=True)
    file = str(folder / f"format-{migration.current(db)}-{now():%Y%m%dT%H%M%S.%f}.db")
    db.run("VACUUM INTO ?", file)
    return file
