"""Kill the daemon at random under writers and an ingest. Run it with: .venv/bin/python -m bench.crashes [KILLS]

Each client repeats a call until it is acknowledged, and never after that. In the end the store must hold each note
once, and just what an undisturbed daemon learns from the same transcripts. It exits 1 if it does not, or
if the kills left the ingest no time to reach a transcript of several batches.
"""

import contextlib
import itertools
import json
import os
import random
import signal
import sqlite3
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bench import processes
from cortex_client import CortexError, launch
from cortex_client import protocol as p
from tests.sandbox import DATA, Sandbox, eventually
from tests.transcripts import Transcript

KILLS, WRITERS, LONGEST_WAIT, PAUSE = 200, 8, 1.0, 0.1
# While no kill is near, or the notes would take most of the run to embed.
SLOW_PAUSE = 3.0
LONG_SESSION = 1500
NOTES = "SELECT id, title, content FROM observation WHERE kind = 'note'"
LEARNT = {
    "steps": "SELECT uid, thread, status, action, output FROM step",
    "prompts": "SELECT uid, session_id, content FROM prompt",
    "digests": "SELECT session_id, content FROM observation WHERE kind = 'digest'",
    "lessons": """SELECT project, trigger, failure, prevention, status FROM lesson
        JOIN observation ON id = observation_id""",
    "evidence": "SELECT step_uid, role FROM evidence",
}


class Load:
    def __init__(self, box: Sandbox) -> None:
        self.box, self.over, self.ingested = box, threading.Event(), threading.Event()
        self.kill_is_near = threading.Event()
        self.notes: list[tuple[int, str, str]] = []
        self.folders: list[Path] = []
        self.cut_off: list[str] = []

    def write(self, writer: int) -> None:
        client, chance = self.box.client(), random.Random(writer)
        for number in itertools.takewhile(
            lambda _: not self.over.wait(chance.uniform(0, 2 * PAUSE)), itertools.count()
        ):
            self.kill_is_near.wait(SLOW_PAUSE)
            note = p.Save(f"Batch {number} of writer {writer}", f"Its checksum is {chance.randrange(10**9)}.")
            self.notes.append((self._insist(client, note).id, note.title, note.content))

    def ingest(self) -> None:
        client = self.box.client()
        for folder in itertools.chain([DATA / "claude-code/projects", DATA / "codex/sessions"], self._history()):
            self._insist(client, p.Ingest([str(folder)]))
            self.ingested.set()
            self.folders.append(folder)
            if self.over.is_set():
                return

    def _history(self):
        """Folders of sessions, each session with a failure of its own and its fix."""
        projects = [self.box.repository(f"shop{number}") for number in range(10)]
        for number in itertools.count():
            folder = self.box.home / f"history/{number}"
            for part in range(3):
                name = "mod_" + "".join(chr(ord("a") + int(digit)) for digit in f"{number}{part}")
                session = Transcript(folder, projects[number % len(projects)]).add("user", f"Get {name} to work")
                # A long one is read in several batches, so a kill can fall between two of them.
                for step in range(LONG_SESSION if (number % 5, part) == (2, 0) else 20):
                    session.passes(f"make part{step}", f"compiling part {step} of {name}\n" * 100)
                session.fails(f"python run_{name}.py", f"ModuleNotFoundError: No module named '{name}'")
                session.passes(f"PYTHONPATH=lib python run_{name}.py", "done").add("user", "Thanks, that works")
            yield folder

    def _insist(self, client, request):
        while True:
            try:
                return client.call(request)
            except CortexError as error:
                if "the daemon stopped" not in str(error):
                    raise
                self.cut_off.append(request.operation)


def adopted(is_daemon: bool) -> list[int]:
    running = {pid: line for pid in processes.children(os.getpid()) if (line := processes.command(pid))}
    return [pid for pid, line in running.items() if (line[: len(launch.DAEMON)] == launch.DAEMON) == is_daemon]


