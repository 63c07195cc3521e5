import contextlib
import gzip
import json
import shutil
import sqlite3
from collections import Counter

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from cortex_client import CortexError
from cortex_client.protocol import Delete, Get, ImportJson, ListEdges, ListObservations, Save, Search, Unpin, Update
from cortexd.admin import sources
from tests.sandbox import DATA, eventually

ENGRAM = DATA / "engram"
CLASSIC = ENGRAM / "classic/export.json"
NOTHING = {"sessions": 0, "observations": 0, "prompts": 0, "projects": []}


def changed(box, change):
    change(document := json.loads(CLASSIC.read_text()))
    (path := box.home / "export.json").write_text(json.dumps(document))
    return path


def copied(box, name):
    return shutil.copytree(ENGRAM / name, box.home / "engram")


def snapshot(folder):
    return {
        path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in [folder, *folder.rglob("*")]
    }


def listed(cortex, state):
    return cortex.call(ListObservations(state=state, limit=1000, all_projects=True))


@pytest.mark.parametrize(
    ("form", "sessions", "deleted", "prompts", "live"),
    [
        ("early/engram.db", 4, 0, 4, (7, 6, 4, 1)),
        *((f"classic/{form}", 7, 2, 6, (10, 11, 5, 1)) for form in ("engram.db", "export.json", "sync")),
        *((f"latest/{form}", 8, 2, 6, (12, 11, 4, 1)) for form in ("engram.db", "export.json")),
        ("latest/sync", 8, 2, 0, (12, 11, 4, 1)),
    ],
)
def test_every_form_arrives_whole_and_once_and_is_left_untouched(box, cortex, form, sessions, deleted, prompts, live):
    generation, name = form.split("/")
    before = snapshot(folder := copied(box, generation))
    for new in (sum(live) + deleted, 0):
        report = box.ctl("import", "--from-json" if name.endswith("json") else "--from-engram", folder / name)
        assert (report["observations"], report["updated"], report["left_out"]) == (new, 0, {})
        stats = box.ctl("stats")
        assert (stats["sessions"], stats["observations"], stats["prompts"]) == (sessions, sum(live), prompts)
        projects = Counter(note.project for note in listed(cortex, "current") + listed(cortex, "superseded"))
        assert projects == dict(zip(("tidepool", "ledgerly", "kumo-docs", None), live, strict=True))
        assert len(listed(cortex, "deleted")) == deleted
    assert snapshot(folder) == before


def test_ids_texts_pins_versions_and_relations_are_kept(box, cortex):
    box.ctl("import", "--from-engram", copied(box, "latest"))
    for row in json.loads((ENGRAM / "latest/export.json").read_text())["observations"]:
        note = cortex.call(Get(row["id"], include_deleted=True))
        assert (note.title, note.content, note.project) == (row["title"], row["content"], row.get("project") or None)
        assert (f"{note.created_at:%F %T}", note.pinned, note.org) == (
            row["created_at"],
            bool(row.get("pinned")),
            row.get("org"),
        )
    assert [old["title"] for old in box.ctl("revisions", 1)] == [
        "Buoy readings flow through one MQTT topic per station"
    ]
    assert {(edge.from_id, edge.verdict, edge.to_id) for edge in cortex.call(ListEdges())} == {
        (31, "supersedes", 22),
        (21, "related", 1),
        (32, "pending", 3),
    }
    assert "ISO 8601" in cortex.call(Search("write dates")).hits[0].title  # It was global.
    assert '"judged"' in box.mcp().start().call(
        "mem_judge", judgment_id="rel-420b0ebe378c74dc", relation="not_conflict"
    )


