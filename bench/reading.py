"""The daemon's memory as it learns from one transcript of 1 GB, and its CPU time as it watches 5,000. Linux only.

Run it with: .venv/bin/python -m bench.reading memory|idle
It exits 1 if the figure misses its target.
"""

import argparse
import contextlib
import json
import os
import random
import re
import sqlite3
import subprocess
import sys
import time
from pathlib import Path

from bench import processes
from cortex_client.protocol import Watch
from tests.sandbox import Sandbox, eventually
from tests.transcripts import Transcript

WORDS = "invoice ledger total amount refund account batch entry rate period export report tax balance posting".split()  # noqa: SIM905
REQUESTS = ("Add {} to the {} report", "Fix the rounding of {} in each {}", "Refactor how a {} finds its {}")
FILES, FOLDERS = 400, 250
TARGETS = {"extra_mb": 100, "percent_of_a_core": 0.5}


def code(chance: random.Random, lines: int) -> str:
    shapes = ("    {}_{} = {}.get({})", "def {}_{}({}, {}):", "    return {}({}) + {}.{}", "    if {} and {} > {}.{}:")
    return "\n".join(chance.choice(shapes).format(*chance.choices(WORDS, k=4)) for _ in range(lines))


def work(past: Transcript, chance: random.Random) -> None:
    """Reads, searches, edits and runs the tests, which often fail first. As in Claude Code, a result is there twice."""

    def runs(command: str, output: str, failed: bool = False) -> None:
        output = f"Exit code 1\n{output}" if failed else output
        past.tool("Bash", {"command": command}, output, failed, toolUseResult={"stdout": output})

    name = f"{chance.choice(WORDS)}_{chance.randrange(FILES // len(WORDS))}"
    path, tests = f"src/ledger/{name}.py", f"PYTHONPATH=src python -m pytest -v tests/test_{name}.py"
    for _ in range(chance.randint(1, 4)):
        text = code(chance, chance.randint(40, 700))
        past.tool("Read", {"file_path": f"{past.cwd}/{path}"}, text, toolUseResult={"file": {"content": text}})
    runs(f"grep -rn {chance.choice(WORDS)} src", code(chance, chance.randint(5, 100)))
    past.edits(path, code(chance, 4), code(chance, 9))
    passed = "".join(f"tests/test_{name}.py::test_{number} PASSED\n" for number in range(chance.randint(5, 200)))
    if chance.random() < 0.4:
        error = f"NameError: name '{chance.choice(WORDS)}_{chance.choice(WORDS)}' is not defined"
        runs(tests, f"{passed}{code(chance, 60)}\nE   {error}\n{path}:12: NameError\n=== 1 failed in 1.20s ===", True)
        past.edits(path, code(chance, 1), code(chance, 2))
    runs(tests, f"{passed}=== 12 passed in 1.10s ===")


def write_session(past: Transcript, size: int, has_prompts: bool) -> None:
    chance = random.Random(1)
    past.add("user", "Make the tests of the ledger pass").recovers()
    while past.path.stat().st_size < size:
        if has_prompts:
            past.add("user", chance.choice(REQUESTS).format(*chance.sample(WORDS, 2)))
        for _ in range(chance.randint(1, 4)):
            work(past, chance)
        commit = f"{chance.getrandbits(28):07x}"
        past.passes("git commit -am 'Change the ledger'", f"[main {commit}] Change the ledger")
        past.add("assistant", "The change is made, and its tests pass.")
    past.passes(f"git revert --no-edit {commit}")  # So that the whole session is judged again.


def family(pid: int) -> list[Path]:
    return [Path(f"/proc/{one}") for one in (pid, *processes.children(pid))]


def megabytes(process: Path, field: str) -> float:
    return int(re.findall(rf"{field}:\s*(\d+)", (process / "status").read_text())[0]) * 1024 / 1e6


