import json
from collections import Counter

import pytest

from cortex_client.protocol import Delete, Get, Search, Update
from cortexd.admin import engram_export
from tests.sandbox import DATA

CLASSIC = DATA / "engram/classic.json"


def changed(box, change):
    change(document := json.loads(CLASSIC.read_text()))
    (path := box.home / "export.json").write_text(json.dumps(document))
    return path


@pytest.mark.parametrize(
    ("name", "counts", "left_out"), [("classic", [7, 27, 6], {}), ("latest", [8, 28, 6], {"relations": 3, "pins": 2})]
)
def test_an_export_arrives_whole_and_once(box, cortex, name, counts, left_out):
    file = DATA / f"engram/{name}.json"
    assert box.ctl("import", "--from-json", file)["left_out"] == left_out
    assert box.ctl("import", "--from-json", file)["observations"] == 0
    assert [box.ctl("stats")[rows] for rows in ("sessions", "observations", "prompts")] == counts
    rows = dict(enumerate(json.loads(file.read_text())["observations"], 1))
    live = {id: row for id, row in rows.items() if not row.get("deleted_at")}
    stored = [cortex.call(Get(id)) for id in live]
    assert Counter((o.title, o.content, o.project, f"{o.created_at:%F %T}") for o in stored) == Counter(
        (row["title"], row["content"], row.get("project") or None, row["created_at"]) for row in live.values()
    )


def test_importing_again_undoes_no_edit_and_no_deletion(box, cortex):
    box.ctl("import", "--from-json", CLASSIC)
    cortex.call(Update(1, content="edited here"))
    cortex.call(Delete(2))
    cortex.call(Delete(3, hard_delete=True))
    later = {"content": "edited in Engram", "updated_at": "2026-09-09 00:00:00"}
    counts = box.ctl("import", "--from-json", changed(box, lambda export: export["observations"][3].update(later)))
    assert (counts["observations"], counts["updated"], box.ctl("stats")["observations"]) == (0, 1, 25)
    assert {hit.id for hit in cortex.call(Search("edited", all_projects=True)).hits} >= {1, 4}


@pytest.mark.parametrize(
    ("fault", "cause"),
    [({"created_at": "last week"}, "created_at"), ({"title": []}, "title"), ({"content": "x" * 300_000}, "limit")],
)
def test_a_bad_row_is_named_and_nothing_is_imported(box, fault, cause):
    line = box.refusal("import", "--from-json", changed(box, lambda export: export["observations"][20].update(fault)))
    assert "observations[20]" in line
    assert cause in line
    assert box.ctl("stats") == {"sessions": 0, "observations": 0, "prompts": 0, "projects": []}


@pytest.mark.parametrize(("text", "cause"), [('{"observations": [', "cut short"), ("[]", "not an Engram export")])
def test_another_file_is_refused(box, text, cause):
    (box.folder / "a.json").write_text(text)
    assert cause in box.refusal("import", "--from-json", "a.json")


def test_an_imported_secret_is_redacted(box):
    leak = {"content": "run with DB_PASSWORD=hunter22"}
    box.ctl("import", "--from-json", changed(box, lambda export: export["observations"][0].update(leak)))
    assert (bool(box.files_with("DB_PASSWORD")), box.files_with("hunter22")) == (True, [])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("time", ["2026-02-03T04:05:06Z", "2026-02-03T06:05:06.000+02:00", " 2026-02-03 04:05:06"])
def test_encodings_and_date_spellings_read_alike(tmp_path, encoding, time):
    export = {"observations": [{"title": "Café", "created_at": time}]}
    (file := tmp_path / "a.json").write_text(json.dumps(export, indent=1, ensure_ascii=False), encoding, newline="\r\n")
    (row,) = engram_export.read(str(file)).observations
    assert (row.title, row.created_at.isoformat()) == ("Café", "2026-02-03T04:05:06+00:00")
