"""Search of prompts, by keywords. Few ever ask for it, so the index catches up then, and ingest pays nothing."""

from cortex_client.protocol import Prompt
from cortexd.core.database import Connection
from cortexd.search import keywords, terms
from cortexd.store.reach import Reach

_BATCH = 200
_UNINDEXED = """SELECT id, content FROM prompt
                WHERE id > coalesce((SELECT rowid FROM prompt_keyword ORDER BY rowid DESC LIMIT 1), 0) ORDER BY id"""


def is_behind(db: Connection) -> bool:
    return bool(db.value(f"{_UNINDEXED} LIMIT 1"))


def index_some(tx: Connection) -> None:
    rows = [(id, terms.indexed(content)) for id, content in tx.execute(f"{_UNINDEXED} LIMIT {_BATCH}")]
    tx.executemany("INSERT INTO prompt_keyword (rowid, terms) VALUES (?, ?)", rows)


def best(db: Connection, asked: list[str], reach: Reach, limit: int) -> list[Prompt]:
    condition, values = reach.rows()
    sql = f"""SELECT prompt.* FROM prompt_keyword CROSS JOIN prompt ON prompt.id = prompt_keyword.rowid
              WHERE prompt_keyword MATCH ? AND {condition} ORDER BY rank, prompt.id DESC LIMIT ?"""
    return db.all(Prompt, sql, keywords.joined(asked), *values, limit) if asked else []
