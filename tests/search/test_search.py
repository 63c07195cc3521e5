import sqlite3
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from cortex_client import CortexError
from cortex_client.protocol import Delete, GetStatus, Save, Search, Update, Wait
from cortexd.search.ranking import Candidate, rank

NOTES = {
    "Rounding": "invoices round half-even",
    "Plumbing": 'the 6" pipe is ordered',
    "Compiler": "the engine is written in c++",
    "Preview": "deploy with --dry-run first",
    "Crash": "the fault is at pkg/io.py:88",
    "Queue": "缓存过期导致retryQueue阻塞",
    "Coffee": "the Café closes early",
    "Login tokens expire": "JWT sessions last 15 minutes and are refreshed by a cookie",
}


def titles(cortex, query, **options):
    return [hit.title for hit in cortex.call(Search(query, **options)).hits]


def fill(cortex):
    ids = {title: cortex.call(Save(title, content)).id for title, content in NOTES.items()}
    cortex.call(Wait())
    return ids


@pytest.fixture
def with_model(box, cortex):
    del box.env["CORTEX_SEARCH_VECTOR"]
    cortex.call(Wait())
    (model,) = cortex.call(GetStatus()).models
    assert model.state == "ready", model.error


@pytest.mark.parametrize("hybrid", [False, True])
def test_queries_are_plain_text_and_unrelated_ones_find_nothing(request, cortex, hybrid):
    if hybrid:
        request.getfixturevalue("with_model")
    fill(cortex)
    expected = {
        "how did we decide to round invoices?": ["Rounding"],
        '6" pipe': ["Plumbing"],
        "c++": ["Compiler"],
        "--dry-run": ["Preview"],
        "pkg/io.py:88": ["Crash"],
        "cafe": ["Coffee"],
        **{query: ["Queue"] for query in ("缓存", "retryQueue", "retry queue", "retry_queue")},
        **{query: [] for query in ("NOT", "(", "", "a recipe for banana bread", "who won the world cup in 1998")},
    }
    assert {query: titles(cortex, query)[:1] for query in expected} == expected


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text() | st.text("\"'*^:(){}+-, ANDORNEAR%_\\\0"))
def test_no_query_is_an_error(cortex, query):
    assert cortex.call(Search(query)).hits == []


@pytest.mark.usefixtures("with_model")
def test_meaning_finds_a_note_and_follows_its_edits(cortex):
    id, query = fill(cortex)["Login tokens expire"], "how long does authentication stay valid"
    assert titles(cortex, query) == ["Login tokens expire"]
    cortex.call(Update(id, project="shop"))
    cortex.call(Wait())
    assert (titles(cortex, query), titles(cortex, query, project="shop")) == ([], ["Login tokens expire"])
    cortex.call(Delete(id))
    assert titles(cortex, query, all_projects=True) == []


@pytest.mark.usefixtures("with_model")
def test_vectors_come_back_after_a_crash_and_after_damage(box, cortex):
    cortex.call(Save("Car maintenance", "The automobile needs new tyres"))
    box.kill()
    cortex.call(Wait())
    assert titles(cortex, "vehicle") == ["Car maintenance"]
    cortex.stop_daemon()
    with sqlite3.connect(box.store / "cortex.db") as db:
        assert db.execute("UPDATE vector SET data = substr(data, 1, 10)").rowcount == 1
    db.close()
    cortex.call(Wait())
    assert titles(cortex, "vehicle") == ["Car maintenance"]


def test_without_the_model_keywords_answer_and_status_says_so(box):
    box.env |= {"CORTEX_SEARCH_VECTOR": "true", "HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(box.home / "empty")}
    box.ctl("save", "Rounding", "invoices round half-even")
    assert "1 left in embeddings" in box.run("cortexctl", "wait").stderr
    assert "keywords only" in box.run("cortexctl", "search", "invoices").stderr
    assert len(box.ctl("search", "invoices")) == 1
    assert box.ctl("status")["models"][0]["state"] == "unavailable"


def test_a_read_covers_the_project_and_personal_notes(cortex):
    cortex.call(Save("Here", "tabs", "decision"))
    cortex.call(Save("There", "tabs", project="shop"))
    cortex.call(Save("Mine", "tabs", project="shop", scope="personal"))
    assert set(titles(cortex, "tabs")) == {"Here", "Mine"}
    assert set(titles(cortex, "tabs", project="shop")) == {"There", "Mine"}
    assert len(titles(cortex, "tabs", all_projects=True)) == 3
    assert (titles(cortex, "tabs", type="decision"), titles(cortex, "tabs", scope="personal")) == (["Here"], ["Mine"])


@pytest.mark.parametrize(
    ("request_", "limit"), [(Search("x " * 9000), "16 KiB"), (Search("x", limit=101), "max_limit")]
)
def test_a_limit_is_named(cortex, request_, limit):
    with pytest.raises(CortexError, match=limit):
        cortex.call(request_)


@pytest.mark.parametrize(("session", "hours", "order"), [("a", 0, [1, 2, 9]), ("b", 0, [1, 9, 2]), ("a", 5, [1, 9, 2])])
def test_only_a_neighbour_from_the_same_sitting_lends_its_score(session, hours, order):
    at = datetime(2026, 1, 1, tzinfo=UTC)
    candidates = [
        Candidate(1, "a", at, 9.0, 1, 0.9),
        Candidate(2, session, at + timedelta(hours=hours), 4.0, 1, 0.4),
        Candidate(9, "c", at, 4.5, 1, 0.45),
    ]
    assert [id for id, _ in rank(candidates, 1)] == order