@pytest.mark.parametrize("step", [1, -1])
def test_the_forms_of_one_memory_add_up_to_that_memory(box, cortex, step):
    for form in ["classic/sync", "classic/export.json", "latest/sync", "latest/export.json", "latest/engram.db"][
        ::step
    ]:
        box.ctl("import", "--from-engram", ENGRAM / form)
    notes = listed(cortex, "current") + listed(cortex, "superseded")
    assert (len({note.title for note in notes}), len(notes), box.ctl("stats")["prompts"]) == (28, 28, 6)
    assert (sum(note.pinned for note in notes), len(cortex.call(ListEdges()))) == (2, 3)
    assert ("JetStream" in cortex.call(Get(1)).title, len(box.ctl("revisions", 1))) == (True, 1)


def test_a_teammates_copy_under_other_ids_adds_nothing(box, cortex):
    def renumber(export):
        for row in export["observations"] + export["prompts"]:
            row["id"] += 500

    box.ctl("import", "--from-json", CLASSIC)
    cortex.call(Update(2, content="mine"))
    cortex.call(Delete(5, hard_delete=True))
    report = box.ctl("import", "--from-json", changed(box, renumber))
    assert (report["observations"], report["prompts"]) == (0, 0)


def test_an_upsert_from_another_session_is_the_same_note(box, cortex):
    box.ctl("import", "--from-json", CLASSIC)
    upsert = {"session_id": "tp-002", "content": "Now Kafka", "updated_at": "2026-09-09"}
    box.ctl("import", "--from-json", changed(box, lambda export: export["observations"][0].update(upsert)))
    assert (box.ctl("stats")["observations"], cortex.call(Get(1)).content) == (27, "Now Kafka")


def test_a_text_that_loses_to_a_later_change_here_becomes_a_revision_once(box, cortex):
    box.ctl("import", "--from-json", CLASSIC)
    cortex.call(Update(2, topic_key="units"))
    edit = {"content": "edited in Engram", "updated_at": "2026-09-09"}
    for updated in (1, 0):
        report = box.ctl("import", "--from-json", changed(box, lambda export: export["observations"][1].update(edit)))
        assert (report["updated"], [old["content"] for old in box.ctl("revisions", 2)]) == (updated, [edit["content"]])


def test_only_the_ids_that_are_in_use_change(box, cortex):
    cortex.call(Save("Mine", "first"))
    assert box.ctl("import", "--from-json", CLASSIC)["renumbered"] == 1
    assert cortex.call(Get(2)).title == "Store salinity in PSU, never ppt"
    assert "JetStream" in box.ctl("timeline", 2)["before"][0]["title"]


def test_each_new_verdict_in_engram_replaces_the_last(box, cortex):
    notes = [{"title": name, "sync_id": name, "created_at": "2026-01-01"} for name in "ab"]
    ends = {"sync_id": "r", "source_id": "a", "target_id": "b", "created_at": "2026-01-01"}
    for day, verdict in enumerate(["pending", "supersedes", "related", "supersedes"], 1):
        box.load(*notes, relations=[ends | {"relation": verdict, "updated_at": f"2026-02-0{day}"}])
        assert [edge.verdict for edge in cortex.call(ListEdges())] == [verdict]


def test_a_copy_left_by_a_killed_import_is_removed(box):
    (leftover := box.store / "cortex.db-importing-x").mkdir(parents=True)
    (leftover / "engram.db").write_text("hunter22")
    box.ctl("import", "--from-engram", ENGRAM / "classic")
    assert list(box.store.glob("*importing*")) == []


def test_rows_that_are_only_in_the_journal_of_a_running_engram_arrive(box):
    with contextlib.closing(sqlite3.connect((folder := copied(box, "classic")) / "engram.db")) as engram:
        engram.execute("PRAGMA wal_autocheckpoint = 0")
        engram.execute(
            "INSERT INTO observations (session_id, type, title, content) VALUES ('tp-001', '', 'Fresh', 'x')"
        )
        engram.commit()
        before = snapshot(folder)
        box.ctl("import", "--from-engram", folder)
        assert (box.ctl("stats")["observations"], snapshot(folder)) == (28, before)


