"""Latency in ms and memory, by the size of the store: a line of JSON for each system and size. Linux only.

Run it with: .venv/bin/python -m bench.speed
"""

import argparse
import functools
import json
import tempfile
from pathlib import Path

from bench.speed import cortex, fts5, mem0, stores


def main():
    parser = argparse.ArgumentParser("bench.speed", description=__doc__)
    parser.add_argument(
        "--sizes",
        type=int,
        nargs="+",
        default=[1000, 5000, 50_000, 100_000, 500_000],
        help=f"numbers of notes; over {stores.MOST_EMBEDDED:,} their vectors are synthetic",
    )
    parser.add_argument("--calls", type=int, default=400, help="of search and of the hook; the rest get fewer")
    parser.add_argument("--store", type=Path, help="a folder in which the loaded stores are kept for the next run")
    parser.add_argument("--no-fts5", action="store_true", help="leave that baseline out")
    parser.add_argument("--mem0", type=Path, metavar="PYTHON", help="an interpreter with requirements-mem0.txt")
    parser.add_argument("--backend", choices=["mem0"], help="also measure Cortex with this memory.backend")
    options = parser.parse_args()
    if min(*options.sizes, options.calls) < 4:
        parser.error("sizes and calls must be 4 or more")
    if options.mem0 and not options.mem0.is_file():
        parser.error(f"{options.mem0} is not an interpreter")
    systems = {"Cortex": cortex.measure}
    systems |= {"Cortex with Mem0": cortex.measure_with_mem0} if options.backend else {}
    systems |= {} if options.no_fts5 else {"FTS5": fts5.measure}
    systems |= {"mem0": functools.partial(mem0.measure, options.mem0)} if options.mem0 else {}
    with tempfile.TemporaryDirectory() as scratch:
        for size in sorted(options.sizes):
            for name, measure in systems.items():
                if figures := measure(options.store or Path(scratch), size, options.calls):
                    print(json.dumps({"system": name, "size": size} | figures), flush=True)


if __name__ == "__main__":
    main()
