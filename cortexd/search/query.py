"""A query, as ranking reads it."""

from datetime import datetime
from typing import NamedTuple

from cortexd.search import periods, terms
from cortexd.search.periods import Period

_DOINGS = "happen work done change go get make save learn"


class Query(NamedTuple):
    text: str
    terms: list[str]
    """Distinct, and without stop words unless it has nothing else."""
    words: list[str]
    """The terms in their order, with stop words."""
    period: Period | None
    period_terms: frozenset[str]
    """Those that name the period, or only ask what was done in it."""
    needs_all: bool


def read(text: str, at: datetime, needs_all: bool = False) -> Query:
    period = periods.named(text, at)
    period_terms = frozenset(terms.indexed(f"{period.words} {_DOINGS}").split() if period else ())
    return Query(text, terms.asked(text), terms.indexed(text).split(), period, period_terms, needs_all)
