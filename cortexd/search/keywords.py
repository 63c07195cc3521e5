"""The keyword index: BM25 by FTS5, over the terms of `terms.py`."""

from cortexd.core.database import Connection, marks
from cortexd.search import terms
from cortexd.store.observations import Record
from cortexd.store.reach import Reach

_TITLE_WEIGHT = 2.0


def add(tx: Connection, record: Record) -> None:
    title = terms.indexed(f"{record.title} {record.topic_key or ''}")
    tx.insert("keyword", {"rowid": record.id, "title": title, "content": terms.indexed(record.content)})


def remove(tx: Connection, id: int) -> None:
    tx.run("DELETE FROM keyword WHERE rowid = ?", id)


def compact(tx: Connection) -> None:
    """FTS5 only marks a row as deleted; its terms leave the file when the index is merged."""
    tx.run("INSERT INTO keyword (keyword) VALUES ('optimize')")


def best(db: Connection, asked: list[str], reach: Reach, limit: int) -> dict[int, float]:
    """The scores of the best observations that have any of the terms."""
    condition, values = reach.observations()
    sql = f"""SELECT keyword.rowid, -bm25(keyword, {_TITLE_WEIGHT}, 1.0) AS score
              FROM keyword CROSS JOIN observation ON observation.id = keyword.rowid
              WHERE keyword MATCH ? AND {condition} ORDER BY score DESC, keyword.rowid DESC LIMIT ?"""
    return dict(db.execute(sql, (" OR ".join(f'"{term}"' for term in asked), *values, limit)).fetchall())


def shared_terms(db: Connection, asked: list[str], ids: list[int]) -> dict[int, int]:
    """How many of the terms each observation has."""
    wanted = set(asked)
    rows = db.execute(f"SELECT rowid, title || ' ' || content FROM keyword WHERE rowid IN ({marks(ids)})", ids)
    return {id: len(wanted.intersection(text.split())) for id, text in rows}
