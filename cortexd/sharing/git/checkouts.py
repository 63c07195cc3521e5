"""Where a project is synced: the worktrees and branches in which the user has run `sync`."""

import getpass
from pathlib import Path

from msgspec import Struct

from cortex_client.errors import CortexError
from cortexd.core.database import Connection
from cortexd.core.text import storable
from cortexd.sharing import changes, shares
from cortexd.store import repository

_COMPARISON = (("ls-tree", "-r"), ("--no-optional-locks", "diff", "--no-ext-diff"))


class Checkout(Struct, frozen=True):
    project: str
    folder: str
    branch: str

    def is_checked_out(self) -> bool:
        return bool(self.branch) and at(self.project, self.folder) == self


def at(project: str, folder: str) -> Checkout | None:
    top = repository.top_of(folder)
    return Checkout(project, storable(str(top)), repository.branch_of(folder) or "") if top else None


def find(db: Connection, project: str) -> Checkout:
    """For a project that is not the current folder's: where it was synced last, or else a repository of its."""
    synced = "SELECT folder FROM share_checkout WHERE project = ? ORDER BY rowid DESC"
    known = "SELECT folder FROM checkout WHERE project = ? AND kind = 'repository' ORDER BY rowid DESC"
    for folder in (*db.column(synced, project), *db.column(known, project)):
        if (found := at(project, folder)) and found.folder == folder:
            return found
    raise CortexError(f"{project} has no git repository that Cortex knows; run this in one", "not_found")


def every(db: Connection) -> list[Checkout]:
    return db.all(Checkout, "SELECT * FROM share_checkout ORDER BY project, rowid")


def writes(db: Connection, project: str) -> bool:
    return bool(db.value("SELECT writes_files FROM share WHERE project = ?", project))


def add(tx: Connection, checkout: Checkout, is_written: bool) -> None:
    shares.start(tx, checkout.project)
    tx.run("REPLACE INTO share_checkout VALUES (?, ?, ?)", checkout.project, checkout.folder, checkout.branch)
    tx.run("UPDATE share SET writes_files = writes_files OR ? WHERE project = ?", is_written, checkout.project)


def remove(tx: Connection, project: str) -> bool:
    """False if it had none."""
    for folder in (folders := tx.column("DELETE FROM share_checkout WHERE project = ? RETURNING folder", project)):
        shares.drop_readings(tx, project, folder)
    tx.run("UPDATE share SET writes_files = FALSE WHERE project = ?", project)
    shares.stop_if_unused(tx, project)
    return bool(folders)


def author(checkout: Checkout) -> str:
    return changes.known_as(repository.git(Path(checkout.folder), "config", "user.name") or getpass.getuser())


def committed(checkout: Checkout, *folders: str) -> set[str]:
    """The paths of the files there that are as the branch's last commit has them."""
    given = "--name-only", "-z", f"refs/heads/{checkout.branch}", "--", *folders
    listed, changed = (repository.git(Path(checkout.folder), *command, *given) for command in _COMPARISON)
    return set() if changed is None else set((listed or "").split("\0")) - set(changed.split("\0"))


def ignores(checkout: Checkout, path: str) -> bool:
    return bool(repository.git(Path(checkout.folder), "check-ignore", "--", path))