def cpu_seconds(pid: int) -> float:
    """With its children's, living or not."""
    fields = ((process / "stat").read_text().rpartition(")")[2].split()[11:15] for process in family(pid))
    return sum(int(ticks) for four in fields for ticks in four) / os.sysconf("SC_CLK_TCK")


def memory(box: Sandbox, options: argparse.Namespace) -> dict[str, object]:
    """Each process's own peak is added, as if they came together, and the worker process counts whole."""
    write_session(past := Transcript(box.home / "history", box.folder), options.megabytes * 10**6, not options.one_task)
    box.run("cortexctl", "save", "Invoices round half-even", "The auditors ask for it.")
    box.run("cortexctl", "wait")
    (daemon,) = family(pid := box.pid())
    at_rest, start = megabytes(daemon, "VmRSS"), time.monotonic()
    (daemon / "clear_refs").write_text("5")  # Forgets the peak so far.
    command = ["cortexctl", "ingest", past.path, "--json"]
    with subprocess.Popen(command, env=box.env, cwd=box.folder, stdout=subprocess.PIPE) as ingest:
        counts = json.load(ingest.stdout)
    box.run("cortexctl", "wait")
    peaks = [megabytes(process, "VmHWM") for process in family(pid)]
    assert (box.ctl("status")["healthy"], box.pid(), len(peaks)) == (True, pid, 2)
    with past.path.open() as lines:
        assert counts["steps"] == sum('"type": "tool_use"' in line for line in lines), "not all of it was read"
    with contextlib.closing(sqlite3.connect(f"file:{box.store}/cortex.db?mode=ro", uri=True)) as db:
        (tasks,) = db.execute("SELECT count(*) FROM task").fetchone()
    return {
        "transcript_mb": round(past.path.stat().st_size / 1e6),
        "steps": counts["steps"],
        "prompts": box.ctl("stats")["prompts"],
        "tasks": tasks,
        "lessons": len(box.ctl("lessons")),
        "seconds": round(time.monotonic() - start),
        "at_rest_mb": round(at_rest),
        "daemon_peak_mb": round(peaks[0]),
        "worker_peak_mb": round(sum(peaks[1:])),
        "extra_mb": round(sum(peaks) - at_rest),
    }


def idle(box: Sandbox, options: argparse.Namespace) -> dict[str, object]:
    """One in ten has also been posted by a hook, as those of the last week have."""
    history = box.home / "history"
    paths = [
        Transcript(history / f"project-{number % FOLDERS}", box.folder).add("user", "ok").passes("ls").path
        for number in range(options.transcripts)
    ]
    box.client().call(Watch(str(history)))
    for path in paths[::10]:
        box.hook("Stop", transcript_path=path)
    box.run("cortexctl", "wait")
    sessions, pid = box.ctl("stats")["sessions"], box.pid()
    before, start = cpu_seconds(pid), time.monotonic()
    time.sleep(options.seconds)
    used, seconds = cpu_seconds(pid) - before, time.monotonic() - start
    assert (box.ctl("status")["healthy"], box.pid(), sessions) == (True, pid, options.transcripts)
    Transcript(paths[0].parent, box.folder).recovers()
    eventually(lambda: box.ctl("lessons"), 60)  # So they were being watched.
    return {"transcripts": sessions, "seconds": round(seconds), "percent_of_a_core": round(100 * used / seconds, 2)}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("figure", choices=["memory", "idle"])
    parser.add_argument("--megabytes", type=int, default=1000)
    parser.add_argument("--one-task", action="store_true", help="the session has one prompt, and then only steps")
    parser.add_argument("--transcripts", type=int, default=5000)
    parser.add_argument("--seconds", type=int, default=300)
    options, box = parser.parse_args(), Sandbox()
    del box.env["CORTEX_SEARCH_VECTOR"]  # Only the tests switch it off.
    try:
        print(json.dumps(figures := {"memory": memory, "idle": idle}[options.figure](box, options)))
    finally:
        box.close()
    sys.exit(any(figures[name] >= TARGETS[name] for name in figures.keys() & TARGETS))
