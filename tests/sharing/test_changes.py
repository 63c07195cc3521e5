"""Changes that no Cortex would write. Each is taken or refused, and none keeps the store from working."""

import contextlib
import itertools
import json

from hypothesis import given
from hypothesis import strategies as st

from cortex_client import protocol as p
from cortex_client.errors import CortexError
from cortexd.sharing import changes

_numbers = itertools.count()


def uid(number):
    return f"{number:032x}"


def body(kind, **fields):
    return st.fixed_dictionaries({"kind": st.just(kind)} | fields)


def one_of(words):
    return st.sampled_from(words.split())


uids = st.integers(0, 3).map(uid)
texts = st.sampled_from(["", " ", "npm", "a && b", "`\n\x00\x1b[2J", '"*(', "x" * 5000]) | st.text(max_size=5)
times = one_of("1970-01-01T00:00:00+14:00 2026-03-02T10:00:00Z 2026-03-03T10:00:00-05:00 8999-12-31T23:59:59Z")
commons = st.lists(st.fixed_dictionaries({"text": texts, "sessions": st.sampled_from([-1, 2, 2**70])}), max_size=2)
bodies = st.one_of(
    body("note", type=texts, title=texts, content=texts, topic_key=texts, org=texts, created_at=times),
    body(
        "lesson",
        type=one_of("rule invocation repair"),
        edited=st.booleans(),
        **dict.fromkeys(("trigger", "failure", "prevention", "remedy", "fix_traits", "program", "signature"), texts),
    ),
    body(
        "playbook",
        type=one_of("debug release knit"),
        sessions=st.integers(0, 3),
        cues=st.lists(texts, max_size=2),
        **dict.fromkeys(("anchor", "command"), texts),
        **dict.fromkeys(("changed", "worked", "decisions"), commons),
    ),
    body(
        "edge",
        from_uid=uids,
        to_uid=uids,
        relation_type=one_of("supersedes contradicts loves"),
        verdict=st.none() | one_of("pending odd"),
        valid_from=times,
        invalid_at=st.none() | times,
        judgment_id=texts,
    ),
    body("state", state=one_of("live deleted deleted erased")),
    body("symptom", **dict.fromkeys(("trigger", "failure", "program", "signature", "trait"), texts)),
    body("count", of=one_of("session verdict"), what=st.none() | one_of("met setback helped harmed"), occasion=uids),
)
any_change = st.fixed_dictionaries({"says": bodies, "uid": uids, "at": times})
any_json = st.recursive(
    st.none() | st.integers() | st.floats() | texts | st.just("\ud800"),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(one_of("says kind uid at"), inner),
)


@given(any_change, one_of("says uid at kind type title content"), any_json)
def test_anything_in_any_field_is_read_or_refused_by_name(change, field, value):
    (change if field in change else change["says"])[field] = value
    try:
        arrival = changes.arrival(change, "Eve", "", "")
    except CortexError as error:
        assert (error.code, len(str(error)) < 300) == ("bad_file", True)  # noqa: PT017
    else:
        assert arrival.change.uid == change["uid"]


@given(st.lists(st.lists(any_change, min_size=1, max_size=6), min_size=1, max_size=3))
def test_whatever_arrives_the_store_goes_on_answering_and_sending(three, batches):
    runner, (store, *_) = three

    async def live():
        await store.share(project := f"odd{next(_numbers)}")
        for batch in batches:
            sound = []
            for change in batch:
                with contextlib.suppress(CortexError):
                    changes.arrival(change, "Eve", "", "")
                    sound.append(("Eve", json.dumps(change)))
            await store.receive(sound, is_sound=False)
        for request in (p.ListLessons(project), p.ListPlaybooks(project), p.GetIntelligence("fix npm", project)):
            await store.call(request)
        await store.call(p.Save("Still here", "npm", project=project))
        assert "Still here" in [hit.title for hit in (await store.call(p.Search("still here", project=project))).hits]
        assert [sent for _, sent in await store.send() if b"Still here" in sent]

    runner.run(live())
