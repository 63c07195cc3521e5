"""Searches of earlier dates, and the dates themselves."""

from datetime import UTC, datetime, timedelta, timezone

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from cortex_client import CortexError, times
from cortex_client.protocol import Archive, Delete, Relate, Save, Search, Update, Wait
from cortexd.core.database import now


def then(cortex, query, at, **options):
    return {hit.id: hit.snippet for hit in cortex.call(Search(query, as_of=str(at), **options)).hits}


@pytest.mark.parametrize("hybrid", [False, True])
@pytest.mark.parametrize("topic", ["", "packages"])
def test_pnpm_is_served_and_yarn_stays_in_history(request, cortex, hybrid, topic):
    if hybrid:
        request.getfixturevalue("with_model")
    before, mcp = now(), request.getfixturevalue("mcp")
    cortex.call(Save("Package manager", "We use yarn", topic_key=topic))
    earlier = now()
    saved = cortex.call(Save("Package manager", "We moved to pnpm", topic_key=topic))
    if not topic:
        cortex.call(Relate(saved.id, saved.conflicts[0].id, "supersedes"))
    cortex.call(Wait())
    assert [hit.snippet for hit in cortex.call(Search("package manager")).hits] == ["We moved to pnpm"]
    for query in ("package manager", "yarn"):
        assert (then(cortex, query, before), then(cortex, query, earlier)) == ({}, {1: "We use yarn"})
    assert then(cortex, "pnpm", earlier) in ({}, {1: "We use yarn"})
    text = mcp.call("mem_search_temporal", query="yarn", as_of=earlier.isoformat())
    assert ("pnpm" in text, f"since then: {'revised' if topic else 'superseded'}" in text) == (False, True)


@pytest.mark.usefixtures("with_model")
def test_an_earlier_text_is_found_by_its_own_meaning(cortex):
    cortex.call(Save("Fleet", "The automobile needs new tyres"))
    cortex.call(Save("Truck", "The pickup is due for service"))
    earlier = now()
    cortex.call(Wait())
    cortex.call(Archive(2))
    cortex.call(Update(1, "Garage", "Our lorry and van were sold"))
    cortex.call(Save("Later", "A car is a vehicle"))
    cortex.call(Wait())
    assert then(cortex, "vehicle", earlier) == {1: "The automobile needs new tyres", 2: "The pickup is due for service"}


def test_edges_count_as_they_stood_then(cortex):
    for title in ("Checkout times out", "Pool"):
        cortex.call(Save(title, title))
    moments = [now()]
    for withdraw in (False, True):
        cortex.call(Relate(1, 2, "references", withdraw=withdraw))
        moments.append(now())
    assert [list(then(cortex, "checkout", at)) for at in moments] == [[1], [1, 2], [1]]


WORDS = ("amber", "basil", "cedar")
ACTIONS = st.tuples(st.sampled_from(["save", "update", "archive", "delete"]), st.integers(0, 5), st.sampled_from(WORDS))


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(actions=st.lists(ACTIONS, max_size=10), project=st.uuids().map(str))
def test_each_moment_of_any_run_of_writes_can_be_searched(cortex, actions, project):
    live, moments = {}, []
    for number, (action, choice, word) in enumerate(actions):
        id = live and list(live)[choice % len(live)]
        if action == "save" or not live:
            live[cortex.call(Save(f"Note {number}", word, project=project)).id] = word
        elif action == "update":
            live[id] = cortex.call(Update(id, content=word)).content
        else:
            cortex.call(Archive(id) if action == "archive" else Delete(id))
            del live[id]
        moments.append((now(), dict(live)))
    for at, held in moments:
        for word in WORDS:
            assert then(cortex, word, at, project=project) == {id: text for id, text in held.items() if text == word}
    for id in live:
        cortex.call(Delete(id))


def test_the_command_takes_a_day_to_its_local_end(box):
    box.load({"title": "Late", "created_at": "2026-03-02 03:00:00"})
    for zone, hits in (("America/Chicago", 1), ("UTC", 0)):
        box.env["TZ"] = zone
        assert len(box.ctl("search", "late", "--as-of", "March 1, 2026")) == hits
    assert "not a date" in box.refusal("search", "late", "--as-of", "spring", status=2)


SPELLINGS = [
    "%Y-%m-%d %H:%M:%S%z",
    "%Y-%m-%dT%H:%M:%S%z",
    "%Y/%m/%d %H:%M:%S %z",
    "%a, %d %b %Y %H:%M:%S %z",
    "%B %d, %Y %I:%M:%S %p %z",
]
ZONES = st.integers(-11, 12).map(lambda hours: timezone(timedelta(hours=hours)))


@given(st.datetimes(datetime(1990, 1, 1), datetime(2090, 1, 1), timezones=ZONES), st.sampled_from(SPELLINGS))  # noqa: DTZ001
def test_each_spelling_gives_the_same_moment(moment, spelling):
    assert times.as_of(moment.strftime(spelling)) == moment.replace(microsecond=0)


@pytest.mark.parametrize(
    "text", ["", "3", "2026", "2026-03", "March 3", "01/02/2026", "2026-02-30", "2026-03-01 10:00 CST"]
)
def test_a_date_is_never_guessed(text):
    with pytest.raises(CortexError, match="as_of is"):
        times.as_of(text)


@given(st.text(max_size=30) | st.text("0123456789-/.:+ TZam", max_size=30))
def test_any_text_is_a_date_or_refused(text):
    try:
        outcome = times.as_of(text).tzinfo
    except CortexError as error:
        outcome = error.code
    assert outcome in (UTC, "invalid")
