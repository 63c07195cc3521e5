"""The guard's time inside the daemon with 10,000 lessons: from a hook's parsed event to what is said.

Run from the repository's root: .venv/bin/python -m bench.guard
"""

import asyncio
import contextlib
import json
import random
import statistics
import time

import uvloop

from cortexd import main
from cortexd.api.channel import Hello
from cortexd.core.database import Database
from cortexd.core.settings import Settings
from cortexd.history.consent import Consent
from tests.sandbox import Sandbox
from tests.transcripts import Transcript

LESSONS, PER_SESSION, CALLS = 10_000, 20, 2000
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


def fill(box):
    """Through transcripts, so that the store has the failures and passes that come with so many lessons."""
    for start in range(0, LESSONS, PER_SESSION):
        past = Transcript(box.home / "history", box.folder)
        for number in range(start, start + PER_SESSION):
            past.fails(f"make job{number}", f"Error: MODE_{number} is not set").passes(
                f"MODE_{number}=1 make job{number}"
            )
    box.ctl("ingest", box.home / "history")
    print(f"{len(box.ctl('lessons')):,} lessons")
    box.run("cortexctl", "stop")


async def no_problems():
    return []


async def measure(box):
    with contextlib.closing(Database(box.store / "cortex.db")) as db:
        _, hooks = main.assemble(db, Settings(), box.store, Consent(db, box.store))
        for name, line in LINES.items():
            times, warned = [], 0
            for call in range(CALLS):
                event = {"hook_event_name": "PreToolUse", "session_id": f"s{call // 100}", "cwd": str(box.folder)}
                event |= {"tool_name": "Bash", "tool_input": {"command": line.format(random.randrange(LESSONS))}}
                channel = Channel(payload := json.dumps(event).encode())
                began = time.perf_counter()
                await hooks.serve(channel, Hello("hook", agent="claude-code", size=len(payload)), no_problems)
                times.append((time.perf_counter() - began) * 1000)
                warned += bool(channel.sent)
                await asyncio.sleep(0)
                await db.settled()  # An agent's next command comes after the last one's count is stored.
            p50, p95 = (statistics.quantiles(times, n=20)[at] for at in (9, 18))
            print(f"{name}: p50 {p50:.2f} ms, p95 {p95:.2f} ms; {warned} of {CALLS} warned of")


if __name__ == "__main__":
    random.seed(1)
    with contextlib.closing(Sandbox()) as box:
        del box.env["CORTEX_SEARCH_VECTOR"]
        fill(box)
        uvloop.run(measure(box))
