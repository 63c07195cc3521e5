"""32 agents at once, for five minutes. Run it with: .venv/bin/python -m bench.crowd [SECONDS [AGENTS]]

An agent is a thread that does what Claude Code does: it runs the hook line that setup installed, talks to its own
cortex-mcp, and writes a transcript. It takes a step about every two seconds, and starts a new session after 30 or so.
A hook that gives up is silent, so it is counted as unanswered where its answer is certain, and by its time elsewhere.
It exits 1 after an error or a lost step, or if memory or descriptors grew from the middle of the run to its end.
"""

import contextlib
import json
import os
import random
import sqlite3
import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from bench import processes
from cortex_client import hook
from tests.sandbox import Mcp, Sandbox
from tests.transcripts import IMPORT_ERROR, Transcript

SECONDS, AGENTS, PROJECTS, PAUSE, SAMPLES = 300, 32, 8, 2.0, 10
# Caches fill at first, and the number of open sessions varies, so flat is within this share.
FLAT = 0.05
FAILS, FIX = "python -m pytest", "PYTHONPATH=src"
WORDS = "invoice ledger refund currency rounding export tax report cache retry queue schema".split()  # noqa: SIM905


class Crowd:
    def __init__(self, box: Sandbox) -> None:
        self.box, self.history = box, box.home / ".claude/projects"
        self.folders = [box.repository(f"shop{number}") for number in range(PROJECTS)]
        for folder in self.folders:
            Transcript(self.history / folder.name, folder, live=True).recovers()
        box.run("cortexctl", "setup", "claude-code", "--yes", "--no-service")
        box.run("cortexctl", "wait")
        hooks = json.loads((box.home / ".claude/settings.json").read_text())["hooks"]
        self.line = hooks["SessionStart"][0]["hooks"][0]["command"]
        self.times: dict[str, list[float]] = {"session starts": [], "other hooks": [], "tool calls": []}
        self.answered: list[bool] = []
        self.errors: list[str] = []
        self.sessions: list[Session] = []

    def work(self, number: int, until: float) -> None:
        chance = random.Random(number)
        time.sleep(chance.uniform(0, 2 * PAUSE))
        while time.monotonic() < until:
            self.sessions.append(session := Session(self, self.folders[number % PROJECTS], chance))
            for step in range(chance.randint(15, 45)):
                if time.monotonic() >= until:
                    break
                try:
                    session.take(step)
                except (AssertionError, KeyError) as error:  # A failed program or tool, or a JSON-RPC error.
                    self.errors.append(repr(error))
                time.sleep(chance.uniform(0, 2 * PAUSE))
            session.end()

    @contextlib.contextmanager
    def timed(self, what: str):
        start = time.perf_counter()
        yield
        self.times[what].append(1000 * (time.perf_counter() - start))


class Session:
    def __init__(self, crowd: Crowd, folder, chance: random.Random) -> None:
        self._crowd, self._chance, self.commands = crowd, chance, 0
        self._transcript = Transcript(crowd.history / folder.name, folder, live=True)
        self._mcp = Mcp(crowd.box, ["--tools", "core"], folder).start()
        self._hook("SessionStart", FIX, source="startup")

    def take(self, step: int) -> None:
        words = " ".join(self._chance.sample(WORDS, 4))
        if step % 10 == 0:
            self._hook("Stop")
            self._hook("UserPromptSubmit", prompt=f"Now fix the {words}")
            self._transcript.add("user", f"Now fix the {words}")
        elif step == 5:
            self._run(FAILS, IMPORT_ERROR, failed=True)
        elif step % 10 == 6:
            self._run(f"{FIX} {FAILS}", "12 passed in 0.40s")
        elif step % 10 == 3:
            self._call("mem_search", query=words)
        elif step % 10 == 8:
            self._call("mem_save", title=f"On the {words}", content=f"Case {self._chance.randrange(10**9)}: {words}.")
        else:
            self._run(f"make {words}", f"building the {words}\n" * self._chance.randint(1, 200))

    def end(self) -> None:
        self._hook("SessionEnd")
        self._mcp.close()

    def _run(self, command: str, output: str, failed: bool = False) -> None:
        call = {"tool_name": "Bash", "tool_input": {"command": command}}
        self._hook("PreToolUse", FIX * failed, **call)
        if failed:
            self._hook("PostToolUseFailure", FIX, **call, error=f"Exit code 1\n{output}")
            self._transcript.fails(command, output)
        else:
            self._hook("PostToolUse", **call, tool_response={"stdout": output})
            self._transcript.passes(command, output)
        self.commands += 1

    def _call(self, tool: str, **arguments: str) -> None:
        with self._crowd.timed("tool calls"):
            self._mcp.call(tool, **arguments)

    def _hook(self, name: str, certain: str = "", **fields: object) -> None:
        crowd, transcript = self._crowd, self._transcript
        event = {"hook_event_name": name, "session_id": transcript.id, "cwd": transcript.cwd} | fields
        with crowd.timed("session starts" if name == "SessionStart" else "other hooks"):
            stdin = json.dumps(event | {"transcript_path": str(transcript.path)})
            told = crowd.box.run("sh", "-c", crowd.line, stdin=stdin).stdout
        if certain:
            crowd.answered.append(certain in told)


