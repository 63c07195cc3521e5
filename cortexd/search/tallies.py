"""What BM25 needs of texts that have no index. It is apart from `bm25.py`, so that the worker need not load NumPy."""

from collections import Counter
from typing import NamedTuple

from cortexd.search import terms


class Tally(NamedTuple):
    length: int
    counts: dict[str, int]
    """Of the terms that were asked for."""


def of(texts: dict[int, str], asked: list[str]) -> dict[int, Tally]:
    wanted = set(asked)
    split = ((key, terms.indexed(text).split()) for key, text in texts.items())
    return {key: Tally(len(words), Counter(filter(wanted.__contains__, words))) for key, words in split}
