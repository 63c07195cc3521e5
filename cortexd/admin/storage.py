"""Whether the store's file and the disk under it can be trusted."""

import contextlib
import os
import shutil
from pathlib import Path

from cortexd.core import copies
from cortexd.core.database import RESTORE, Connection, Database
from cortexd.core.feature import Feature, Result

_LITTLE_ROOM = 100 << 20
# WAL needs shared memory and working locks, which these cannot be counted on for.
_REMOTE = ("nfs", "cifs", "smb", "9p", "afs", "ceph", "lustre", "vboxsf", "drvfs", "fuse.sshfs", "fuse.glusterfs")


def feature(db: Database) -> Feature:
    async def check_store(project: str | None) -> Result:
        if faults := await db.read(_faults):
            db.damage = f"{db.path} is damaged ({'; '.join(faults)}); {RESTORE}"
            return "error", f"{db.path} is damaged: {'; '.join(faults)}", f"Export what you can first. {RESTORE}."
        return "ok", f"SQLite finds no damage in {db.path}.", ""

    async def check_disk(project: str | None) -> Result:
        if not all(os.access(path, os.W_OK) for path in (db.path, db.path.parent)):
            return (
                "error",
                f"{db.path} cannot be written.",
                "Make it and its folder writable, and run `cortexctl stop`.",
            )
        if (kind := file_system(db.path, _mounts())).startswith(_REMOTE):
            cause = f"The store is on a network file system ({kind}), where SQLite can lose or damage data."
            return "warning", cause, "Move it to a local disk, and set CORTEX_HOME or database.path."
        free = shutil.disk_usage(db.path.parent).free
        if free < _LITTLE_ROOM:
            return "warning", f"Only {free >> 20:,} MiB are free for the store.", "Make room on its disk."
        return "ok", f"The store takes {db.path.stat().st_size / 1e6:,.1f} MB, and {free / 1e9:,.1f} GB are free.", ""

    return Feature(checks={"store": check_store}, vitals={"disk": check_disk})


def file_system(file: Path, mounts: str) -> str:
    """The type of the one that holds a file, by a table in the format of fstab."""
    rows = [line.split() for line in mounts.splitlines()]
    kinds = {Path(row[1].replace("\\040", " ")): row[2] for row in rows if len(row) > 2}
    return next((kinds[folder] for folder in file.resolve().parents if folder in kinds), "")


def _mounts() -> str:
    with contextlib.suppress(OSError):  # Only Linux has it.
        return Path("/proc/self/mounts").read_text(errors="replace")
    return ""


def _faults(db: Connection) -> list[str]:
    return copies.damage(db) or [
        f"a row of {table} refers to one that is gone" for table in sorted(set(db.column("PRAGMA foreign_key_check")))
    ]
