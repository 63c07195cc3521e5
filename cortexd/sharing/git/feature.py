"""`sync`, and the reading of files that a pull brings afterwards."""

import asyncio
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from msgspec.structs import replace

from cortex_client import protocol as p
from cortex_client.errors import CortexError
from cortexd.admin.importing import Importer
from cortexd.core.database import Connection, Database
from cortexd.core.feature import Caller, Feature, Result
from cortexd.core.offload import offload
from cortexd.history.consent import Consent
from cortexd.memory.writer import Writer
from cortexd.sharing import log, shares
from cortexd.sharing.exchange import Exchange
from cortexd.sharing.git import checkouts, engram, files
from cortexd.sharing.git.checkouts import Checkout
from cortexd.sharing.shares import Reading
from cortexd.store.projects import Projects

_LOOK_SECONDS = 5
_WRITTEN = ""
"""The place of the readings that name this store's own files."""


class GitSync:
    def __init__(
        self, db: Database, projects: Projects, exchange: Exchange, writer: Writer, importer: Importer, consent: Consent
    ) -> None:
        self._db, self._projects, self._exchange, self._consent = db, projects, exchange, consent
        self._load_engram = lambda tx, project, source: engram.load(tx, writer, importer, project, source)
        self._turn, self._is_wanted = asyncio.Lock(), asyncio.Event()
        self._looked: dict[str, str | None] = {}

    def feature(self) -> Feature:
        return Feature(
            {p.Sync: self.sync},
            tasks={"sync": self._watch},
            vitals={"sync": lambda project: self._db.read(_check, project)},
            catch_up=self._look,
            turn=self._turn,
        )

    async def sync(self, request: p.Sync, caller: Caller) -> list[p.Synced]:
        async with self._turn:
            if request.action == "stop":
                return await self._stop(request, caller)
            return [await self._sync(one, request, caller) for one in await self._wanted(request, caller)]

    async def _named(self, request: p.Sync, caller: Caller) -> list[str]:
        reach = await self._projects.reach(caller, request.project, request.all_projects)
        if reach.projects:
            return [reach.projects[0]]
        return list(dict.fromkeys(one.project for one in await self._db.read(checkouts.every)))

    async def _wanted(self, request: p.Sync, caller: Caller) -> list[Checkout]:
        current, found = caller.folder and await self._projects.of(caller.folder, writing=False), []
        for project in await self._named(request, caller):
            here = await asyncio.to_thread(checkouts.at, project, caller.folder) if project == current else None
            try:
                found.append(here or await self._db.read(checkouts.find, project))
            except CortexError:
                if not request.all_projects:  # Among all, one whose repository is gone is passed over.
                    raise
        return found

    async def _stop(self, request: p.Sync, caller: Caller) -> list[p.Synced]:
        def stop(tx: Connection, project: str) -> p.Synced:
            if not checkouts.remove(tx, project):
                raise CortexError(
                    f"{project} is not synced; `cortexctl sync --status --all` lists what is", "not_found"
                )
            self._exchange.note(tx, caller, "stopped", project, files.FOLDER)
            return p.Synced(project, "", "", "off")

        return [await self._db.write(stop, project) for project in await self._named(request, caller)]

    async def _sync(self, checkout: Checkout, request: p.Sync, caller: Caller) -> p.Synced:
        project, folder = checkout.project, files.folder_in(Path(checkout.folder))
        done = p.Synced(project, str(folder), await asyncio.to_thread(checkouts.author, checkout), "off")
        was_shared = await self._db.read(checkouts.writes, project)
        is_known = checkout in await self._db.read(checkouts.every)
        done.passed_over = request.all_projects and not is_known
        is_wanted = request.action != "status" and not done.passed_over
        writes = (
            is_wanted and request.action == "sync" and (was_shared or (request.agreed and not request.all_projects))
        )
        if writes or (is_wanted and (request.action == "import" or request.all_projects)):
            await self._db.write(self._start, checkout, writes and not was_shared, caller)
            self._is_wanted.set()
            received = await self._read(checkout, await self._due(checkout, with_faults=True), caller.report)
            done.received, done.elsewhere = received.pop(project, 0), dict(+received)
        if writes:
            await self._write(checkout, done)
        return await self._described(checkout, done, with_preview=request.action != "import")

    def _start(self, tx: Connection, checkout: Checkout, is_first_write: bool, caller: Caller) -> None:
        checkouts.add(tx, checkout, is_first_write)
        if is_first_write:
            self._exchange.note(tx, caller, "started", checkout.project, files.FOLDER)

    async def _write(self, checkout: Checkout, done: p.Synced) -> None:
        await self._exchange.follow(checkout.project)
        while own := await self._exchange.unsent(checkout.project, await self._sound_files(checkout)):
            file = await asyncio.to_thread(files.write, Path(done.folder), done.author, list(own.values()))
            await self._db.write(_note_written, checkout, Reading(file.name, files.stamp(file)), list(own))
            done.sent += len(own)
            done.written.append(file.name)

    async def _sound_files(self, checkout: Checkout) -> list[str]:
        """What was in a file that is gone or damaged, or on another branch, is written again."""
        faults = await self._db.read(shares.faults, checkout.project, checkout.folder)
        return list((await asyncio.to_thread(_stamps, checkout)).keys() - faults.keys())

    async def _described(self, checkout: Checkout, done: p.Synced, with_preview: bool) -> p.Synced:
        project, read = checkout.project, await self._db.read(shares.readings, checkout.project, checkout.folder)
        stamps = await asyncio.to_thread(_stamps, checkout)
        done.unread = sum(name not in read or read[name].stamp != stamp for name, stamp in stamps.items())
        done.faults = await self._db.read(_faults, project, checkout.folder)
        if await self._db.read(checkouts.writes, project):
            await self._exchange.follow(project)
            unsent = await self._db.read(log.count_unsent, project, await self._sound_files(checkout))
            is_ignored = await asyncio.to_thread(checkouts.ignores, checkout, f"{files.FOLDER}/new.json")
            return replace(done, state="shared", unsent=unsent, is_ignored=is_ignored)
        is_read = any(one.project == project for one in await self._db.read(checkouts.every))
        preview = await self._exchange.preview(project) if with_preview else None
        return replace(done, state="reading" if is_read else "off", preview=preview)

    async def _due(self, checkout: Checkout, with_faults: bool) -> dict[str, str]:
        """The stamps of the files that are new or have changed."""
        project, place = checkout.project, checkout.folder
        stamps, read = await asyncio.to_thread(_stamps, checkout), await self._db.read(shares.readings, project, place)
        if gone := list(read.keys() - stamps.keys()):
            await self._db.write(shares.drop_readings, project, place, gone)
        known = {name: one.stamp for name, one in read.items() if not (one.fault and with_faults)}
        return {name: stamp for name, stamp in stamps.items() if known.get(name) != stamp}

    async def _read(self, checkout: Checkout, due: dict[str, str], report: Callable[[int, int], None]) -> Counter[str]:
        """Counts what is new in each project. This store's own files are only checked: it may have forgotten some."""
        project, received = checkout.project, Counter[str]()
        own = await self._db.read(shares.readings, project, _WRITTEN)
        for number, (name, stamp) in enumerate(due.items()):
            report(number, len(due))
            if name == engram.FOLDER:
                new, fault = await self._read_engram(checkout)
            else:
                arrivals, fault = await offload(files.read, Path(checkout.folder, files.FOLDER, name))
                taken = await self._exchange.take(project, [] if name in own else arrivals)
                new, fault = {project: taken.new}, fault or taken.faults.get(name, "")
            await self._db.write(shares.note_reading, project, checkout.folder, Reading(name, stamp, fault))
            received.update(new)
        return received

    async def _read_engram(self, checkout: Checkout) -> tuple[dict[str, int], str]:
        try:
            source = await offload(engram.read, Path(checkout.folder))
            return await self._db.write(self._load_engram, checkout.project, source), ""
        except CortexError as error:
            return {}, str(error).removeprefix(f"{Path(checkout.folder, engram.FOLDER)}/")

    async def _watch(self) -> None:
        while True:
            self._is_wanted.clear()
            await self._look()
            await (asyncio.sleep(_LOOK_SECONDS) if await self._db.read(checkouts.every) else self._is_wanted.wait())

    async def _look(self) -> None:
        async with self._turn:
            for checkout in await self._db.read(checkouts.every):
                stamp = await asyncio.to_thread(_stamp_of_all, checkout)
                if stamp not in (None, self._looked.get(checkout.folder)):
                    self._looked[checkout.folder] = stamp if await self._read_unasked(checkout) else None

    async def _read_unasked(self, checkout: Checkout) -> bool:
        """Only what is committed on a branch where the user has synced: git writes a stranger's files before HEAD.

        False if there may be more to read with no change to the folder, as when git has not finished.
        """
        if await self._consent.refusal(checkout.folder):
            return False
        due = await self._due(checkout, with_faults=False)
        sure = await asyncio.to_thread(checkouts.committed, checkout, files.FOLDER, engram.FOLDER) if due else set()
        paths = {name: engram.MANIFEST if name == engram.FOLDER else f"{files.FOLDER}/{name}" for name in due}
        await self._read(checkout, {name: due[name] for name in due if paths[name] in sure}, lambda done, total: None)
        return sure >= {*paths.values()} and not await self._db.read(shares.faults, checkout.project, checkout.folder)


