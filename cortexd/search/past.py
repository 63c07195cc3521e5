"""Keywords over what is no longer live: earlier texts, and observations that were archived or deleted.

They have an index of their own, so that a note's hundred revisions do not make its words look common in a search of
today. That index only names candidates. Their texts of the date are then scored here, all on one scale.
"""

import math
from collections import Counter
from collections.abc import Iterable

from cortexd.core.database import Connection
from cortexd.search import keywords
from cortexd.store.observations import Record

# FTS5's constants.
_K1, _B, _LEAST_IDF = 1.2, 0.75, 1e-6


def remember(tx: Connection, id: int, texts: Iterable[Record]) -> None:
    held = tx.value("SELECT terms FROM past_keyword WHERE rowid = ?", id) or ""
    known = set(held.split())
    if new := {term for text in texts for column in keywords.columns(text) for term in column.split()} - known:
        tx.run("REPLACE INTO past_keyword (rowid, terms) VALUES (?, ?)", id, " ".join(sorted(known | new)))


def forget(tx: Connection, id: int) -> None:
    tx.run("DELETE FROM past_keyword WHERE rowid = ?", id)


def scores(db: Connection, asked: list[str], texts: list[Record]) -> dict[int, tuple[float, int]]:
    """For each text, its BM25 and how many of the terms it has."""
    split = {text.id: [column.split() for column in keywords.columns(text)] for text in texts}
    lengths = {id: len(title) + len(content) for id, (title, content) in split.items()}
    usual = sum(lengths.values()) / max(len(lengths), 1) or 1.0
    total, idf = db.value("SELECT count(*) FROM observation"), dict[str, float]()
    found = {}
    for id, (title, content) in split.items():
        in_title, in_content = Counter(title), Counter(content)
        counts = {term: n for term in asked if (n := keywords.TITLE_WEIGHT * in_title[term] + in_content[term])}
        idf |= {term: _idf(db, term, total) for term in counts if term not in idf}
        damping = _K1 * (1 - _B + _B * lengths[id] / usual)
        found[id] = sum(idf[term] * n * (_K1 + 1) / (n + damping) for term, n in counts.items()), len(counts)
    return found


def _idf(db: Connection, term: str, total: int) -> float:
    sql = """SELECT count(*) FROM (SELECT rowid FROM keyword WHERE keyword MATCH ?
                                   UNION SELECT rowid FROM past_keyword WHERE past_keyword MATCH ?)"""
    having = min(db.value(sql, *[keywords.joined([term])] * 2), total)
    return max(math.log((total - having + 0.5) / (having + 0.5)), _LEAST_IDF)