def test_a_damaged_database_loses_no_row(box, cortex):
    with contextlib.closing(sqlite3.connect(file := box.home / "odd.db")) as engram:
        engram.executescript("""
            CREATE TABLE sessions (id, project, directory, started_at);
            CREATE TABLE observations (created_at, project, content, title, type, session_id, id, revision_count);
            INSERT INTO observations VALUES
                ('2026-01-01', 'Shop', CAST(x'636166e697' AS TEXT), 'Cut', 'manual', 's', 1, 0),
                ('2026-01-01', CAST('shop ' AS BLOB), 'same', 'Twin', '', 's', 1, NULL),
                ('2026-01-01', 'SHOP', 'same', 'Twin', '', 's', 1, 1),
                ('2026-01-01', '', '', '', NULL, 's', NULL, 1),
                ('2026-01-01', NULL, 'body', printf('%.5000c', 'x'), 'manual', 's', NULL, 1);
        """)
    for _ in range(2):
        box.ctl("import", "--from-engram", file)
        assert box.ctl("stats") == {"sessions": 1, "observations": 5, "prompts": 0, "projects": ["Shop"]}
    assert cortex.call(Get(1)).content == "caf\ufffd\ufffd"
    assert cortex.call(Get(5)).content == "x" * 5000 + "\n\nbody"


def test_importing_again_undoes_no_edit_no_deletion_and_no_unpinning(box, cortex):
    box.ctl("import", "--from-engram", latest := ENGRAM / "latest/export.json")
    cortex.call(Update(1, content="edited here"))
    cortex.call(Delete(2))
    cortex.call(Delete(3, hard_delete=True))
    cortex.call(Unpin(8))
    later = {"content": "edited in Engram", "updated_at": "2026-09-09 00:00:00"}
    box.ctl("import", "--from-json", changed(box, lambda export: export["observations"][3].update(later)))
    report = box.ctl("import", "--from-engram", latest)
    assert (report["observations"], report["left_out"], cortex.call(Get(8)).pinned) == (0, {}, False)
    assert {hit.id for hit in cortex.call(Search("edited", all_projects=True)).hits} >= {1, 4}
    assert {2, 3}.isdisjoint(note.id for note in listed(cortex, "current"))


def test_what_engram_erased_since_the_last_import_is_deleted_but_not_destroyed(box, cortex):
    manifest = copied(box, "latest") / "sync/manifest.json"
    whole = json.loads(manifest.read_text())
    manifest.write_text(json.dumps(whole | {"chunks": whole["chunks"][:1]}))
    assert box.ctl("import", "--from-engram", manifest)["left_out"] == {"chunks that the manifest does not list": 1}
    manifest.write_text(json.dumps(whole))
    box.ctl("import", "--from-engram", manifest)
    assert (box.ctl("stats")["observations"], len(listed(cortex, "deleted"))) == (28, 3)


def test_a_repository_finds_notes_under_engrams_name_for_it(box):
    box.load({"title": "Lower case", "created_at": "2026-01-01", "project": "myapp"})
    box.load({"title": "By remote", "created_at": "2026-01-02", "project": "shop"})
    box.git(clone := box.repository("work"), "remote", "add", "origin", "git@example.com:acme/shop.git")
    assert len(box.ctl("search", "lower case", cwd=box.repository("MyApp"))) == 1
    assert len(box.ctl("search", "remote", cwd=clone)) == 1


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"created_at": "last week"}, "created_at"),
        ({"created_at": "01/02/2026"}, "two days"),
        ({"title": []}, "title"),
        ({"revision_count": 2**70}, "too large"),
        ({"content": "x" * 300_000}, "limit"),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_imported(box, fault, cause):
    line = box.refusal("import", "--from-json", changed(box, lambda export: export["observations"][20].update(fault)))
    assert "observations[20] (id 22)" in line
    assert cause in line
    assert box.ctl("stats") == NOTHING


