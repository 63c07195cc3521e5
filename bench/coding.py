"""Whether search finds the earlier coding session. `coding_set.py` has the rules, and `replay.py` the format.

Run from the repository's root: .venv/bin/python -m bench.coding PATH [--store FOLDER] [--dump FILE]

A hit counts for the session that it came from, be it a digest or a lesson. The baseline searches each session's whole
text: its prompts, its calls and their outputs.
"""

import argparse
import json
import shutil
from pathlib import Path

from bench import coding_set, replay, retrieval
from cortex_client import protocol as p


def load(box, call, projects):
    for name, stored, _ in projects:
        folder = box.repository(name)
        for session in stored:
            replay.write(session, folder, box.home / "history")
    call(p.Ingest([str(box.home / "history")]))
    call(p.Wait())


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
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("path", type=Path, help="a file of sessions, or a folder of them")
    parser.add_argument("--store", type=Path, help="keep the loaded store here, or use the one that is here")
    parser.add_argument("--dump", type=Path, help="write the queries here, with their labels and what was found")
    options = parser.parse_args(arguments)
    files = sorted(options.path.glob("*.json*")) if options.path.is_dir() else [options.path]
    if not (projects := [project for file in files for project in coding_set.split(replay.sessions(file))]):
        raise SystemExit(f"no project in {options.path} has enough sessions to store {coding_set.LEAST_STORED}")
    is_loaded = options.store and (options.store / "cortex.db").exists()
    with retrieval.cortex(options.store if is_loaded else None) as (box, call):
        if not is_loaded:
            load(box, call, projects)
        if options.store and not is_loaded:
            box.run("cortexctl", "stop")
            shutil.copytree(box.store, options.store, dirs_exist_ok=True)
            return main(arguments)
        asked = [query for project in projects for query in ask(call, *project)]
    if options.dump:
        options.dump.write_text(json.dumps(asked, indent=1))
    print(f"{sum(len(stored) for _, stored, _ in projects)} sessions of {len(projects)} projects; rule-labelled")
    return retrieval.table(
        ([one["kind"], *["all"] * bool(one["relevant"])], system, measures(found, one["relevant"]))
        for one in asked
        for system, found in one["found"].items()
    )


if __name__ == "__main__":
    main()