def sample(pid: int, when: object) -> dict[str, float]:
    counts = {
        name: len(os.listdir(f"/proc/{pid}/{part}")) for name, part in (("descriptors", "fd"), ("threads", "task"))
    }
    sizes = {"daemon_mb": processes.megabytes(pid), "worker_mb": sum(map(processes.megabytes, processes.children(pid)))}
    print(json.dumps({"at": when} | {name: round(size) for name, size in sizes.items()} | counts), flush=True)
    return {"memory": sum(sizes.values()), "descriptors": counts["descriptors"]}


def growth(samples: list[dict[str, float]], name: str) -> float:
    """From the middle third of the run to the last."""
    values, third = [one[name] for one in samples], len(samples) // 3
    return round(statistics.mean(values[-third:]) / statistics.mean(values[-2 * third : -third]) - 1, 3)


def spread(times: list[float]) -> dict[str, int]:
    cuts = statistics.quantiles(times, n=100, method="inclusive")
    return {"count": len(times), "p50": round(cuts[49]), "p95": round(cuts[94]), "slowest": round(max(times))}


def measure(box: Sandbox, seconds: int = SECONDS, agents: int = AGENTS) -> bool:
    crowd, pid = Crowd(box), box.pid()
    sample(pid, "before")
    start, samples = time.monotonic(), []
    with ThreadPoolExecutor(agents) as pool:
        working = [pool.submit(crowd.work, number, start + seconds) for number in range(agents)]
        for at in (seconds * part // SAMPLES for part in range(1, SAMPLES + 1)):
            time.sleep(max(0, start + at - time.monotonic()))
            samples.append(sample(pid, at))
    for agent in working:
        agent.result()
    box.run("cortexctl", "wait")
    sample(pid, "after")
    errors = crowd.errors + box.ctl("status", check=False)["problems"]
    errors += [line for line in (box.store / "cortexd.log").read_text().splitlines() if "ERROR" in line]
    box.client().stop_daemon()
    with contextlib.closing(sqlite3.connect(box.store / "cortex.db")) as db:
        (stored,) = db.execute("SELECT count(*) FROM step").fetchone()
    written = 2 * PROJECTS + sum(session.commands for session in crowd.sessions)
    late = sum(ms >= 1000 * hook.DEADLINE_SECONDS for ms in crowd.times["other hooks"])
    print(json.dumps({name: spread(times) for name, times in crowd.times.items()}))
    print(json.dumps({"certain": len(crowd.answered), "unanswered": crowd.answered.count(False), "at_deadline": late}))
    print(json.dumps({"sessions": len(crowd.sessions), "steps": written, "stored": stored, "errors": errors}))
    grown = {name: growth(samples, name) for name in samples[0]}
    print(json.dumps({"growth": grown}))
    return not errors and stored == written and any(crowd.answered) and max(grown.values()) <= FLAT


if __name__ == "__main__":
    with contextlib.closing(Sandbox()) as box:
        del box.env["CORTEX_SEARCH_VECTOR"]  # Only the tests switch it off.
        sys.exit(not measure(box, *map(int, sys.argv[1:])))
