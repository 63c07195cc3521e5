"""The store's format: a numbered script for each step up, and in `down/` one for the step back."""

import sqlite3
from pathlib import Path

from cortex_client.errors import CortexError

SCRIPTS = Path(__file__).with_name("migrations")


def current(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def latest(folder: Path = SCRIPTS) -> int:
    return len(list(folder.glob("*.sql")))


def up(connection: sqlite3.Connection, folder: Path = SCRIPTS) -> None:
    """Apply each script that the store has not had, in a transaction of its own."""
    version = _known_version(connection, folder)
    for number, script in enumerate(sorted(folder.glob("*.sql"))[version:], version + 1):
        _apply(connection, script, number)


def down(connection: sqlite3.Connection) -> None:
    version = _known_version(connection, SCRIPTS)
    if not (script := _way_down(version)):
        raise CortexError(f"the store has format {version}, and there is no earlier one")
    _apply(connection, script, version - 1)


def down_takes(version: int) -> str | None:
    """What the step back from a format removes, as the first line of its script says."""
    script = _way_down(version)
    return script.read_text().partition("\n")[0].removeprefix("-- ") if script else None


def _way_down(version: int) -> Path | None:
    return next(SCRIPTS.glob(f"down/{version:04}_*.sql"), None)


def _known_version(connection: sqlite3.Connection, folder: Path) -> int:
    if (version := current(connection)) > (known := latest(folder)):
        raise CortexError(f"the store has format {version}, and this Cortex knows up to {known}; upgrade Cortex")
    return version


def _apply(connection: sqlite3.Connection, script: Path, version: int) -> None:
    with connection:
        connection.executescript(f"BEGIN IMMEDIATE; {script.read_text()}; PRAGMA user_version = {version}")
