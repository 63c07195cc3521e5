"""Synthetic notes with the word frequencies of prose about programs: the comments of Python's standard library."""

import functools
import itertools
import random
import re
import sysconfig
from collections import Counter
from datetime import datetime, timedelta
from pathlib import Path

PROJECT = "ledger"
_OTHER_PROJECTS, _PER_SESSION = 19, 400
_PROSE = re.compile(r'""".*?"""|#[^\n]*', re.S)
_TYPES = ("decision", "bugfix", "discovery", "pattern")
_FIRST_DAY = datetime.fromisoformat("2026-01-01")


@functools.cache
def _vocabulary():
    sources = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    prose = " ".join(part for file in sources for part in _PROSE.findall(file.read_text(errors="replace")))
    counts = Counter(re.findall(r"[a-z]{2,20}", prose.lower()))
    return list(counts), list(itertools.accumulate(counts.values()))


def words(chance, count):
    known, weights = _vocabulary()
    return " ".join(chance.choices(known, cum_weights=weights, k=count))


def note(number):
    """The same in a store of any size. Every other one is in the project that is searched."""
    chance = random.Random(number)
    project = f"other-{number // 2 % _OTHER_PROJECTS}" if number % 2 else PROJECT
    return {
        "title": words(chance, 6),
        "content": words(chance, 60),
        "type": _TYPES[number // 2 % len(_TYPES)],
        "project": project,
        "session_id": f"{project}-{number // _PER_SESSION}",
        "created_at": str(_FIRST_DAY + timedelta(seconds=20 * number)),
    }


def questions(size, count):
    """Each is six words of a stored note, and comes with that note's title."""
    chance = random.Random(size)
    asked = [note(chance.randrange(0, size, 2)) for _ in range(count)]
    return [(" ".join(chance.sample(one["content"].split(), 6)), one["title"]) for one in asked]


def unsaved(size, count):
    return [note(size + number) | {"project": PROJECT} for number in range(count)]
