import contextlib

from hypothesis import given
from hypothesis import strategies as st

from cortexd.core import migration
from cortexd.core.database import Connection
from cortexd.search import keywords, terms


def test_any_text_is_found_by_all_of_its_own_terms(tmp_path):
    @given(st.text() | st.text('aB1_+#"*:-( 缓存한́ıİß½ा'))
    def check(text):
        db.run("REPLACE INTO keyword (rowid, title, content) VALUES (1, '', ?)", terms.indexed(text))
        if asked := terms.asked(text):
            assert db.column("SELECT rowid FROM keyword WHERE keyword MATCH ?", keywords.joined(asked, "AND")) == [1]

    with contextlib.closing(Connection(tmp_path / "cortex.db", {"synchronous": "OFF"})) as db:
        migration.up(db, None)
        check()
