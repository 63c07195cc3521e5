"""How fast transcripts are learnt from, and what a hook and a search take meanwhile. Linux only.

Run it with: .venv/bin/python -m bench.ingest
"""

import argparse
import gzip
import itertools
import json
import random
import re
import subprocess
import tempfile
import time
from pathlib import Path

from bench import reading
from bench.speed import notes, stores
from bench.speed.hooks import FAILING, Hooks
from bench.speed.timing import spread, timed
from cortexd.history import transcript
from cortexd.history.model import Cursor
from tests.transcripts import Transcript

# An agent waits for its model between calls. This one is far quicker than any that is real.
PAUSE_SECONDS = 0.1
_PROJECTS = 5
_UNIQUE = re.compile(rb"\b[0-9a-f]{8}(?=-[0-9a-f]{4}-[0-9a-f]{4}-)|(?<=toolu_)\w{8}|(?<=call_)\w{8}(?=\w{8})")


def synthetic(box, folder, size):
    """Sessions of 50 kB to 2 MB."""
    chance, written = random.Random(1), 0
    projects = [box.repository(f"worked-on-{number}") for number in range(_PROJECTS)]
    while written < size:
        past, length = Transcript(folder, chance.choice(projects)), 50_000 * 40 ** chance.random()
        while not past.path.exists() or past.path.stat().st_size < length:
            past.add("user", notes.words(chance, 20))
            reading.work(past, chance)
            past.add("assistant", notes.words(chance, 80))
        written += past.path.stat().st_size
    return written


def copied(source, folder, size):
    """Recorded transcripts, as often as it takes. Each copy has ids of its own, so that none of it is known."""
    files, written = [*source.rglob("*.jsonl"), *source.rglob("*.jsonl.gz")], 0
    texts = {file: (gzip.decompress if file.suffix == ".gz" else bytes)(file.read_bytes()) for file in files}
    if not any(texts.values()):
        raise SystemExit(f"{source} holds no transcript (*.jsonl or *.jsonl.gz)")
    copies = itertools.count()
    while written < size:
        copy = next(copies)
        for file, text in texts.items():
            target = folder / str(copy) / str(file.relative_to(source)).removesuffix(".gz")
            target.parent.mkdir(parents=True, exist_ok=True)
            written += target.write_bytes(_with_other_ids(text, copy))
    return written


def _with_other_ids(text, copy):
    return _UNIQUE.sub(lambda id: b"%08x" % random.Random(b"%d %s" % (copy, id[0])).getrandbits(32), text)


def parsed_alone(folder):
    """The first stage by itself, in this process: from up to 20 MB of the files to redacted steps."""
    done, start = 0, time.process_time()
    for path in transcript.find(str(folder)):
        batch = transcript.read(path, Cursor())
        while not batch.at_end:
            batch = transcript.read(path, batch.cursor)
        if (done := done + batch.cursor.offset) > 20e6:
            break
    return round(done / 1e6 / (time.process_time() - start), 1)


def measure(box, options):
    hooks, mcp, folder, size = Hooks(box), box.mcp().start(), box.home / "history", options.megabytes * 1e6
    written = copied(options.transcripts, folder, size) if options.transcripts else synthetic(box, folder, size)
    questions = itertools.cycle(query for query, _ in notes.questions(options.size, 1000))
    mcp.call("mem_search", query=next(questions))
    hook_times, search_times, pid = [], [], box.pid()
    before, start = reading.cpu_seconds(pid), time.monotonic()
    command = ["cortexctl", "ingest", folder, "--json"]
    with subprocess.Popen(command, env=box.env, cwd=box.folder, stdout=subprocess.PIPE) as ingest:
        while ingest.poll() is None or not hook_times:
            hook_times.append(hooks.command("PreToolUse", 4 * len(hook_times), FAILING))
            search_times.append(timed(mcp.call, "mem_search", query=next(questions))[0])
            time.sleep(PAUSE_SECONDS)
        seconds, counts = time.monotonic() - start, json.load(ingest.stdout)
    assert (ingest.returncode, box.ctl("status")["healthy"]) == (0, True)
    return {
        "transcripts": "recorded" if options.transcripts else "synthetic",
        "megabytes": round(written / 1e6),
        **{name: counts[name] for name in ("sessions", "steps", "skipped")},
        "mb_per_second": round(written / 1e6 / seconds, 1),
        "parsed_mb_per_second": parsed_alone(folder),
        "cpu_seconds": round(reading.cpu_seconds(pid) - before, 1),
        "calls": len(hook_times),
        "hook": spread(hook_times),
        "hooks_answered": hooks.answered(),
        "search": spread(search_times),
    }


def main():
    parser = argparse.ArgumentParser("bench.ingest", description=__doc__)
    parser.add_argument("--megabytes", type=float, default=100)
    parser.add_argument("--transcripts", type=Path, help="a folder of recorded ones, in place of synthetic ones")
    parser.add_argument("--size", type=int, default=50_000, help="the notes that the store holds already")
    parser.add_argument("--store", type=Path, help="a folder in which that store is kept, as for bench.speed")
    options = parser.parse_args()
    if options.size < 4 or options.megabytes <= 0:
        parser.error("the size must be 4 or more, and the megabytes more than 0")
    with tempfile.TemporaryDirectory() as scratch, stores.loaded(options.store or Path(scratch), options.size) as box:
        print(json.dumps(measure(box, options)))


if __name__ == "__main__":
    main()
