"""BM25 over texts that have no index. They are read a few at a time, and only their counts are held."""

import math
from collections import Counter
from typing import NamedTuple

from cortexd.search import terms

# FTS5's constants.
_K1, _B = 1.2, 0.75


class Tally(NamedTuple):
    length: int
    counts: dict[str, int]
    """Of the terms that were asked for."""


def tally(texts: dict[int, str], asked: list[str]) -> dict[int, Tally]:
    wanted = set(asked)
    split = ((key, terms.indexed(text).split()) for key, text in texts.items())
    return {key: Tally(len(words), Counter(filter(wanted.__contains__, words))) for key, words in split}


def best(tallies: dict[int, Tally]) -> list[int]:
    """The keys of the texts that have any of the terms, best first."""
    usual = sum(one.length for one in tallies.values()) / max(len(tallies), 1)
    having = Counter(term for one in tallies.values() for term in one.counts)
    # Unlike FTS5's, it leaves some weight to a term that most of a few texts have.
    rarity = {term: math.log((len(tallies) + 1) / (count + 0.5)) for term, count in having.items()}

    def score(one: Tally) -> float:
        damping = _K1 * (1 - _B + _B * one.length / usual)
        return sum(rarity[term] * count / (count + damping) for term, count in one.counts.items())

    return sorted((key for key, one in tallies.items() if one.counts), key=lambda key: -score(tallies[key]))