def test_what_is_not_engrams_or_not_whole_is_refused(box):
    with contextlib.closing(sqlite3.connect(box.folder / "other.db")) as other:
        other.execute("CREATE TABLE observations (star, magnitude)")
    files = {
        "cut.json": CLASSIC.read_bytes()[:5000],
        "list.json": b"[]",
        "text.db": b"hello",
        "cut.db": (ENGRAM / "classic/engram.db").read_bytes()[:30_000],
        "newer.json": b'{"format": "cortex", "version": 2}',
    }
    for name, data in files.items():
        (box.folder / name).write_bytes(data)
    for name, data in {"gone": None, "cut": gzip.compress(b"{}" * 99)[:20], "odd": gzip.compress(b"{}")}.items():
        chunk = shutil.copytree(ENGRAM / "classic/sync", box.folder / name) / "chunks/aecfbd27.jsonl.gz"
        chunk.write_bytes(data) if data else chunk.unlink()
    causes = {
        **dict.fromkeys(["cut.json", "cut.db", "cut"], "cut short"),
        "list.json": "not an export",
        "text.db": "not a SQLite database",
        "other.db": "not Engram's",
        "newer.json": "upgrade Cortex",
        "gone": "missing",
        "odd": "not one of Engram's chunks",
        ".git": "not Engram's folder",
        "nowhere": "No such file",
    }
    for name, cause in causes.items():
        assert cause in box.refusal("import", "--from-engram", name), name
    assert box.ctl("stats") == NOTHING


def test_an_interrupted_import_leaves_nothing(box, cortex):
    rows = [{"id": n, "title": f"Note {n}", "created_at": "2026-01-01"} for n in range(1, 5_000)]

    def interrupt(progress):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cortex.call(ImportJson(document=json.dumps({"observations": rows}).encode()), interrupt)
    box.ctl("save", "After", "this waits for the import to give way")
    assert eventually(lambda: box.ctl("stats"))["observations"] == 1


def test_an_imported_secret_is_redacted(box):
    leak = "run with DB_PASSWORD=hunter22"
    note = {"title": "A", "created_at": "2026-01-01", "sync_id": "a"}
    relation = {"sync_id": "r", "source_id": "a", "target_id": "b", "reason": leak, "created_at": "2026-01-02"}
    earlier = [{"content": leak, "created_at": "2026-01-02"}]
    box.load(note | {"content": leak}, note | {"sync_id": "b", "versions": earlier}, relations=[relation])
    assert (bool(box.files_with("DB_PASSWORD")), box.files_with("hunter22")) == (True, [])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "time", ["2026-02-03T04:05:06Z", "2026-02-03T06:05:06.000+02:00", " 2026-02-03 04:05:06", "Feb 3, 2026 4:05:06 AM"]
)
def test_encodings_and_date_spellings_read_alike(encoding, time):
    export = json.dumps({"observations": [{"title": "Café", "created_at": time}]}, indent=1, ensure_ascii=False)
    (row,) = sources.from_json("a.json", export.replace("\n", "\r\n").encode(encoding), {}).observations
    assert (row.title, row.created_at.isoformat()) == ("Café", "2026-02-03T04:05:06+00:00")


ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8) | st.just("2026-01-01"),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["created_at", "id"]), inner),
    max_leaves=3,
)


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(data=st.data())
def test_a_field_of_any_value_is_imported_or_named(cortex, data):
    export = json.loads((ENGRAM / "latest/export.json").read_text())
    row = export[data.draw(st.sampled_from(["sessions", "observations", "prompts", "relations"]))][-1]
    row[data.draw(st.sampled_from(sorted(row)))] = data.draw(ANY_JSON)
    try:
        cortex.call(ImportJson(document=json.dumps(export).encode()))
        code = None
    except CortexError as error:
        code = error.code
    assert code in (None, "bad_file")
