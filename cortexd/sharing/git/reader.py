"""Reading a repository's shared files: when `sync` asks, and when a pull brings new ones."""

import asyncio
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from cortex_client.errors import CortexError
from cortexd.admin.importing import Importer
from cortexd.core.database import Connection, Database
from cortexd.core.feature import Feature, Result
from cortexd.core.offload import offload
from cortexd.history.consent import Consent
from cortexd.memory.writer import Writer
from cortexd.sharing import shares
from cortexd.sharing.exchange import Exchange
from cortexd.sharing.git import checkouts, engram, files
from cortexd.sharing.git.checkouts import Checkout
from cortexd.sharing.shares import Reading

_LOOK_SECONDS = 5


class Reader:
    def __init__(self, db: Database, exchange: Exchange, writer: Writer, importer: Importer, consent: Consent) -> None:
        self._db, self._exchange, self._writer, self._importer, self._consent = db, exchange, writer, importer, consent
        self.turn, self._is_wanted = asyncio.Lock(), asyncio.Event()
        self._looked: dict[str, str | None] = {}

    def feature(self) -> Feature:
        return Feature(
            tasks={"sync": self._watch},
            vitals={"sync": lambda project: self._db.read(_check, project)},
            catch_up=self._look,
            turn=self.turn,
        )

    async def read_all(self, checkout: Checkout, report: Callable[[int, int], None]) -> Counter[str]:
        """For the holder of the turn. Files with a fault are tried again, and the checkout is watched from now on."""
        self._is_wanted.set()
        return await self._read(checkout, await self._due(checkout, with_faults=True), report)

    async def _due(self, checkout: Checkout, with_faults: bool) -> dict[str, str]:
        """The stamps of the files that are new or have changed."""
        project, place = checkout.project, checkout.folder
        stamps, read = (
            await asyncio.to_thread(stamps_of, checkout),
            await self._db.read(shares.readings, project, place),
        )
        if gone := list(read.keys() - stamps.keys()):
            await self._db.write(shares.drop_readings, project, place, gone)
        return unread(stamps, {name: one for name, one in read.items() if not (one.fault and with_faults)})

    async def _read(self, checkout: Checkout, due: dict[str, str], report: Callable[[int, int], None]) -> Counter[str]:
        """Counts what is new in each project."""
        project, received = checkout.project, Counter[str]()
        for number, (name, stamp) in enumerate(due.items()):
            report(number, len(due))
            if name == engram.FOLDER:
                new, fault = await self._read_engram(checkout)
            else:
                arrivals, fault = await offload(files.read, Path(checkout.folder, files.FOLDER, name))
                taken = await self._exchange.take(project, arrivals)
                new, fault = {project: taken.new}, fault or taken.faults.get(name, "")
            await self._db.write(shares.note_reading, project, checkout.folder, Reading(name, stamp, fault))
            received.update(new)
        return received

    async def _read_engram(self, checkout: Checkout) -> tuple[dict[str, int], str]:
        try:
            source = await offload(engram.read, Path(checkout.folder))
            return await self._db.write(engram.load, self._writer, self._importer, checkout.project, source), ""
        except CortexError as error:
            return {}, str(error).removeprefix(f"{Path(checkout.folder, engram.FOLDER)}/")

    async def _watch(self) -> None:
        while True:
            self._is_wanted.clear()
            await self._look()
            await (asyncio.sleep(_LOOK_SECONDS) if await self._db.read(checkouts.every) else self._is_wanted.wait())

    async def _look(self) -> None:
        async with self.turn:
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


def stamps_of(checkout: Checkout) -> dict[str, str]:
    """Engram's folder comes first, so that a note which a teammate has handed on from it is known."""
    worktree = Path(checkout.folder)
    of_engram = {engram.FOLDER: stamp} if (stamp := engram.stamp(worktree)) else {}
    return of_engram | files.stamps(worktree / files.FOLDER)


def unread(stamps: dict[str, str], read: dict[str, Reading]) -> dict[str, str]:
    return {name: stamp for name, stamp in stamps.items() if name not in read or read[name].stamp != stamp}


def faults_of(db: Connection, project: str, folder: str) -> list[str]:
    return [
        f"{Path(folder, '' if name == engram.FOLDER else files.FOLDER, name)}: {fault}"
        for name, fault in shares.faults(db, project, folder).items()
    ]


def _check(db: Connection, project: str | None) -> Result:
    synced = {(one.project, one.folder) for one in checkouts.every(db) if project in (None, one.project)}
    if faults := [fault for place in sorted(synced) for fault in faults_of(db, *place)]:
        remedy = "`cortexctl sync --status` lists them."
        return "warning", f"Shared files that cannot be read: {len(faults):,}. {faults[0]}.", remedy
    return "ok", "No shared file has a fault." if synced else "No project is shared through git.", ""
