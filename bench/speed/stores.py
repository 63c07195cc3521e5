"""Stores of synthetic notes, loaded by `cortexctl import` and kept in a folder for the next run."""

import contextlib
import functools
import shutil
import sqlite3

from bench.speed import notes
from tests.sandbox import Sandbox

MOST_EMBEDDED = 5000
"""Embedding takes 10 to 20 ms for a note, so the vectors of a larger store are synthetic."""
_LENDERS = 1000
_IMPORTED_AT_A_TIME = 25_000
_FILE = "cortex.db"


def vectors_of(size):
    return "real" if size <= MOST_EMBEDDED else "synthetic"


@contextlib.contextmanager
def loaded(kept, size):
    """A sandbox with default settings and a copy of the store. No daemon runs in it yet."""
    with contextlib.closing(Sandbox()) as box:
        _copy(_built(kept, size), box.store / _FILE)
        with contextlib.closing(sqlite3.connect(box.store / _FILE)) as db, db:
            db.execute("DELETE FROM schedule")  # Or a store that was kept overnight would begin with its backup.
            if size > MOST_EMBEDDED:
                _lend_vectors(db, _built(kept, _LENDERS))
        del box.env["CORTEX_SEARCH_VECTOR"]  # Only the tests switch it off.
        yield box


def _lend_vectors(db, lender):
    """The synthetic vectors: each note gets the real one of some other note."""
    db.execute("ATTACH ? AS lender", (str(lender),))
    rest = ", ".join(f"lent.{column[1]}" for column in db.execute("PRAGMA table_info(vector)").fetchall()[1:])
    db.execute(
        f"""REPLACE INTO main.vector SELECT id, {rest} FROM main.observation
            CROSS JOIN lender.vector AS lent ON lent.observation_id = id % {_LENDERS} + 1"""
    )


@functools.cache
def _built(kept, size):
    """It grows from the largest that is kept, and is brought up to today's format and model."""
    have = max((int(file.stem) for file in kept.glob("*.db") if int(file.stem) <= size), default=0)
    with contextlib.closing(Sandbox()) as box:
        if have:
            _copy(kept / f"{have}.db", box.store / _FILE)
            box.run("cortexctl", "migrate", "up")  # Its backup of a large store takes longer than a client waits.
        if size <= MOST_EMBEDDED:
            del box.env["CORTEX_SEARCH_VECTOR"]
        for start in range(have, size, _IMPORTED_AT_A_TIME):
            numbers = range(start, min(start + _IMPORTED_AT_A_TIME, size))
            box.load(*(notes.note(number) | {"id": number + 1} for number in numbers))
        box.run("cortexctl", "wait")
        assert box.ctl("stats")["observations"] == size
        box.run("cortexctl", "stop")
        kept.mkdir(parents=True, exist_ok=True)
        return shutil.move(box.store / _FILE, kept / f"{size}.db")


def _copy(source, target):
    target.parent.mkdir(0o700, exist_ok=True)
    shutil.copy(source, target)
