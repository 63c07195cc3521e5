"""Keeps one project in step with its hub, in the background. Nothing else ever waits for the hub."""

import asyncio
import contextlib
import logging
import random
from typing import TYPE_CHECKING

from cortex_client import protocol as p
from cortex_client.errors import CortexError
from cortexd.core.database import Database, batches, now
from cortexd.core.log import describe
from cortexd.core.offload import offload
from cortexd.history.consent import Consent
from cortexd.sharing import log, shares
from cortexd.sharing.exchange import Exchange
from cortexd.sharing.team import logins, memberships, rows
from cortexd.sharing.team.logins import Passwords
from cortexd.sharing.team.memberships import Membership
from cortexd.sharing.team.rows import Row

if TYPE_CHECKING:
    from cortexd.sharing.team.hub import Hub

_log = logging.getLogger(__name__)

_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.5, 60.0
# A connection that has died in silence, as in sleep, is found out by asking.
_QUIET_SECONDS = 60
# So that a burst of writes is one push.
_GATHER_SECONDS = 0.1
# Up to this much is read in a thread, since the worker process may be busy or have to start.
_READ_IN_PLACE = 50_000
_RETRIED_AT_A_TIME = 20
_PAUSED_SECONDS = 2


class Link:
    def __init__(
        self, db: Database, exchange: Exchange, passwords: Passwords, consent: Consent, membership: Membership
    ) -> None:
        self._db, self._exchange, self._passwords, self._membership = db, exchange, passwords, membership
        self._consent = consent
        self.status = p.Team(membership.project, membership.url, membership.name, "connecting")
        self.has_tried = asyncio.Event()
        """It has caught up once, or failed."""
        self.progress = 0, 0
        self._woken, self._hub_has_news = asyncio.Event(), True
        self._ask_at = 0.0

    async def run(self) -> None:
        """Returns once the project has this hub no more."""
        loop, pause = asyncio.get_running_loop(), _FIRST_PAUSE_SECONDS

        def on_write() -> None:
            loop.call_soon_threadsafe(self._woken.set)

        self._db.on_write.add(on_write)
        try:
            while await self._is_wanted():
                synced_at = self.status.synced_at
                if await self._connect():
                    return
                has_worked = self.status.synced_at != synced_at
                pause = _FIRST_PAUSE_SECONDS if has_worked else min(2 * pause, _LONGEST_PAUSE_SECONDS)
                await asyncio.sleep(pause * random.uniform(0.5, 1))  # Or a whole team would come back at once.
        finally:
            self._db.on_write.discard(on_write)
            self.has_tried.set()

    async def _is_wanted(self) -> bool:
        return await self._db.read(memberships.of, self._membership.project) == self._membership

    async def _connect(self) -> bool:
        """False if it has ended in a fault."""
        url = self._membership.url
        try:
            async with await logins.connect(url, await self._passwords.of(url)) as hub:
                await self._serve(hub)
        except Exception as error:
            if (cause := describe(error)) != self.status.error:
                _log.warning(
                    "team %s: %s", self._membership.project, cause, exc_info=not isinstance(error, CortexError)
                )
            self.status.state, self.status.error = "offline", cause
            self.has_tried.set()
            return False
        return True

    async def _serve(self, hub: "Hub") -> None:
        await hub.listen(await self._take_seat(hub), self._hear)
        await self._resume(hub)
        self._hub_has_news, pushed_at = True, None
        while await self._is_wanted():
            if self._consent.paused():
                self.status.state = "paused"
                self.has_tried.set()
                await asyncio.sleep(_PAUSED_SECONDS)
                continue
            self._woken.clear()
            if self._hub_has_news:
                self._hub_has_news = False
                await self._pull(hub)
            await self._exchange.follow(self._membership.project)
            if (latest := await self._db.read(log.latest)) != pushed_at:
                await self._push(hub)
                pushed_at = latest
            self.status.state, self.status.error, self.status.synced_at = "connected", "", now()
            self.has_tried.set()
            await self._rest(hub)

    def _hear(self) -> None:
        self._hub_has_news = True
        self._woken.set()

    async def _take_seat(self, hub: "Hub") -> rows.Seat:
        seat = await hub.seat(self._membership.name)
        self.status.role, self.status.members = seat.role, seat.members
        return seat

    async def _rest(self, hub: "Hub") -> None:
        clock = asyncio.get_running_loop().time
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout_at(self._ask_at):
                await self._woken.wait()
        if clock() >= self._ask_at:
            await self._take_seat(hub)
            self._hub_has_news, self._ask_at = True, clock() + _QUIET_SECONDS
        await asyncio.sleep(_GATHER_SECONDS)

    async def _resume(self, hub: "Hub") -> None:
        """A hub that was restored from a backup has lost rows, and gives their numbers to others."""
        one = self._membership
        seq, written_at = await self._db.read(memberships.last_read, one)
        if seq and [row.written_at for row in await hub.rows(one.name, [seq])] != [written_at]:
            await self._db.write(memberships.start_over, one)
            seq = 0
        self.progress = 0, await hub.count(one.name, seq)
        self._ask_at = asyncio.get_running_loop().time() + _QUIET_SECONDS
        for names in batches(list(await self._db.read(shares.faults, one.project, one.place())), _RETRIED_AT_A_TIME):
            faults = await self._take(await self._read(await hub.rows(one.name, list(map(int, names)))))
            await self._db.write(shares.drop_readings, one.project, one.place(), list(names - faults.keys()))

    async def _pull(self, hub: "Hub") -> None:
        """The next rows are fetched and read while the last are taken."""
        one = self._membership

        async def fetch(after: int) -> rows.Read:
            return await self._read(await hub.pull(one.name, after))

        async def take(read: rows.Read) -> None:
            await self._db.write(memberships.note_read, one, read.rows[-1], await self._take(read))
            self.progress = self.progress[0] + len(read.rows), self.progress[1]

        read = await fetch((await self._db.read(memberships.last_read, one))[0])
        while read.rows:
            read, _ = await asyncio.gather(fetch(read.rows[-1].seq), take(read))

    async def _read(self, pulled: list[Row]) -> rows.Read:
        is_small = sum(len(row.body or "") for row in pulled) <= _READ_IN_PLACE
        run = asyncio.to_thread if is_small else offload
        return await run(rows.read, pulled, self._membership.place())

    async def _take(self, read: rows.Read) -> dict[str, str]:
        taken = await self._exchange.take(self._membership.project, read.arrivals)
        self.status.received += taken.new
        return read.faults | taken.faults

    async def _push(self, hub: "Hub") -> None:
        one = self._membership
        while own := await self._exchange.unsent(one.project, [one.place()]):
            await hub.push(one.name, list(own.values()))
            await self._db.write(log.note_sent, list(own), one.place())
            self.status.sent += len(own)
