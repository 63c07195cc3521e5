"""Each signal by itself. Of equals the newer wins, so the note that should win is the older."""

from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from cortex_client.protocol import Search
from cortexd.core.settings import Search as SearchSettings
from cortexd.search import query
from cortexd.search.ranking import Candidates, rank

START = datetime(2025, 3, 10, 12, tzinfo=UTC)


def note(title, content, session=None, **later):
    return {
        "title": title,
        "content": content,
        "session_id": session or title,
        "created_at": START + timedelta(**later),
    }


def titles(cortex, text, **options):
    return [hit.title for hit in cortex.call(Search(text, **options)).hits]


@pytest.mark.parametrize("as_of", ["", "2999-01-01"])
@pytest.mark.parametrize(("session", "hours", "first"), [("s", 0, "B"), ("other", 0, "C"), ("s", 5, "C")])
def test_only_a_neighbour_from_the_same_sitting_lends_its_words(box, cortex, session, hours, first, as_of):
    box.load(
        note("A", "moved billing to a new host", "s"),
        note("X", "lunch", "elsewhere"),
        note("B", "the timeout is nine seconds", session, hours=hours),
        note("C", "the timeout is five seconds"),
    )
    assert next(title for title in titles(cortex, "billing timeout", as_of=as_of) if title != "A") == first


def test_a_question_brings_its_answer_and_a_statement_brings_nothing(box, cortex):
    box.load(
        note("Question", "Which port does billing use?", "s"),
        note("Answer", "8443", "s", minutes=1),
        note("Statement", "The port of billing is open.", "t"),
        note("Next", "9090", "t", minutes=1),
    )
    assert set(titles(cortex, "billing port")) == {"Question", "Answer", "Statement"}


@pytest.mark.parametrize(
    "code", ["GET /items?cursor=1", "user.avatar?.url", "WHERE id = ? AND a IN (?, ?)", "a ? b : c"]
)
def test_a_question_mark_in_code_asks_nothing(box, cortex, code):
    box.load(note("Paging", code, "s"), note("Logo", "purple", "s"))
    assert titles(cortex, "paging") == ["Paging"]


def test_a_neighbour_with_one_word_of_many_is_not_listed(box, cortex):
    box.load(note("Lock", "error acquiring the terraform state lock today", "s"), note("Other", "an error", "s"))
    assert titles(cortex, "error acquiring terraform state lock") == ["Lock"]


def test_a_long_query_without_spaces_finds_its_text(box, cortex):
    box.load(note("Han", text := "".join(map(chr, range(0x4E00, 0x4E00 + 1100)))))
    assert titles(cortex, text) == ["Han"]


def test_a_date_in_the_query_chooses_among_hits_and_finds_the_notes_of_a_day(box, cortex):
    box.load(note("March", "deployed billing"), note("June", "deployed billing", days=100))
    assert titles(cortex, "deployed billing") == ["June", "March"]
    for when in ("in March", "on 10 March 2025", "on 2025-03-08"):
        assert titles(cortex, f"billing deployed {when}") == ["March", "June"]
    assert titles(cortex, "what happened on 10 March 2025?") == ["March"]
    assert titles(cortex, "what happened yesterday?", as_of="2025-03-11") == ["March"]
    assert titles(cortex, "graphql on 10 March 2025") == []


@pytest.mark.parametrize(
    ("text", "better", "worse"),
    [
        ("cache key", "the cache key is a hash", "the key is a cache hash"),
        ("pkg/io.py", "see pkg/io.py and cmd/net.go", "see cmd/io.go and pkg/net.py"),
        ("not signed", "builds are signed not", "builds are signed now"),
        ("parser", "parser: reads a BOM", "reads: a parser BOM"),
    ],
)
def test_phrases_small_words_and_a_label_count(box, cortex, text, better, worse):
    box.load(note("A", better), note("B", worse))
    assert titles(cortex, text) == ["A", "B"]


def test_the_parts_add_up_to_a_score_under_one(box, cortex):
    box.load(note("A", "billing: which port?", "s"), note("B", "billing: port 8443 " * 500, "s"))
    hits = cortex.call(Search("billing port in March")).hits
    assert len(hits) == 2
    assert all(0 < hit.score < 1 and hit.score == pytest.approx(sum(hit.why.values()), abs=0.001) for hit in hits)


def test_fusion_by_rank_ignores_how_far_ahead_a_score_is():
    ids, ones, none = np.array([1, 3, 5]), np.ones(3), np.full(3, -1)
    words, cosines = np.array([[50.0, 2.0, 1.0]]), np.array([0.5, 0.6, 0.55])
    some = Candidates(ids, words, ones[:1], cosines, ones, 1.0, ids, ids, none, none, *[ones == 0] * 3)

    def ranked(**options):
        return rank(some, query.read("word", START), SearchSettings(**options), 10)

    assert (ranked()[0].id, ranked(fusion="rrf")[0].id) == (1, 3)
    assert ranked(fusion="rrf", fusion_k=60)[-1].score() > ranked(fusion="rrf", fusion_k=1)[-1].score()