def _stamp_of_all(checkout: Checkout) -> str | None:
    """None while another branch is checked out."""
    worktree = Path(checkout.folder)
    return f"{files.stamp(worktree / files.FOLDER)} {engram.stamp(worktree)}" if checkout.is_checked_out() else None


def _stamps(checkout: Checkout) -> dict[str, str]:
    """Engram's folder comes first, so that a note which a teammate has handed on from it is known."""
    worktree = Path(checkout.folder)
    of_engram = {engram.FOLDER: stamp} if (stamp := engram.stamp(worktree)) else {}
    return of_engram | files.stamps(worktree / files.FOLDER)


def _note_written(tx: Connection, checkout: Checkout, file: Reading, ids: list[int]) -> None:
    log.note_sent(tx, ids, file.name)
    for place in (checkout.folder, _WRITTEN):
        shares.note_reading(tx, checkout.project, place, file)


def _faults(db: Connection, project: str, folder: str) -> list[str]:
    return [
        f"{Path(folder, '' if name == engram.FOLDER else files.FOLDER, name)}: {fault}"
        for name, fault in shares.faults(db, project, folder).items()
    ]


def _check(db: Connection, project: str | None) -> Result:
    synced = {(one.project, one.folder) for one in checkouts.every(db) if project in (None, one.project)}
    if faults := [fault for place in sorted(synced) for fault in _faults(db, *place)]:
        remedy = "`cortexctl sync --status` lists them."
        return "warning", f"Shared files that cannot be read: {len(faults):,}. {faults[0]}.", remedy
    return "ok", "No shared file has a fault." if synced else "No project is shared through git.", ""
