"""Stores in this process, whose changes a test carries from one to another in any order."""

import json
from datetime import datetime, timedelta
from types import SimpleNamespace
from unittest import mock

import msgspec

from cortex_client import protocol as p
from cortexd import main
from cortexd.api.operations import Operations
from cortexd.core import database
from cortexd.core.database import Connection, Database
from cortexd.core.feature import Caller
from cortexd.core.settings import Search, Settings
from cortexd.history.consent import Consent
from cortexd.sharing import changes, log, shares


class Store:
    """Made inside an event loop. No background task runs."""

    def __init__(self, home, name):
        self.name, self.skew, self.project = name, timedelta(), None
        self.db = Database(home / name / "cortex.db", {"synchronous": "OFF"})
        consent = Consent(self.db, home / name)
        features, _ = main.assemble(self.db, Settings(search=Search(vector=False)), home / name, consent)
        self._operations = Operations(consent)
        for feature in features:
            self._operations.add(feature)
        (sync,) = (feature.operations[p.Sync] for feature in features if p.Sync in feature.operations)
        self._exchange = sync.__self__._exchange
        # A hard deletion would wait for the task that overwrites the file.
        sync.__self__._exchange._kinds.writer.erased = mock.AsyncMock()

    async def share(self, project):
        self.project = project
        await self.db.write(shares.start, project)
        await self.db.write(Connection.run, "UPDATE share SET seq = (SELECT coalesce(max(seq), 0) FROM change)")

    async def call(self, request):
        with self._own_clock():
            return await self._operations.reply(request, Caller("", "user", at_terminal=True))

    async def send(self):
        """What it has not sent yet, each as an author and JSON."""
        with self._own_clock():
            await self._exchange.follow(self.project)
        own = await self._exchange.unsent(self.project, ["wire"])
        await self.db.write(log.note_sent, list(own), "wire")
        return [(self.name, msgspec.json.encode(change)) for change in own.values()]

    async def receive(self, sent, is_sound=True):
        arrivals = [changes.arrival(json.loads(body), author, "wire", "row") for author, body in sent]
        with self._own_clock():
            taken = await self._exchange.take(self.project, arrivals)
        assert not [fault for fault in taken.faults.values() if is_sound or "Error: " in fault]
        return taken.new

    async def rows(self, sql, *values):
        return await self.db.read(lambda db: [tuple(row) for row in db.execute(sql, values)])

    def _own_clock(self):
        return mock.patch.object(database, "datetime", SimpleNamespace(now=lambda zone: datetime.now(zone) + self.skew))


async def settle(stores, wire):
    """Everyone gets all that was ever sent, until nobody has more to say."""
    for _ in range(6):
        for store in stores:
            await store.receive(wire)
        if not (new := [one for store in stores for one in await store.send()]):
            return
        wire += new
    raise AssertionError("the stores keep answering each other")
