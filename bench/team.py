"""A team on a real PostgreSQL. Run it with: .venv/bin/python -m bench.team [--members N --changes N --lessons N]

A simulated member has its own role, connection and wrong clock. It pushes and pulls with the daemon's own client, and
holds in memory what stands of each part, by the daemon's order; it has no store. One real daemon takes part throughout
and edits too, and another joins at the end. It exits 1 unless all of them have the same notes.
"""

import argparse
import asyncio
import contextlib
import json
import random
import sqlite3
import sys
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import msgspec

from bench.speed import notes
from bench.speed.timing import spread, timed
from cortex_client import CortexError
from cortex_client import protocol as p
from cortexd.core.database import now
from cortexd.sharing import changes
from cortexd.sharing.changes import STATE, TEXT, Change, Count, Note, State
from cortexd.sharing.team import hub
from tests.full.postgres import Postgres
from tests.sandbox import Sandbox, eventually
from tests.transcripts import Transcript

NAME = "ledger"
MIX = {"save": 60, "edit": 25, "verdict": 10, "delete": 4, "restore": 1}
# Edits go to the latest notes, so that many of them are concurrent.
LATEST = 500
PUSHED_AT_A_TIME = 20
DECODER = msgspec.json.Decoder(Change)


class Simulated:
    def __init__(self, number):
        self.role, self._chance = f"member{number}", random.Random(number)
        self._skew = timedelta(hours=self._chance.uniform(-48, 48))
        self._standing, self._notes, self._seq = {}, [], 0

    async def work(self, link, count):
        while count:
            own = [self._change() for _ in range(min(count, PUSHED_AT_A_TIME))]
            await link.push(NAME, own)
            await self.pull(link)
            count -= len(own)

    async def pull(self, link):
        while rows := await link.pull(NAME, self._seq):
            self._seq = rows[-1].seq
            for row in rows:
                self._meet(DECODER.decode(row.body))

    def live(self):
        states = {uid: self._standing.get((uid, STATE), ((), "live"))[1] for uid in self._notes}
        return {uid: self._standing[uid, TEXT][1] for uid, state in states.items() if state == "live"}

    def _meet(self, change):
        says, key = change.says, (change.uid, change.says.part())
        order = says.rank(), change.at, change.own_uid()
        if isinstance(says, Note) and key not in self._standing:
            self._notes.append(change.uid)
        if key not in self._standing or order > self._standing[key][0]:
            self._standing[key] = order, hash(says.content) if isinstance(says, Note) else getattr(says, "state", None)

    def _change(self):
        chance, wall = self._chance, now() + self._skew
        (what,) = chance.choices(list(MIX), list(MIX.values())) if self._notes else ["save"]
        uid = uuid.uuid4().hex if what == "save" else chance.choice(self._notes[-LATEST:])
        if what in ("save", "edit"):
            says = Note(type="decision", title=notes.words(chance, 6), content=notes.words(chance, 60), created_at=wall)
        elif what == "verdict":
            says = Count(of="verdict", what="helped", occasion=uuid.uuid4().hex)
        else:
            says = State(state="deleted" if what == "delete" else "live")
        last = self._standing.get((uid, says.part()))
        self._meet(change := Change(says, uid, changes.after(last and last[0][1], wall)))
        return change


class Team:
    def __init__(self, stack):
        self._stack, self.server = stack, stack.enter_context(contextlib.closing(Postgres()))
        self.database = self.server.add_database()

    def daemon(self, role):
        box = self._stack.enter_context(contextlib.closing(Sandbox()))
        del box.env["CORTEX_SEARCH_VECTOR"]
        box.run("cortexctl", "wait")
        return box, lambda: box.client().call(p.JoinTeam(*self.login(role), name=NAME, agreed=True))

    def login(self, role):
        return self.server.url(self.server.add_role(role), self.database), self.server.passwords[role]

    def rows(self):
        return self.server.sql(self.database, "SELECT count(*) FROM cortex.change")[0][0]


