"""What the benchmarks of recall share: the shipped daemon, the baseline, the measures and their table."""

import contextlib
import re
import shutil
import sqlite3
import statistics

from cortex_client import protocol as p
from tests.sandbox import Sandbox


@contextlib.contextmanager
def cortex(store=None):
    """A daemon with default settings in a scratch home, on a copy of `store` if there is one. Gives it and `call`."""
    with contextlib.closing(Sandbox()) as box:
        del box.env["CORTEX_SEARCH_VECTOR"]
        if store:
            shutil.copytree(store, box.store)
        box.run("cortexctl", "status")
        call = box.client().call
        call(p.Wait())
        for model in call(p.GetStatus()).models:
            if model.state != "ready":
                raise SystemExit(f"the embedding model is {model.state}, so no score would hold: {model.error}")
        yield box, call


class Bm25:
    """Plain FTS5 with Porter's stemmer: any word of the query, in the order of BM25."""

    def __init__(self, texts):
        self._keys, self._db = list(texts), sqlite3.connect(":memory:")
        self._db.execute("CREATE VIRTUAL TABLE item USING fts5(text, content='', tokenize='porter unicode61')")
        self._db.executemany("INSERT INTO item (rowid, text) VALUES (?, ?)", enumerate(texts.values()))

    def best(self, query, limit=10):
        match = " OR ".join(f'"{word}"' for word in dict.fromkeys(re.findall(r"\w+", query.lower())))
        rows = self._db.execute("SELECT rowid FROM item(?) ORDER BY rank LIMIT ?", (match or '""', limit))
        return [self._keys[row] for (row,) in rows]


def hit(found, relevant, k):
    return any(one in relevant for one in found[:k])


def recall(found, relevant, k):
    return len(set(found[:k]) & set(relevant)) / len(set(relevant))


def reciprocal_rank(found, relevant, k=10):
    return next((1 / place for place, one in enumerate(found[:k], 1) if one in relevant), 0)


def table(scores):
    """`scores` has, for each question and system, the groups that it counts in, the system, and its measures."""
    rows = {}
    for groups, system, measures in scores:
        for group in groups:
            rows.setdefault((group, system), []).append(measures)
    width, heading = max((len(group) for group, _ in rows), default=0), None
    for (group, system), measured in sorted(rows.items(), key=lambda row: (len(row[1][0]) == 1, row[0][0])):
        if heading != (heading := list(measured[0])):
            print(f"{'':{width + 8}} {'n':>5}", *(f"{name:>7}" for name in heading), sep="  ")
        means = (f"{statistics.fmean(one[name] for one in measured):{max(len(name), 7)}.3f}" for name in heading)
        print(f"{group:{width}}  {system:6} {len(measured):5}", *means, sep="  ")
