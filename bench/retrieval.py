"""What the benchmarks of recall share: the shipped daemon, the baseline, the measures and their table."""

import argparse
import contextlib
import hashlib
import re
import shutil
import sqlite3
import statistics
from pathlib import Path

from cortex_client import CortexError
from cortex_client import protocol as p
from cortexd.search import terms
from tests.sandbox import Sandbox

_LABEL = "loaded-from.txt"


def parser(description, records):
    made = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    made.add_argument("path", type=Path, help="a JSON array or JSON lines, gzipped or not")
    made.add_argument("--limit", type=_positive, metavar="N", help=f"take only the first N {records}")
    made.add_argument("--store", type=Path, metavar="FOLDER", help="keep the loaded store here, or use the one here")
    made.add_argument("--backend", choices=["sqlite", "mem0"], default="sqlite", help="the setting memory.backend")
    return made


def _positive(text):
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 up")
    return int(text)


@contextlib.contextmanager
def cortex(options, load):
    """A daemon with default settings, but for the backend, in a scratch home, filled by `load(box, call)`.

    Gives `box` and `call`. It runs on a copy of a kept store, since a search leaves traces that rank later ones.
    """
    try:
        with options.path.open("rb") as file:
            label = f"{hashlib.file_digest(file, 'sha256').hexdigest()}, limit {options.limit}\n"
        is_kept = options.store and _has_store(options.store, label)
        with contextlib.closing(Sandbox()) as box:
            del box.env["CORTEX_SEARCH_VECTOR"]
            box.env["CORTEX_MEMORY_BACKEND"] = options.backend
            if is_kept:
                shutil.copytree(options.store, box.store)
            else:
                load(box, call := _started(box))
                call(p.Wait())
            if options.store and not is_kept:
                box.run("cortexctl", "stop")
                shutil.copytree(box.store, options.store, dirs_exist_ok=True)
                (options.store / _LABEL).write_text(label)
            yield box, (call := _started(box))
            _check_health(call)
    except (CortexError, OSError) as error:
        raise SystemExit(str(error)) from None


def _has_store(folder, label):
    folder.mkdir(parents=True, exist_ok=True)
    if (is_used := any(folder.iterdir())) and not ((kept := folder / _LABEL).is_file() and kept.read_text() == label):
        raise SystemExit(f"{folder} was not loaded from this file with this --limit; name a new folder")
    return is_used


def _started(box):
    """The sandbox starts it, so that it has nothing of this environment."""
    box.run("cortexctl", "wait")
    call = box.client().call
    for model in call(p.GetStatus()).models:
        if model.state != "ready":
            raise SystemExit(f"the embedding model is {model.state}, so no score would hold: {model.error}")
    _check_health(call)
    return call


def _check_health(call):
    """Search does without a backend that is out of order."""
    if problems := call(p.GetStatus()).problems:
        raise SystemExit(f"no score would hold: {problems[0]}")


class Bm25:
    """Plain FTS5 with Porter's stemmer: any word of the query but the stop words, in the order of BM25."""

    def __init__(self, texts):
        self._keys, self._db = list(texts), sqlite3.connect(":memory:")
        self._db.execute("CREATE VIRTUAL TABLE item USING fts5(text, content='', tokenize='porter unicode61')")
        self._db.executemany("INSERT INTO item (rowid, text) VALUES (?, ?)", enumerate(texts.values()))

    def best(self, query, limit=10):
        words = dict.fromkeys(re.findall(r"\w+", query.lower()))
        match = " OR ".join(f'"{word}"' for word in list(filter(terms.telling, words)) or words)
        rows = self._db.execute("SELECT rowid FROM item(?) ORDER BY rank LIMIT ?", (match or '""', limit))
        return [self._keys[row] for (row,) in rows]


def hit(found, relevant, k):
    return any(one in relevant for one in found[:k])


def recall(found, relevant, k):
    return len(set(found[:k]) & set(relevant)) / len(set(relevant))


def reciprocal_rank(found, relevant, k=10):
    return next((1 / place for place, one in enumerate(found[:k], 1) if one in relevant), 0)


def words_found(answer, question, context):
    """A proxy: the share of the answer's words that the context has, leaving out the question's. None without any."""
    wanted = _words(answer) - _words(question)
    return len(wanted & _words(context)) / len(wanted) if wanted else None


def _words(text):
    return {word for word in re.findall(r"\w+", str(text).casefold()) if len(word) > 3 or not word.isalpha()}


def table(scores):
    """`scores` has, for each question and system, the groups that it counts in, the system, and its measures."""
    rows = {}
    for groups, system, measures in scores:
        for group in groups:
            rows.setdefault((group, system), []).append(measures)
    if not rows:
        print("no question here can be scored")
    width, heading = max((len(group) for group, _ in rows), default=0), None
    for (group, system), measured in sorted(rows.items(), key=lambda row: (-len(row[1][0]), row[0][0])):
        if heading != (heading := list(measured[0])):
            print(f"{'':{width + 8}} {'n':>5}", *(f"{name:>7}" for name in heading), sep="  ")
        means = (f"{statistics.fmean(one[name] for one in measured):{max(len(name), 7)}.3f}" for name in heading)
        print(f"{group:{width}}  {system:6} {len(measured):5}", *means, sep="  ")
