"""Whether search finds the earlier coding session. `coding_set.py` has the rules, and `replay.py` the format.

Run from the repository's root: .venv/bin/python -m bench.coding PATH

A hit counts for the session that it came from, be it a digest or a lesson. The baseline searches each session's whole
text: its prompts, its calls and their outputs.
"""

import functools
import json
from pathlib import Path

from bench import coding_set, replay, retrieval
from cortex_client import protocol as p


def load(projects, box, call):
    for name, stored, _ in projects:
        folder = box.repository(name)
        for session in stored:
            replay.write(session, folder, box.home / "history")
    call(p.Ingest([str(box.home / "history")]))


def ask(call, name, stored, later):
    stored, later = list(map(coding_set.Facts, stored)), list(map(coding_set.Facts, later))
    baseline = retrieval.Bm25({one.id: one.text for one in stored})
    for kind, text, relevant in coding_set.queries(stored, later):
        hits = call(p.Search(text, project=name, in_full=True)).hits
        found = {"Cortex": [hit.observation.session_id for hit in hits], "BM25": baseline.best(text)}
        yield {"project": name, "kind": kind, "query": text, "relevant": relevant, "found": found}


def measures(found, relevant):
    if not relevant:
        return {"no hit": not found}
    return {
        "hit@1": retrieval.hit(found, relevant, 1),
        "hit@10": retrieval.hit(found, relevant, 10),
        "recall@10": retrieval.recall(found, relevant, 10),
        "MRR": retrieval.reciprocal_rank(found, relevant),
    }


def main(arguments=None):
    parser = retrieval.parser(__doc__, "projects")
    parser.add_argument("--dump", type=Path, help="write the queries here, with their labels and what was found")
    options = parser.parse_args(arguments)
    if not (projects := list(coding_set.split(replay.sessions(options.path)))[: options.limit]):
        raise SystemExit(f"no project in {options.path} has enough sessions to store {coding_set.LEAST_STORED}")
    with retrieval.cortex(options, functools.partial(load, projects)) as (_, call):
        asked = [query for project in projects for query in ask(call, *project)]
    if options.dump:
        options.dump.write_text(json.dumps(asked, indent=1))
    print(f"{sum(len(stored) for _, stored, _ in projects)} sessions of {len(projects)} projects; rule-labelled")
    retrieval.table(
        ([one["kind"], *["all"] * bool(one["relevant"])], system, measures(found, one["relevant"]))
        for one in asked
        for system, found in one["found"].items()
    )


if __name__ == "__main__":
    main()
