"""Time `mem_graph` at depth 10 over 100,000 edges, as an agent sees it. Run it with: .venv/bin/python -m bench.walk"""

import json
import random
import re
import statistics
import time

from tests.sandbox import Sandbox

NOTES, EDGES, WALKS, FILES = 20_000, 100_000, 200, 4_000


def ends(shape: str, chance: random.Random) -> set[tuple[int, int]]:
    """`even`: any two notes. `hubs`: the lower its id, the more edges a note has. `bands`: only near ones."""
    pairs: set[tuple[int, int]] = set()
    while len(pairs) < EDGES:
        one = chance.randint(1, NOTES)
        other = {
            "even": chance.randint(1, NOTES),
            "hubs": int(NOTES ** chance.random()),
            "bands": one + chance.randint(1, 6),
        }[shape]
        if one != other <= NOTES:
            pairs.add((one, other))
    return pairs


def measure(shape: str) -> dict[str, object]:
    box, chance, when = Sandbox(), random.Random(1), {"created_at": "2026-01-01"}
    notes = [
        when | {"sync_id": str(id), "title": f"Note {id}", "content": f"See src/part{chance.randrange(FILES)}.py"}
        for id in range(1, NOTES + 1)
    ]
    relations = [
        when | {"sync_id": f"rel-{one}-{other}", "source_id": str(one), "target_id": str(other), "relation": "related"}
        for one, other in ends(shape, chance)
    ]
    del box.env["CORTEX_SEARCH_VECTOR"]  # Only the tests switch it off.
    try:
        stored = box.load(*notes, relations=relations)["other"]["edges"]
        box.run("cortexctl", "wait")
        mcp, times, sizes = box.mcp().start(), [], []
        for root in [1, *chance.sample(range(2, NOTES), WALKS - 1)]:
            start = time.perf_counter()
            text = mcp.call("mem_graph", observation_id=root, depth=10)
            times.append(1000 * (time.perf_counter() - start))
            sizes.append(len(re.findall(r": #\d+ ", text)))
    finally:
        box.close()
    spread = {"p50": statistics.median(times), "p95": statistics.quantiles(times, n=20)[-1], "slowest": max(times)}
    return {"shape": shape, "edges": stored, "neighbours": statistics.median(sizes)} | {
        name: round(ms, 1) for name, ms in spread.items()
    }


if __name__ == "__main__":
    for shape in ("even", "hubs", "bands"):
        print(json.dumps(measure(shape)), flush=True)
