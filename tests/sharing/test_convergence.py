"""Whatever three stores do, in whatever order they hear of it and whatever their clocks say, they end up alike."""

import contextlib
import itertools
import json
import random
from datetime import timedelta

from hypothesis import given, settings
from hypothesis import strategies as st

from cortex_client import protocol as p
from cortex_client.errors import CortexError
from tests.sharing.rig import settle

_numbers = itertools.count()
_OWN = "SELECT id FROM observation WHERE project = ? AND scope = 'project' ORDER BY created_at, uid"
# What was archived before it was ever sent is not shared.
_ITEMS = """observation LEFT JOIN shared_item USING (uid, project) WHERE project = ? AND scope = 'project'
            AND (observation.state = 'live' OR (observation.state = 'archived' AND shared_uid NOT NULL))"""
_EDGES = """SELECT own.shared_uid, relation_type, other.shared_uid, invalid_at FROM edge
            JOIN observation AS a ON a.id = from_id JOIN shared_item AS own ON own.uid = a.uid
            JOIN observation AS b ON b.id = to_id JOIN shared_item AS other ON other.uid = b.uid
            WHERE a.project = ? AND a.state != 'deleted' AND b.state != 'deleted'"""
_WHAT = ["save", *["edit", "send", "hear"] * 3, "delete", "restore", "erase", "hide", "archive", "judge"]
_WHAT += ["supersede", "supersede", "unrelate"]
steps = st.tuples(st.integers(0, 2), st.sampled_from(_WHAT), st.integers(0, 99), st.integers(0, 99))
seeded = st.integers().map(random.Random)


async def begin(stores, notes):
    project, wire = f"shop{next(_numbers)}", []
    for store in stores:
        store.skew = timedelta()
        await store.share(project)
    for number in range(notes):
        await stores[0].call(p.Save(f"n{number}", f"start{number}", project=project))
    await settle(stores, wire)
    return wire


async def act(store, what, one, other, wire, shuffle):
    ids = [id for (id,) in await store.rows(_OWN, store.project)] or [0]
    id, second, text = ids[one % len(ids)], ids[other % len(ids)], f"text{next(_numbers)}"
    requests = {
        "save": p.Save(text, text, project=store.project),
        "edit": p.Update(id, content=text),
        "delete": p.Delete(id),
        "restore": p.Restore(id),
        "erase": p.Delete(id, hard_delete=True),
        "hide": p.Update(id, scope="personal", content=f"private {text}"),
        "archive": p.Archive(id),
        "judge": p.StateOutcome(helped=(id,), project=store.project),
        "supersede": p.Relate(id, second, "supersedes"),
        "unrelate": p.Relate(id, second, "supersedes", withdraw=True),
    }
    if what == "send":
        wire += await store.send()
    elif what == "hear":
        await store.receive(shuffle.sample(wire, shuffle.randint(0, len(wire))))
    else:
        with contextlib.suppress(CortexError):  # As for an edit of what is deleted.
            await store.call(requests[what])


async def seen_by(store, but):
    notes = await store.rows(f"SELECT shared_uid, observation.id, title, content FROM {_ITEMS}", store.project)
    helped = """SELECT (SELECT count(*) FROM verdict WHERE observation_id = ?1)
                     + (SELECT count(*) FROM shared_count WHERE observation_id = ?1)"""
    texts = {uid: (*text, await store.rows(helped, id)) for uid, id, *text in notes if uid not in but}
    return texts, sorted((edge for edge in await store.rows(_EDGES, store.project) if not but & {*edge}), key=str)


async def put_out_by_one(stores):
    """Whoever erases a teammate's note, or makes it personal, hears no more of it, though the others keep it."""
    sql = "SELECT shared_uid FROM shared_item WHERE project = ? AND state = 'erased'"
    closed = [{uid for (uid,) in await store.rows(sql, store.project)} for store in stores]
    said = (
        "SELECT shared_uid FROM shared_item JOIN shared_change ON item_id = shared_item.id WHERE project = ? AND rank"
    )
    return set().union(*closed) - {uid for store in stores for (uid,) in await store.rows(said, store.project)}


@given(st.lists(steps, min_size=10, max_size=40), st.lists(st.integers(-400, 400), min_size=3, max_size=3), seeded)
def test_any_order_of_edits_deletions_and_syncs_converges(three, script, days_off, shuffle):
    runner, stores = three

    async def live():
        wire = await begin(stores, 3)
        for store, days in zip(stores, days_off, strict=True):
            store.skew = timedelta(days=days)
        for who, what, one, other in script:
            await act(stores[who], what, one, other, wire, shuffle)
        shuffle.shuffle(wire)
        await settle(stores, wire)
        but = await put_out_by_one(stores)
        first, *others = [await seen_by(store, but) for store in stores]
        assert others == [first, first]
        assert not [body for _, body in wire if b"private" in body]
        erased = {json.loads(body)["uid"] for _, body in wire if b"erased" in body}
        assert len(erased) <= sum(what in ("erase", "hide") for _, what, *_ in script)

    runner.run(live())


@settings(max_examples=20)
@given(st.lists(st.integers(-400, 400), min_size=3, max_size=3), seeded)
def test_of_concurrent_edits_one_stands_and_the_others_are_revisions_everywhere(three, days_off, shuffle):
    runner, stores = three

    async def texts_of(store):
        ((id,),) = await store.rows(_OWN, store.project)
        note = await store.call(p.Get(id, include_history=True))
        return id, note.content, sorted([note.content, *(old.content for old in note.history)])

    async def live():
        wire = await begin(stores, 1)
        for store, days in zip(stores, days_off, strict=True):
            store.skew = timedelta(days=days)
            await store.call(p.Update((await texts_of(store))[0], content=store.name))
        for store in shuffle.sample(stores, 3):  # One may hear of another's edit before it has sent its own.
            await store.receive(shuffle.sample(wire, len(wire)))
            wire += await store.send()
        await settle(stores, wire)
        ((_, texts),) = {(now, *[tuple(ever)]) for _, now, ever in [await texts_of(store) for store in stores]}
        assert texts == ("ana", "ben", "cy", "start0")
        slowest = min(stores, key=lambda store: store.skew)
        await slowest.call(p.Update((await texts_of(slowest))[0], content="the last word"))
        await settle(stores, wire)
        assert {(await texts_of(store))[1] for store in stores} == {"the last word"}

    runner.run(live())