def lessons(ana, ben, count):
    """From asking one daemon to read a transcript until the other lists its lesson."""
    there, times = ben.client(), []
    for number in range(count):
        name = "".join(chr(ord("a") + int(digit)) for digit in f"{number:03}")
        session = Transcript(ana.home / "history", ana.folder, live=True)
        session.fails(f"make check-{name}", f"make: *** No rule to make target 'check-{name}'.  Stop.", 2)
        session.passes(f"make -C {name} check-{name}")
        start = time.perf_counter()
        ana.client().call(p.Ingest([str(session.path)]))
        eventually(lambda known=number: len(there.call(p.ListLessons())) > known)
        times.append(1000 * (time.perf_counter() - start))
    return spread(times) | {"max": round(max(times))}


async def crowd(logins, members, count, meanwhile):
    async with contextlib.AsyncExitStack() as held:
        links = {one: await held.enter_async_context(hub.connected(*logins[one.role])) for one in members}
        work = asyncio.gather(*(one.work(link, count // len(members)) for one, link in links.items()))
        await asyncio.gather(work, asyncio.to_thread(meanwhile, work.done))
        await asyncio.gather(*(one.pull(link) for one, link in links.items()))


def edits(client, is_done):
    chance = random.Random(0)
    while not is_done():
        for note in client.call(p.ListObservations(kind="note", limit=1)):
            with contextlib.suppress(CortexError):  # It has been deleted meanwhile.
                client.call(p.Update(note.id, content=notes.words(chance, 60)))
        time.sleep(0.5)
    eventually(lambda: not client.call(p.ListTeams())[0].unsent, 600)


def live(box):
    with contextlib.closing(sqlite3.connect(f"file:{box.store}/cortex.db?mode=ro", uri=True)) as db:
        rows = db.execute(
            "SELECT uid, content FROM observation WHERE (kind, state, project) = ('note', 'live', ?)", [NAME]
        )
        return {uid: hash(content) for uid, content in rows}


def catching_up(box, join):
    """With how long a search and a save in another project take meanwhile."""
    client, chance, searches, saves = box.client(), random.Random(0), [], []
    with ThreadPoolExecutor(1) as thread:
        joining = thread.submit(timed, join)
        while not joining.done():
            searches.append(timed(client.call, p.Search(notes.words(chance, 6)))[0])
            saves.append(timed(client.call, p.Save(*(notes.words(chance, n) for n in (6, 60)), project="own"))[0])
            time.sleep(0.25)
    return {"seconds": round(joining.result()[0] / 1000, 1), "search_ms": spread(searches), "save_ms": spread(saves)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in {"members": 50, "changes": 100_000, "lessons": 30}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    given = parser.parse_args()
    with contextlib.ExitStack() as stack:
        team, members = Team(stack), [Simulated(number) for number in range(given.members)]
        logins = {role: team.login(role) for role in ("ana", "ben", "cy", *(one.role for one in members))}
        (ana, ana_joins), (ben, ben_joins) = team.daemon("ana"), team.daemon("ben")
        ana.client().call(p.InitTeam(*team.login("lead"), name=NAME, add=tuple(logins)))
        ana_joins(), ben_joins()
        print(json.dumps({"lesson_ms": lessons(ana, ben, given.lessons)}), flush=True)
        ben.run("cortexctl", "stop")
        start = time.monotonic()
        asyncio.run(crowd(logins, members, given.changes, lambda is_done: edits(ana.client(), is_done)))
        first, *others = (one.live() for one in members)
        ana_joins()  # It returns once she has caught up.
        agree = {"simulated": 1 + others.count(first), "daemon": live(ana) == first}
        ((size,),) = team.server.sql(team.database, "SELECT pg_total_relation_size('cortex.change')")
        totals = {"rows": team.rows(), "live_notes": len(first), "hub_mb": size >> 20}
        print(json.dumps(totals | {"seconds": round(time.monotonic() - start), "agree": agree}), flush=True)
        ana.run("cortexctl", "stop")
        cy, cy_joins = team.daemon("cy")
        late = catching_up(cy, cy_joins) | {"store_mb": (cy.store / "cortex.db").stat().st_size >> 20}
        print(json.dumps({"new_member": late | {"agrees": (is_alike := live(cy) == first)}}))
    return not (is_alike and agree == {"simulated": len(members), "daemon": True})


if __name__ == "__main__":
    sys.exit(main())