def kill(load: Load, kills: int) -> int:
    """Returns how many daemons died while starting."""
    chance, starting, log = random.Random(1), 0, load.box.store / "cortexd.log"
    sessions = set()
    for number in range(kills):
        # A worker that was forked as its daemon died has the same command line for a moment, and the same session.
        (pid,) = eventually(lambda: [one for one in adopted(is_daemon=True) if os.getsid(one) not in sessions], 60)
        sessions.add(os.getsid(pid))
        # By the clock alone, on a busy machine nearly all would die before they had learnt anything. The first few may
        # end while the store is being made.
        load.ingested.clear()
        if number >= 5 and number % 3 == 0:
            assert load.ingested.wait(900), "the ingest stands still"
        load.kill_is_near.set()
        time.sleep(chance.uniform(0, LONGEST_WAIT))
        os.kill(pid, signal.SIGKILL)
        load.kill_is_near.clear()
        code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        assert code == -signal.SIGKILL, f"daemon {number} ended by itself with {code}:\n{log.read_text()[-3000:]}"
        starting += not (log.exists() and f"running as process {pid}\n" in log.read_text())
    return starting


def rows(box: Sandbox, sql: str) -> Counter:
    with contextlib.closing(sqlite3.connect(box.store / "cortex.db")) as db:
        return Counter(db.execute(sql))


def finish(box: Sandbox) -> p.Status:
    client = box.client()
    client.call(p.Wait())
    status = client.call(p.GetStatus())
    client.stop_daemon()
    return status


def compared(found: Counter, expected: Counter) -> dict[str, int]:
    return {"expected": expected.total(), "lost": (expected - found).total(), "extra": (found - expected).total()}


def measure(box: Sandbox, calm: Sandbox, kills: int) -> bool:
    load = Load(box)
    with ThreadPoolExecutor(WRITERS + 1) as pool:
        clients = [pool.submit(load.ingest), *(pool.submit(load.write, writer) for writer in range(WRITERS))]
        try:
            starting = kill(load, kills)
        finally:
            load.over.set()
            for client in clients:
                client.result()  # Its error may be why the ingest stands still.
    status = finish(box)
    with contextlib.suppress(AssertionError):
        eventually(lambda: not adopted(is_daemon=False), 5)
    for pid in (orphans := adopted(is_daemon=False)):
        os.kill(pid, signal.SIGKILL)

    for folder in load.folders:
        calm.ctl("ingest", folder)
    finish(calm)
    held = {"notes": compared(rows(box, NOTES), Counter(load.notes))}
    held |= {name: compared(rows(box, sql), rows(calm, sql)) for name, sql in LEARNT.items()}
    faults = {
        "integrity": [row for row in rows(box, "PRAGMA integrity_check") if row != ("ok",)],
        "foreign_keys": list(rows(box, "PRAGMA foreign_key_check")),
        "problems": status.problems,
        "logged_errors": [line for line in (box.store / "cortexd.log").read_text().splitlines() if "ERROR" in line],
        "orphans": orphans,
    }
    rows(box, "INSERT INTO keyword(keyword) VALUES ('integrity-check')")  # Raises if the index is damaged.
    print(json.dumps({"kills": kills, "while_starting": starting, "calls_cut_off": Counter(load.cut_off)}))
    print(json.dumps(held))
    print(json.dumps(faults))
    is_whole = not any(counts["lost"] or counts["extra"] for counts in held.values())
    return is_whole and not any(faults.values()) and held["steps"]["expected"] > LONG_SESSION


if __name__ == "__main__":
    processes.adopt_orphans()
    with contextlib.closing(Sandbox()) as box, contextlib.closing(Sandbox()) as calm:
        for sandbox in (box, calm):
            del sandbox.env["CORTEX_SEARCH_VECTOR"]  # Only the tests switch it off.
        os.environ.clear()
        os.environ.update(box.env)  # For the daemons that this process's clients start.
        sys.exit(not measure(box, calm, int(sys.argv[1]) if sys.argv[1:] else KILLS))
