"""The guard's time inside the daemon with 10,000 lessons: from a hook's parsed event to what is said.

Beside it, plain FTS5 looks for the words of the same command lines among the lessons' commands.

Run from the repository's root: .venv/bin/python -m bench.guard
"""

import argparse
import asyncio
import contextlib
import json
import random
import re
import time

import uvloop

from bench.speed import fts5, notes
from bench.speed.timing import spread, timed
from cortexd import main
from cortexd.api.channel import Hello
from cortexd.core.database import Database
from cortexd.core.settings import Settings
from cortexd.history.consent import Consent
from tests.sandbox import Sandbox
from tests.transcripts import Transcript

PER_SESSION = 20
LINES = {
    "with a lesson": "make job{0}",
    "without one": "go test -v -run Test{0} ./cmd/pkg{0}/... 2>&1 | tail -20",
    "a chain of four": "cd web && git status --short && npm run lint -- src/{0}.ts && make job{0} | head -50",
}


class Channel:
    """Stands where the socket is."""

    def __init__(self, event):
        self.reader, self.sent = asyncio.StreamReader(), b""
        self.reader.feed_data(event)

    def welcome(self):
        pass

    def has_left(self):
        return False

    def send(self, data):
        self.sent += data


def fill(box, lessons):
    """Through transcripts, so that the store has the failures and passes that come with so many lessons."""
    for start in range(0, lessons, PER_SESSION):
        past = Transcript(box.home / "history", box.folder)
        for number in range(start, min(start + PER_SESSION, lessons)):
            past.fails(f"make job{number}", f"Error: MODE_{number} is not set").passes(
                f"MODE_{number}=1 make job{number}"
            )
    box.ctl("ingest", box.home / "history")
    learnt = box.ctl("lessons")
    box.run("cortexctl", "stop")
    return learnt


def report(system, kind, times, warned):
    print(json.dumps({"system": system, "line": kind, **spread(times), "warned": round(warned / len(times), 2)}))


def baseline(lessons, lines):
    """Any hit counts as a warning."""
    with fts5.table({"title": one["trigger"], "content": "", "project": notes.PROJECT} for one in lessons) as db:
        for system, operator in (("FTS5, any word", "OR"), ("FTS5, all words", "AND")):
            for kind, some in lines.items():
                asked = [timed(fts5.search, db, re.findall(r"\w+", line), operator) for line in some]
                report(system, kind, [took for took, _ in asked], sum(bool(hits) for _, hits in asked))


async def no_problems():
    return []


async def measure(box, lines):
    with contextlib.closing(Database(box.store / "cortex.db")) as db:
        _, hooks = main.assemble(db, Settings(), box.store, Consent(db, box.store))
        for kind, some in lines.items():
            times, warned = [], 0
            for call, line in enumerate(some):
                event = {"hook_event_name": "PreToolUse", "session_id": f"s{call // 100}", "cwd": str(box.folder)}
                event |= {"tool_name": "Bash", "tool_input": {"command": line}}
                channel = Channel(payload := json.dumps(event).encode())
                began = time.perf_counter()
                await hooks.serve(channel, Hello("hook", agent="claude-code", size=len(payload)), no_problems)
                times.append((time.perf_counter() - began) * 1000)
                warned += bool(channel.sent)
                await asyncio.sleep(0)
                await db.settled()  # An agent's next command comes after the last one's count is stored.
            report("Cortex", kind, times, warned)


if __name__ == "__main__":
    parser = argparse.ArgumentParser("bench.guard", description=__doc__)
    parser.add_argument("--lessons", type=int, default=10_000)
    parser.add_argument("--calls", type=int, default=1000, help="for each kind of line")
    options, chance = parser.parse_args(), random.Random(1)
    if min(options.lessons, options.calls) < 2:
        parser.error("lessons and calls must be 2 or more")
    numbers = [chance.randrange(options.lessons) for _ in range(options.calls)]
    lines = {kind: [line.format(number) for number in numbers] for kind, line in LINES.items()}
    with contextlib.closing(Sandbox()) as box:
        lessons = fill(box, options.lessons)  # With no vectors, which the guard does not read.
        assert len(lessons) == options.lessons
        uvloop.run(measure(box, lines))
        baseline(lessons, lines)
