"""The JSON of Mem0's `get_all`, which takes no extra. `tests/full` has its stores."""

import json

import pytest

from cortex_client.protocol import Get

TEA = {"id": "a1", "memory": "Prefers green tea", "user_id": "alice", "created_at": "2026-01-05T09:00:00-08:00"}


@pytest.fixture
def file(box):
    def written(document):
        (path := box.home / "mem0.json").write_text(document if isinstance(document, str) else json.dumps(document))
        return path

    return written


def test_memories_become_notes_once_and_a_later_text_wins(box, cortex, file):
    token = "ghp_" + "aB3dE5gH7jK9" * 3
    port = TEA | {"id": "b2", "memory": f"{'Staging. ' * 7}{token}", "created_at": "2026-02-01"}
    port["metadata"] = {"project": "blog", "password": "tr0ub4dor&3xq", "port": 6100}
    others = [
        TEA | {"id": "c3", "metadata": {"cortex_uid": "0" * 32}},
        TEA | {"id": "d4", "expiration_date": "2020-01-01"},
    ]
    counts = box.ctl("import", "--from-mem0", file({"results": [port, TEA, *others]}))
    assert counts["projects"] == {"alice": 1, "blog": 1}
    assert counts["left_out"] == {"copies that Cortex wrote to Mem0": 1, "memories that have expired": 1}
    (hit,) = box.ctl("search", "tea")
    assert (hit["title"], hit["scope"], hit["created_at"]) == ("Prefers green tea", "personal", "2026-01-05T17:00:00Z")
    assert box.ctl("search", "staging") == []
    assert "port: 6100" in box.ctl("search", "staging", "--project", "blog")[0]["snippet"]
    assert not box.files_with(token[:12]) + box.files_with("tr0ub4dor")
    box.ctl("delete", "2", "--hard", "--yes")
    later = TEA | {"memory": "Prefers coffee", "updated_at": "2026-03-01"}
    counts = box.ctl("import", "--from-mem0", file([port, later]))
    assert (counts["observations"], counts["updated"], counts["known"]) == (0, 1, 1)
    assert cortex.call(Get(1)).content == "Prefers coffee"


def test_a_listing_that_may_be_cut_short_is_pointed_out(box, file):
    page = [TEA | {"id": number} for number in range(20)]
    assert "larger top_k" in box.run("cortexctl", "import", "--from-mem0", file({"results": page})).stderr
    counts = box.ctl("import", "--from-mem0", file({"count": 45, "results": page}))
    assert counts["left_out"] == {"memories on pages that the file lacks": 25}


def test_bad_input_is_named_and_nothing_is_imported(box, file):
    for document, cause in [
        ([TEA, {"id": "b2", "created_at": "2026-01-01"}], "results[1] (id b2): Object missing required field `memory`"),
        ([TEA, TEA | {"id": "b2", "memory": "word " * 60_000}], "memory.max_observation_length"),
        ({"results": "none"}, "results is not a list"),
        (json.dumps({"results": [TEA]})[:-9], "cut short"),
        ({"observations": []}, "give the JSON of `get_all`"),
    ]:
        assert cause in box.refusal("import", "--from-mem0", file(document))
    assert "has no vector store" in box.refusal("import", "--from-mem0", box.folder)
    assert box.ctl("stats")["observations"] == 0
