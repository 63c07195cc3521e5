"""Project identity: which project a folder belongs to, and which projects a read covers."""

import itertools
import os
from pathlib import PurePosixPath

import msgspec

from cortex_client.errors import CortexError
from cortexd.core.database import Connection, Database
from cortexd.core.feature import Caller
from cortexd.core.redaction import redact
from cortexd.core.text import label
from cortexd.store import names, sessions
from cortexd.store.reach import Reach, normal_scope
from cortexd.store.repository import Place, locate


class Checkout(Place, frozen=True, kw_only=True):
    project: str


class Projects:
    def __init__(self, db: Database) -> None:
        self._db = db

    async def of(self, folder: str, recorded_remote: str | None = None, *, writing: bool = True) -> str:
        """The project of a folder. Merely reading in a folder that is no repository claims no name for it."""
        place, project, is_news = await self._db.read(_located, folder, recorded_remote)
        if is_news and (writing or place.kind == "repository"):
            return await self._db.write(_bind, place)
        return project

    async def owner(self, folder: str) -> str | None:
        """The project of the repository that holds a folder, if one does or did."""
        place, project, is_news = await self._db.read(_owner, folder)
        return await self._db.write(_bind, place) if is_news else project

    def owner_within(self, db: Connection, folder: str) -> str | None:
        """As `owner`, for a read that cannot wait for a write."""
        place, project, is_news = _owner(db, folder)
        if is_news:
            self._db.write_soon(_bind, place)
        return project

    def name_within(self, db: Connection, folder: str) -> str:
        return _identify(db, locate(folder))[0]

    async def for_write(self, named: str, caller: Caller, session_id: str = "") -> str | None:
        """A caller with no folder writes to the project of its session, or to none."""
        if named.strip():
            return await self._db.read(names.canonical, label("project", named))
        if caller.folder:
            return await self.of(caller.folder)
        session = await self._db.read(sessions.find, session_id.strip())
        return session.project if session else None

    async def reach(self, caller: Caller, named: str, everywhere: bool, scope: str = "", type: str = "") -> Reach:
        scope = normal_scope(scope) if scope.strip() else ""
        if named.strip() and everywhere:
            raise CortexError("give either a project or all projects, not both", "invalid")
        if named.strip():
            return Reach((await self._db.read(names.canonical, named),), scope=scope, type=type)
        if everywhere or not caller.folder:
            return Reach(None, scope=scope, type=type)
        current = await self.of(caller.folder, writing=False)
        spelt = tuple(caller.named_projects)
        others = await self._db.read(lambda db: {names.canonical(db, name) for name in spelt}) if spelt else set()
        return Reach((current, *sorted(others - {current})), with_shared=True, scope=scope, type=type)


def _located(db: Connection, folder: str, recorded_remote: str | None) -> tuple[Place, str, bool]:
    return (place := locate(folder, recorded_remote)), *_identify(db, place)


def _owner(db: Connection, folder: str) -> tuple[Place, str | None, bool]:
    if (place := locate(folder)).kind == "repository":
        return place, *_identify(db, place)
    known = _enclosing(db, place)
    return place, known.project if known else None, False


def _bind(tx: Connection, place: Place) -> str:
    project, _ = _identify(tx, place)
    names.ensure(tx, project)
    tx.run("DELETE FROM checkout WHERE folder = ?", place.folder)
    tx.insert("checkout", {**msgspec.structs.asdict(place), "project": project})
    return project


def _identify(db: Connection, place: Place) -> tuple[str, bool]:
    """The project of a place, and whether the store has yet to be told."""
    here = db.one(Checkout, "SELECT * FROM checkout WHERE folder = ?", place.folder)
    if here and not _replaced(here, place) and not _went_its_own_way(db, here, place):
        changed = (here.kind, here.remote, here.root_commit) != (place.kind, place.remote, place.root_commit)
        return here.project, changed and place.kind == "repository"
    if enclosing := _enclosing(db, place):
        return enclosing.project, False
    relative = _clone(db, place) or _moved(db, place)
    return relative.project if relative else _free_name(db, place), True


def _replaced(known: Checkout, place: Place) -> bool:
    """Whether an unrelated repository has taken the folder. A new remote or a rewritten history alone is not that."""
    other_history = bool(known.root_commit and place.root_commit) and known.root_commit != place.root_commit
    return other_history and known.remote != place.remote


def _went_its_own_way(db: Connection, known: Checkout, place: Place) -> bool:
    """A clone, as of a template, that joined a project of another name and now has a repository of its own."""
    if not (known.remote and place.remote) or known.remote == place.remote:
        return False
    has_company = db.value("SELECT count(*) FROM checkout WHERE project = ?", known.project) > 1
    was, now, folder, project = map(os.path.basename, (known.remote, place.remote, place.folder.lower(), known.project))
    return was != now and folder != project.lower() and bool(has_company)


def _enclosing(db: Connection, place: Place) -> Checkout | None:
    """For a folder that is gone: the repository that held it."""
    if place.kind != "recorded":
        return None
    sql = """SELECT * FROM checkout WHERE (kind = 'repository' OR remote IS NOT NULL)
             AND substr(? || '/', 1, length(folder) + 1) = folder || '/' ORDER BY length(folder) DESC"""
    return next((known for known in db.all(Checkout, sql, place.folder) if not os.path.exists(known.folder)), None)


def _clone(db: Connection, place: Place) -> Checkout | None:
    sql = "SELECT * FROM checkout WHERE ? IN (remote, folder) OR remote = ? LIMIT 1"
    return db.one(Checkout, sql, place.remote, place.folder)


def _moved(db: Connection, place: Place) -> Checkout | None:
    """Repositories made from one template share their first commit, so it counts only if the old folder is gone."""
    sql = "SELECT * FROM checkout WHERE root_commit = ? AND (remote IS NULL OR ? IS NULL)"
    related = db.all(Checkout, sql, place.root_commit, place.remote)
    return next((known for known in related if not os.path.exists(known.folder)), None)


def _free_name(db: Connection, place: Place) -> str:
    """`api`; if another folder has that name, `blue/api`; and so on."""
    parts = [part for part in PurePosixPath(redact(place.folder).removesuffix(".git")).parts if part != "/"] or ["root"]
    qualified = ("/".join(parts[-depth:]) for depth in range(1, len(parts) + 1))
    numbered = (f"{parts[-1]}-{number}" for number in itertools.count(2))
    checkouts = db.all(Checkout, "SELECT * FROM checkout")
    is_ambiguous = len({known.project for known in checkouts if os.path.basename(known.folder) == parts[-1]}) > 1
    taken = {known.project for known in checkouts if is_ambiguous or not _may_share(known, place)}
    # Engram names a project after its remote, so imported notes may be waiting under that name.
    imported = not names.find(db, parts[-1]) and place.remote and names.find(db, os.path.basename(place.remote))
    wanted = itertools.chain([imported] if imported and not _is_bound(checkouts, imported) else [], qualified, numbered)
    return next(project for name in wanted if (project := names.canonical(db, name)) not in taken)


def _is_bound(checkouts: list[Checkout], project: str) -> bool:
    return any(known.project == project for known in checkouts)


def _may_share(known: Checkout, place: Place) -> bool:
    """A folder known only from records may be a living one of its name, since moved, unless their remotes differ."""
    one_is_recorded = (known.kind == "recorded") != (place.kind == "recorded")
    return one_is_recorded and not (known.remote and place.remote)
