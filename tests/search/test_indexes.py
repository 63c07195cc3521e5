"""The indexes in memory, held against ones made afresh and against plain arithmetic."""

import random

import numpy as np
import pytest

from cortex_client.protocol import Delete, Save, Search, Update
from cortexd.core.database import Connection
from cortexd.search import catalogue, postings
from cortexd.search.catalogue import Catalogue
from cortexd.search.vectors import Vectors
from cortexd.store.reach import Reach

WORDS = ["tax", "fee", "sum", "net", "vat"]


def seen(view):
    matches = [(match.ids.tolist(), match.scores.round(4).tolist()) for match in view.matches]
    return np.flatnonzero(view.allowed).tolist(), view.size, matches


def test_a_catalogue_that_follows_changes_equals_a_new_one(box, cortex, monkeypatch):
    for module in (catalogue, postings):
        monkeypatch.setattr(module, "MOST_RECENT", 4)
    chance, ids, following = random.Random(1), [cortex.call(Save("First", "tax")).id], Catalogue()
    db = Connection(box.store / "cortex.db")
    for turn in range(150):
        text = " ".join([*chance.choices(WORDS, k=chance.randint(1, 6)), str(turn)])
        project, action = chance.choice(["ledger", "shop"]), chance.random()
        if action < 0.5 or not ids:
            ids.append(cortex.call(Save(chance.choice(WORDS), text, project=project)).id)
        elif action < 0.9:
            cortex.call(Update(chance.choice(ids), content=text, project=project))
        else:
            cortex.call(Delete(ids.pop(chance.randrange(len(ids)))))
        if chance.random() < 0.4:
            asked = db, Reach((project,)), chance.sample(WORDS, 2)
            assert seen(following.view(*asked)) == seen(Catalogue().view(*asked))
    db.close()


def test_erased_notes_do_not_crowd_out_the_one_that_is_left(box, cortex):
    notes = [{"title": f"tax {number}", "created_at": "2026-01-01"} for number in range(45)]
    box.load({"title": "A longer note that names the tax once", "created_at": "2025-01-01"}, *notes)
    assert 1 not in [hit.id for hit in cortex.call(Search("tax")).hits]
    for id in range(2, 47):
        cortex.call(Delete(id, hard_delete=True))
    assert [hit.id for hit in cortex.call(Search("tax")).hits] == [1]


def unit(rows):
    return (rows / np.linalg.norm(rows, axis=-1, keepdims=True)).astype(np.float32)


@pytest.mark.parametrize("dimensions", [50, 384])
def test_vectors_agree_with_plain_arithmetic_through_edits(dimensions):
    chance, vectors, plain = np.random.default_rng(1), Vectors(dimensions), {}
    for _ in range(5000):
        if (id := int(chance.integers(1, 200))) in plain and chance.random() < 0.3:
            vectors.discard(id)
            del plain[id]
        else:
            plain[id] = unit(chance.normal(size=(chance.integers(1, 4), dimensions)))
            vectors.put(id, plain[id])
    query, allowed = unit(chance.normal(size=dimensions)), np.append(np.arange(200) % 2 == 1, False)
    exact = {id: float((passages @ query).max()) for id, passages in plain.items()}
    assert vectors.cosines(query, np.arange(1, 900)) == pytest.approx(exact, abs=0.01)
    best = sorted((cosine for id, cosine in exact.items() if id % 2), reverse=True)[:10]
    assert [exact[id] for id in vectors.nearest(query, allowed, 10)] == pytest.approx(best, abs=0.01)


def test_the_short_list_keeps_what_is_near():
    chance, vectors, ids = np.random.default_rng(1), Vectors(384), np.arange(1, 8001)
    rows = unit(chance.normal(size=(len(ids), 384)) + 0.5)
    vectors.put_many(ids, np.ones_like(ids), rows)
    allowed = np.array([False, *[True] * len(ids), False])
    for id in range(1, 8000, 400):
        assert vectors.nearest(unit(rows[id - 1] + 2 * unit(chance.normal(size=384))), allowed, 1).tolist() == [id]
